import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readToml } from '#server/config/toml.ts';
import { afterDashes, type RerunDriver, withoutOptions, withoutSwitches } from '../rerun-driver.ts';
import { hasFlag, subcommandAt } from '../routing/flags.ts';
import { codex, SWITCHES } from './agent.ts';
import { sandbox } from './sandbox.ts';

const HEADLESS = ['exec', 'e', 'review'];
/** `resume` and `fork` take a session as an option takes its value. */
const SESSION_OPTIONS = 'resume fork -C --cd';
const SESSION_SWITCHES = `- --last --all --ephemeral --skip-git-repo-check ${codex.worktreeFlags.join(' ')}`;
const EXEC_SWITCHES = ['--json', '--ephemeral', '--skip-git-repo-check'];
const SESSION_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** Without `exec`, `review` or `exec review`. Such a word elsewhere is a value, as in `--profile review`. */
function withoutHeadless(args: readonly string[]): readonly string[] {
  const at = subcommandAt(args, [...SWITCHES, ...EXEC_SWITCHES]);
  return HEADLESS.includes(args[at] ?? '') ? withoutHeadless(args.toSpliced(at, 1)) : args;
}

/** Codex names its entry in the keyring after the real path of its folder. With `auto`, a file means that it has none. */
function whyNoLogin(folder: string): string | undefined {
  const { path, data } = readToml(join(folder, 'config.toml'));
  const store = data.cli_auth_credentials_store;
  if (store !== 'keyring' && (store !== 'auto' || existsSync(join(folder, 'auth.json')))) return undefined;
  return (
    "Codex keeps your login in the system's keyring, where this run, which has a config folder of its own, will not find it. " +
    `Set cli_auth_credentials_store = "file" in ${path}, and run \`codex login\`.`
  );
}

export const driver: RerunDriver = {
  provider: 'openai',
  keyVariable: 'CODEX_API_KEY',
  takesModels: false,
  folder: {
    ...codex.folder,
    settings: /config\.toml$/,
    state: /sessions|\.sqlite|\.jsonl$|locks$|^(log|\.?tmp|shell_snapshots|memories|app-server.*)$/,
    whyNoLogin,
  },
  instructions: {
    paths: /(^|\/)(AGENTS(\.override)?\.md$|\.(codex|agents)(\/|$))/,
    except: /(^|\/)\.codex\/(auth\.json$|sessions(\/|$))/,
    // Trust in a hook belongs to its path and its text, so no hook of a scratch copy has it.
    trustFlags: ['--trust', '--dangerously-bypass-hook-trust'],
  },
  isInteractive: (args) => withoutHeadless(args).length === args.length,
  settingsIn: (args) =>
    withoutSwitches(withoutOptions(withoutHeadless(args), SESSION_OPTIONS), SESSION_SWITCHES).filter(
      (arg) => !SESSION_ID.test(arg),
    ),
  unattended: (settings) => [
    ...withoutOptions(withoutSwitches(settings, '--no-daemon --no-alt-screen --search'), '-a --ask-for-approval'),
    ...(hasFlag(settings, '--search') ? ['-c', 'web_search="live"'] : []),
  ],
  sandbox,
  headless: (settings, prompt, continues) => ({
    args: ['exec', ...settings, '--skip-git-repo-check', ...(continues ? ['resume', '--last'] : []), '-'],
    input: prompt,
  }),
  interactive: (settings, prompt) => ({ args: [...settings, ...afterDashes(prompt)] }),
};
