// What agents keep on disk about themselves.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Env, userHome } from '#server/config/home.ts';
import { parseJson } from '#server/model/json.ts';
import type { ConfigFolder } from './agent.ts';

/** Where the folder is for an agent that starts with this environment. */
export function configDir({ name, variable, belowVariable }: ConfigFolder, env: Env): string {
  const moved = env[variable];
  if (!moved) return join(userHome(env), name);
  return belowVariable ? join(moved, belowVariable) : moved;
}

/** These files are in no manual, so one that is absent, half written or of another shape just says nothing. */
export function readState(path: string): unknown {
  try {
    return parseJson(new TextDecoder().decode(readFileSync(path)));
  } catch {
    return undefined;
  }
}

/** For a process id that was read from such a file. */
export function isRunning(pid: unknown): boolean {
  try {
    return typeof pid === 'number' && pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}
