// Which sandbox Codex gets when it runs again. With none set, it only reads in a folder that it has not been asked to trust.
import { join } from 'node:path';
import { readToml } from '#server/config/toml.ts';
import { type Message, textOf } from '#server/model/conversation.ts';
import { asString } from '#server/model/json.ts';
import { type Sandbox, type SandboxInput, withoutOptions, withoutSwitches } from '../rerun-driver.ts';
import { takeFlag } from '../routing/flags.ts';

const SWITCHES =
  `--approve-for-me --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust --full-auto
  --ignore-rules --ignore-user-config --trust --yolo`.replace(/\s+/g, ' ');
const OPTIONS = '-s --sandbox --add-dir -p --profile';
const OVERRIDES = /^[\s"']*(sandbox|default_permissions|permissions|approval|projects|profile)/;
const CONFIG_KEYS = ['default_permissions', 'sandbox_mode'];
const TOLD_TO_MODEL = /`sandbox_mode` is `([\w-]+)`/g;

/** Without the flags that choose a sandbox, widen it, or pass over the user's own settings. */
function withoutSandboxFlags(settings: readonly string[]): string[] {
  const spaced = settings.flatMap((arg) => /^(-[cps])=?(.+)/s.exec(arg)?.slice(1) ?? arg);
  const { values, rest } = takeFlag(withoutOptions(withoutSwitches(spaced, SWITCHES), OPTIONS), '-c', '--config');
  return [...rest, ...values.flatMap((value) => (OVERRIDES.test(value) ? [] : ['-c', value]))];
}

function recordedModes(messages: readonly Message[]): Set<string | undefined> {
  const texts = messages.flatMap(({ role, blocks }) => (role === 'system' ? textOf(blocks) : []));
  return new Set(texts.flatMap((text) => Array.from(text.matchAll(TOLD_TO_MODEL), ([, mode]) => mode)));
}

function usersSetting(folder: string): { path: string; key: string; value: string } | undefined {
  const files = [join(folder, 'config.toml'), '/etc/codex/config.toml'].map((path) => readToml(path));
  return files.flatMap(({ path, data }) =>
    CONFIG_KEYS.flatMap((key) => {
      const value = asString(data[key]);
      return value === undefined ? [] : { path, key, value };
    }),
  )[0];
}

/** A trace gets the strictest of its recorded sandbox, the user's setting, and writing in the scratch copy. */
function ofForeignRun({ settings, messages, folder, isInPlace }: SandboxInput): Sandbox {
  const [modes, own, rest] = [recordedModes(messages), usersSetting(folder), withoutSandboxFlags(settings)];
  if (modes.size === 1 && modes.has('read-only')) return { settings: [...rest, '--sandbox', 'read-only'] };
  if (own?.value.endsWith('read-only')) {
    const note = `Codex cannot change any file, because ${own.path} sets ${own.key} = "${own.value}". The recorded run could. Remove that line to let it write in the scratch copy.`;
    return { settings: rest, note };
  }
  const isUsersChoice = own ? own.key === 'default_permissions' || modes.has(own.value) : isInPlace;
  const note =
    modes.has('danger-full-access') && own?.value !== 'danger-full-access'
      ? `The recorded Codex had no sandbox, but this one has, so a command that needs the network or writes elsewhere fails. Only sandbox_mode in ${join(folder, 'config.toml')} changes that.`
      : undefined;
  return { settings: isUsersChoice ? rest : [...rest, '--sandbox', 'workspace-write'], note };
}

export function sandbox(input: SandboxInput): Sandbox {
  if (input.isForeign) return ofForeignRun(input);
  const { settings, messages, folder } = input;
  const modes = recordedModes(messages);
  const isChosen = usersSetting(folder) || withoutSandboxFlags(settings).length < settings.length;
  // Trust may not reach the scratch copy. That in a worktree, for one, is kept under the main checkout's path.
  const cameWithTrust = !isChosen && modes.has('workspace-write') && !modes.has('danger-full-access');
  return { settings: cameWithTrust ? [...settings, '--sandbox', 'workspace-write'] : [...settings] };
}
