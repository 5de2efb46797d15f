import { groupByPack } from '../packs.ts';
import { deletePieces } from '../pieces.ts';
import { purgeIndex } from '../search-index.ts';
import { dataVersion, type Store } from '../store.ts';
import { inBatches } from './batches.ts';
import { addRun, noReferences } from './references.ts';

/** Deletes the links and pieces that no run uses. Recorders may go on writing, and may start to use any of them again. */
export async function sweep(store: Store): Promise<void> {
  const inUse = noReferences();
  const revisions = new Map<string, number>();
  let version: number | undefined;

  // Every write to a run changes its revision, so under the write lock this finds all that is in use.
  function catchUp(): void {
    if (version === dataVersion(store)) return;
    version = dataVersion(store);
    for (const { id, revision } of store.all<{ id: string; revision: number }>('SELECT id, revision FROM runs')) {
      if (revisions.get(id) !== revision) addRun(store, inUse, id);
      revisions.set(id, revision);
    }
  }

  // A child is newer than its parent and its piece, so in this order a kill leaves nothing dangling.
  const links = store.column('SELECT id FROM links ORDER BY id DESC');
  const pieces = store.column('SELECT id FROM pieces ORDER BY id');
  catchUp();
  const deleteLink = (id: number): void => {
    if (!inUse.links.has(id)) store.run('DELETE FROM links WHERE id = ?', id);
  };
  const unused = (ids: number[], used: Set<number>): number[] => ids.filter((id) => !used.has(id));
  const deleteGroup = (ids: number[]): void => deletePieces(store, unused(ids, inUse.pieces));
  await inBatches(store, unused(links, inUse.links), deleteLink, catchUp);
  await inBatches(store, groupByPack(store, unused(pieces, inUse.pieces)), deleteGroup, catchUp);
}

const PAGES_PER_STEP = 200;

function pragma(store: Store, name: string): number {
  return store.value<number>(`PRAGMA ${name}`) ?? 0;
}

export function usedBytes(store: Store): number {
  return (pragma(store, 'page_count') - pragma(store, 'freelist_count')) * pragma(store, 'page_size');
}

/** False if a reader held on to old pages for longer than the store waits. */
function emptyLog(store: Store): boolean {
  return store.value('PRAGMA wal_checkpoint(TRUNCATE)') === 0;
}

/** Gives free pages back to the disk, in short steps. */
export async function releaseFreePages(store: Store): Promise<void> {
  const steps = Array.from({ length: Math.ceil(pragma(store, 'freelist_count') / PAGES_PER_STEP) });
  await inBatches(store, steps, () => store.exec(`PRAGMA incremental_vacuum(${PAGES_PER_STEP})`));
}

/** Makes the file and its log as small as they can be without writing them afresh. */
export async function shrink(store: Store): Promise<void> {
  purgeIndex(store);
  await releaseFreePages(store);
  emptyLog(store);
}

/**
 * Leaves no old byte in the file or its log, and says whether that worked. Only writing the file afresh does this: when
 * a row moves, SQLite leaves a copy in the unused part of a page. Recorders use their spool files meanwhile.
 */
export function rebuild(store: Store): boolean {
  purgeIndex(store);
  store.exec('VACUUM');
  return emptyLog(store);
}
