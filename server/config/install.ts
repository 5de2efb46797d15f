import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The folder of this copy of herdlens. It moves on an update, so never store it. */
export function packageRoot(): string {
  let dir = import.meta.dirname;
  while (dir !== '/' && !existsSync(join(dir, 'herdr-plugin.toml'))) dir = dirname(dir);
  return dir;
}

/** A built program or asset, such as `recorder.js`. */
export function distFile(name: string): string {
  return join(packageRoot(), 'dist', name);
}

export function version(): string {
  return JSON.parse(readFileSync(join(packageRoot(), 'package.json'), 'utf8')).version;
}
