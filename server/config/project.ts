import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The root of the git checkout that holds a folder, or the folder itself. */
export function projectOf(cwd: string): string {
  for (let dir = cwd; dir !== dirname(dir); dir = dirname(dir)) {
    if (existsSync(join(dir, '.git'))) return dir;
  }
  return cwd;
}
