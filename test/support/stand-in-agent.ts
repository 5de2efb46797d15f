import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { scratchUser } from './cli.ts';

/** A user whose `claude`, `codex` and `grok` are all this shell script. */
export function userWithAgent(script, env = {}) {
  const user = scratchUser(env);
  const bin = join(user.root, 'bin');
  mkdirSync(bin);
  for (const name of ['claude', 'codex', 'grok'])
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  user.env.PATH = `${bin}:${user.env.PATH}`;
  return user;
}

/** Prints its base URL and waits for its stdin to close, so that the test can make its calls for it. */
export const WAITING_AGENT = 'echo "$ANTHROPIC_BASE_URL"; cat >/dev/null';

export async function firstLine(child) {
  for await (const line of createInterface(child.stdout)) return line;
  throw new Error(`It printed nothing.\n${(await child).stderr}`);
}
