import type { SearchHit } from '../model/ledger.ts';
import type { Store } from '../store/store.ts';
import { indexTerms } from './terms.ts';

/** About a twentieth of a second of work. */
const PAGES_PER_STEP = 500;

const ROWS_PER_DAY = 2 ** 33;

/** The day leads, so that the index gives the newest turns first, in whatever order they were imported. */
function inputRow(store: Store, turnId: number): number {
  const day = store.value<number>('SELECT CAST(started_at / 86400000 AS INTEGER) FROM turns WHERE id = ?', turnId) ?? 0;
  return day * ROWS_PER_DAY + turnId * 2;
}

/** Makes one half of a turn findable, in place of whatever was indexed for it before. */
export function indexText(store: Store, turnId: number, half: SearchHit['half'], text: string): void {
  const row = inputRow(store, turnId) + (half === 'reply' ? 1 : 0);
  store.run(
    'INSERT OR REPLACE INTO search (rowid, text) VALUES (CAST(? AS INTEGER), ?)',
    row,
    [...indexTerms(text)].join(' '),
  );
}

export function placeOfRow(row: number): Pick<SearchHit, 'turnId' | 'half'> {
  return { turnId: Math.floor((row % ROWS_PER_DAY) / 2), half: row % 2 === 1 ? 'reply' : 'input' };
}

/** Call it while the turn still exists. Its words stay in the file until `purgeIndex`. */
export function unindexTurn(store: Store, turnId: number): void {
  const row = inputRow(store, turnId);
  for (const half of [row, row + 1]) store.run('DELETE FROM search WHERE rowid = CAST(? AS INTEGER)', half);
}

/**
 * Rewrites the index without the words of removed or replaced entries, in short steps that let other writers in.
 * Call it outside a transaction, with `PRAGMA secure_delete` on, so that the old pages are zeroed.
 */
export function purgeIndex(store: Store): void {
  const changes = (): number => store.value<number>('SELECT total_changes()') ?? 0;
  // A negative count starts a merge of everything, and a positive one carries it on until it changes nothing.
  for (let pages = -PAGES_PER_STEP, before = -2; changes() - before >= 2; pages = PAGES_PER_STEP) {
    before = changes();
    store.exec(`INSERT INTO search (search, rank) VALUES ('merge', ${pages})`);
  }
}
