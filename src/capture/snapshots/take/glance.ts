// Starting git takes longer than a quick model and agent need to change the next file. So a small folder is read
// here and now, in one go, and git gets the bytes later.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { basename, join } from 'node:path';
import type { Folder } from './folder.ts';
import type { Entry } from './stage.ts';
import { ctimeOf, latestTime, statOf } from './times.ts';

export interface Blob {
  id: string;
  entry: Entry;
  /** As git stores it, before compression. */
  object: Buffer;
}

export interface Glance {
  readAt: number;
  /** What differs from the glance before, ignored files included. Null for a file that is gone. */
  changes: Map<string, Blob | null>;
  /** Of every file, and of those that are gone. */
  ctimes: Map<string, number>;
  foldersChangedAt: number;
  bytes: number;
}

interface Seen {
  /** Null when the file was so new that a second change could leave its times as they are. */
  stamp: string | null;
  entry: Entry;
}

const MOST_ENTRIES = 400;
const UNREAD = new Set(['.git', 'node_modules']);

function stampOf({ ino, size, ctimeMs }: Stats): string {
  return `${ino} ${size} ${ctimeMs}`;
}

function readBlob(path: string, stats: Stats): Blob | undefined {
  try {
    const content = stats.isSymbolicLink() ? readlinkSync(path, 'buffer') : readFileSync(path);
    const object = Buffer.concat([Buffer.from(`blob ${content.length}\0`), content]);
    const id = createHash('sha1').update(object).digest('hex');
    const mode = stats.isSymbolicLink() ? 120000 : stats.mode & 0o100 ? 100755 : 100644;
    return { id, entry: `${mode} ${id}`, object };
  } catch {
    return undefined;
  }
}

function namesIn(path: string): string[] {
  try {
    return readdirSync(path).filter((name) => !UNREAD.has(name));
  } catch {
    return [];
  }
}

/** Each ctime is read after the thing that it vouches for. */
function walk(
  { root, ownPaths }: Folder,
  before: ReadonlyMap<string, Seen>,
  mostBytes: number,
): { glance: Glance; seen: Map<string, Seen> } | undefined {
  const glance: Glance = { readAt: 0, changes: new Map(), ctimes: new Map(), foldersChangedAt: 0, bytes: 0 };
  const seen = new Map<string, Seen>();
  const startedAt = Date.now();
  let entries = 0;

  function visitFile(path: string, stats: Stats): boolean {
    const known = before.get(path);
    if (known?.stamp === stampOf(stats)) {
      seen.set(path, known);
      glance.ctimes.set(path, stats.ctimeMs);
      return true;
    }
    glance.bytes += stats.size;
    if (glance.bytes > mostBytes) return false;
    const blob = readBlob(join(root, path), stats);
    if (!blob) return true;
    seen.set(path, { stamp: latestTime(stats.ctimeMs) < startedAt ? stampOf(stats) : null, entry: blob.entry });
    glance.ctimes.set(path, ctimeOf(join(root, path)));
    if (blob.entry !== known?.entry) glance.changes.set(path, blob);
    return true;
  }

  function visitFolder(folder: string): boolean {
    const names = namesIn(join(root, folder));
    entries += names.length;
    const fits = entries <= MOST_ENTRIES && names.every((name) => visit(join(folder, name)));
    glance.foldersChangedAt = Math.max(glance.foldersChangedAt, ctimeOf(join(root, folder)));
    return fits;
  }

  function visit(path: string): boolean {
    // Closing one of the store's files would drop this process's locks on it.
    const stats = ownPaths.includes(path) ? undefined : statOf(join(root, path));
    if (stats?.isDirectory()) return visitFolder(path);
    return stats?.isFile() || stats?.isSymbolicLink() ? visitFile(path, stats) : true;
  }

  return visit('.') ? { glance, seen } : undefined;
}

/** The function gives undefined for a folder with too many files, or more new bytes than it is allowed. */
export function createGlancer(folder: Folder): (mostBytes: number) => Glance | undefined {
  let before = new Map<string, Seen>();
  return (mostBytes) => {
    let found = walk(folder, before, mostBytes);
    const rules = (seen: Map<string, Seen>): string =>
      [...seen].flatMap(([path, { entry }]) => (basename(path) === '.gitignore' ? path + entry : [])).join();
    // New rules may let in files that have not changed.
    if (found && before.size > 0 && rules(found.seen) !== rules(before)) found = walk(folder, new Map(), mostBytes);
    if (!found) return undefined;
    const { glance, seen } = found;
    for (const path of before.keys()) {
      if (seen.has(path)) continue;
      glance.changes.set(path, null);
      glance.ctimes.set(path, ctimeOf(join(folder.root, path)));
    }
    before = seen;
    return { ...glance, readAt: Date.now() };
  };
}
