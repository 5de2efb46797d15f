// What a headless Claude Code may do in somebody else's run. Its permissions were in its author's settings.
import { join } from 'node:path';
import { asObject, asString } from '#server/model/json.ts';
import type { Sandbox, SandboxInput } from '../rerun-driver.ts';
import { hasFlag } from '../routing/flags.ts';
import { readState } from '../state-files.ts';

export function sandbox({ settings, folder, isForeign, isInPlace, wasInteractive }: SandboxInput): Sandbox {
  if (!isForeign || wasInteractive || hasFlag(settings, '--dangerously-skip-permissions'))
    return { settings: [...settings] };
  const path = join(folder, 'settings.json');
  const usersMode = asString(asObject(asObject(readState(path)).permissions).defaultMode);
  const isChosen = usersMode !== undefined || isInPlace || hasFlag(settings, '--permission-mode');
  const setting = usersMode === undefined ? '' : `, which sets defaultMode to "${usersMode}"`;
  return {
    settings: isChosen ? [...settings] : [...settings, '--permission-mode', 'acceptEdits'],
    note: `Claude Code does not get the permissions in its author's settings. If it refuses a command, allow that in ${path}${setting}.`,
  };
}
