import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** A folder counts as within itself. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** With links resolved as far as the path exists, so that a deleted file has one too. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));
}

/** As `realPath` of each, but the folder of several missing files is resolved once. */
export function realPaths(paths: readonly string[]): string[] {
  const folders = new Map<string, string>();
  return paths.map((path) => {
    if (existsSync(path)) return realpathSync.native(path);
    const folder = dirname(path);
    const real = folders.get(folder) ?? realPath(folder);
    folders.set(folder, real);
    return join(real, basename(path));
  });
}
