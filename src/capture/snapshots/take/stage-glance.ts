import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import type { GitPlace } from '../git.ts';
import { type Folder, listFiles } from './folder.ts';
import type { Blob, Glance } from './glance.ts';
import { NO_ENTRY, removeEntries, type Staged, setEntries } from './stage.ts';

function writeLooseObject(gitDir: string, { id, object }: Blob): void {
  const folder = join(gitDir, 'objects', id.slice(0, 2));
  const path = join(folder, id.slice(2));
  if (existsSync(path)) return;
  mkdirSync(folder, { recursive: true });
  // `git prune` clears away drafts of this name.
  const draft = join(folder, 'tmp_obj_herdlens');
  writeFileSync(draft, deflateSync(object, { level: 1 }));
  renameSync(draft, path);
}

/** `tracked` is the paths in the index, and is kept so. As in git, a file that is tracked is never ignored. */
export async function stageGlance(
  place: GitPlace & { gitDir: string },
  folder: Folder,
  { changes }: Glance,
  tracked: Set<string>,
): Promise<void> {
  await setEntries(
    place,
    Array.from(changes, ([path, blob]) => [path, blob?.entry ?? NO_ENTRY]),
  );
  const isNew = (path: string): boolean => !tracked.has(path) && Boolean(changes.get(path));
  const matching = [...changes.keys()].some(isNew) ? await listFiles(place, folder, ['--cached', '--ignored']) : [];
  const ignored = matching.filter(isNew);
  await removeEntries(place, ignored);
  for (const [path, blob] of changes) {
    if (blob && !ignored.includes(path)) {
      writeLooseObject(place.gitDir, blob);
      tracked.add(path);
    } else {
      tracked.delete(path);
    }
  }
}

export function stagedBy(glance: Glance, tracked: ReadonlySet<string>): Staged {
  const { readAt, bytes, changes, foldersChangedAt } = glance;
  const ctimes = new Map([...glance.ctimes].filter(([path]) => tracked.has(path) || changes.get(path) === null));
  return { readAt, ctimes, bytes, leftOut: [], foldersChangedAt: async () => foldersChangedAt };
}
