// A folder's checkout, project and branch. Launches ask, so these read git's files and never start git.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

/** The root of the git checkout that holds a folder, or the folder itself. */
export function checkoutOf(cwd: string): string {
  for (let dir = cwd; dir !== dirname(dir); dir = dirname(dir)) {
    if (existsSync(join(dir, '.git'))) return dir;
  }
  return cwd;
}

/** The first group that the pattern finds in a file, if there is such a file. */
function findIn(path: string, pattern: RegExp): string | undefined {
  try {
    // A recorder asks at every turn, and an error costs far more than this look.
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
    return pattern.exec(readFileSync(path, 'utf8'))?.[1];
  } catch {
    return undefined;
  }
}

/** In a linked worktree or a submodule, `.git` is a file that names it. */
export function gitDirOf(checkout: string): string {
  return resolve(checkout, findIn(join(checkout, '.git'), /^gitdir: (.+)/) ?? '.git');
}

/** The folder that all worktrees of a checkout's repository share. It has their `config` and `info/exclude`. */
export function commonGitDirOf(checkout: string): string {
  const gitDir = gitDirOf(checkout);
  return resolve(gitDir, findIn(join(gitDir, 'commondir'), /^(.+)/) ?? '.');
}

/** The main checkout of the repository that holds a folder, or the folder itself. All worktrees give the same one. */
export function projectOf(cwd: string): string {
  const checkout = checkoutOf(cwd);
  const shared = commonGitDirOf(checkout);
  if (shared === gitDirOf(checkout) || !existsSync(shared)) return checkout;
  const common = realpathSync.native(shared);
  // A submodule's config names its checkout. A bare repository has none, so it is its own project, unless it is hidden.
  const main =
    findIn(join(common, 'config'), /^\s*worktree = (.+)/m) ?? (basename(common).startsWith('.') ? '..' : '.');
  return resolve(common, main);
}

/** Null outside a checkout, on a detached HEAD, and for a folder that does not exist. */
export function branchOf(cwd: string): string | null {
  if (!existsSync(cwd)) return null;
  // A repository that keeps its refs in a reftable has `.invalid` here.
  return findIn(join(gitDirOf(checkoutOf(cwd)), 'HEAD'), /^ref: refs\/heads\/([^.].*)/) ?? null;
}

function identityOf(path: string): string | undefined {
  const stats = existsSync(path) ? statSync(path, { bigint: true }) : undefined;
  return stats && `${stats.dev} ${stats.ino}`;
}

/** Whether a folder can also be reached by its name in another letter case, as on a Mac's usual disk. */
export function ignoresCase(folder: string): boolean {
  const [parent, name, identity] = [dirname(folder), basename(folder), identityOf(folder)];
  if (identity === undefined || parent === folder) return false;
  const others = [name.toLowerCase(), name.toUpperCase()].filter((other) => other !== name);
  return others.length === 0
    ? ignoresCase(parent)
    : others.some((other) => identityOf(join(parent, other)) === identity);
}
