import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from '#server/config/find-program.ts';
import { type Env, findHome, privateDir } from '#server/config/home.ts';
import { readUserFile } from '#src/setup/user-file.ts';
import { notice } from '#src/terminal/output.ts';
import { herdrPaths } from '../paths.ts';

/** What a bare `herdlens` runs in a terminal. Set-up is offered once, so that a user who declines it is left alone. */
export function bareCommand(env: Env): 'install' | 'top' {
  const mark = join(privateDir(findHome(env)), 'install-offered');
  if (existsSync(mark) || !findProgram('herdr', env)) return 'top';
  if (readUserFile(herdrPaths(env).configFile)?.includes('$herdlens_')) return 'top';
  writeFileSync(mark, '', { mode: 0o600 });
  notice('herdlens is not set up yet, so this is `herdlens install`. From now on, `herdlens` opens Mission Control.\n');
  return 'install';
}
