import type { SearchHit } from '#server/model/ledger.ts';
import type { Turn } from '#server/model/turn.ts';
import { indexTerms, isWholeTerm } from './search-terms.ts';
import { ownChanges, type Store } from './store.ts';

/** About a twentieth of a second of work. */
const PAGES_PER_STEP = 500;
/** FTS5 writes a segment at every commit and savepoint, and merging tiny ones costs far more than indexing does. */
const QUEUE_ROWS = 200;
const ROWS_PER_DAY = 2 ** 33;

/** The day leads, so that the index gives the newest turns first, in whatever order they were imported. */
const INPUT_ROW = `CAST(started_at / 86400000 AS INTEGER) * ${ROWS_PER_DAY} + id * 2`;

/**
 * A writer leaves a turn's terms for later, as a key in `state`: this and the row. The key's value is the piece that
 * holds the answer, so it changes if more of the answer is stored.
 */
const PENDING = 'unindexed:';
const IS_PENDING = `key > '${PENDING}' AND key < '${PENDING}~'`;
const PENDING_ROW = `CAST(substr(key, ${PENDING.length + 1}) AS INTEGER)`;

type Half = SearchHit['half'];

export interface PendingRow {
  row: number;
  version: string;
}

export interface ReadRow extends PendingRow {
  /** Null where there is no text. */
  terms: string | null;
}

function rowOf(store: Store, turnId: number, half: Half): number {
  return (store.value<number>(`SELECT ${INPUT_ROW} FROM turns WHERE id = ?`, turnId) ?? 0) + Number(half === 'reply');
}

function flushQueue(store: Store): void {
  store.transaction(() =>
    store.exec(
      'INSERT OR REPLACE INTO search (rowid, text) SELECT row, terms FROM search_queue; DELETE FROM search_queue',
    ),
  );
}

export function flushQueueIfFull(store: Store): void {
  if (store.value('SELECT 1 FROM search_queue LIMIT 1 OFFSET ?', QUEUE_ROWS) !== undefined) flushQueue(store);
}

function enqueue(store: Store, row: number, terms: string): void {
  store.run('INSERT OR REPLACE INTO search_queue VALUES (?, ?)', row, ` ${terms}`);
}

/** Makes one half of a turn findable by this text, in place of whatever was indexed or pending for it. */
export function indexText(store: Store, turnId: number, half: Half, text: string): void {
  const row = rowOf(store, turnId, half);
  store.run('DELETE FROM state WHERE key = ?', PENDING + row);
  enqueue(store, row, indexTerms(text));
  flushQueueIfFull(store);
}

/** For a writer that has both halves' terms at hand. It calls `flushQueueIfFull` before it commits. */
export function putTerms(
  store: Store,
  { id, startedAt }: Pick<Turn, 'id' | 'startedAt'>,
  { input, reply }: Record<Half, string>,
): void {
  const row = Math.floor(startedAt / 86_400_000) * ROWS_PER_DAY + id * 2;
  if (input) enqueue(store, row, input);
  if (reply) enqueue(store, row + 1, reply);
}

/** Makes one half of a turn findable by its stored text. Every search reads it until `indexPending` has. */
export function indexLater(store: Store, turnId: number, half: Half): void {
  const sql = `INSERT OR REPLACE INTO state
    SELECT '${PENDING}' || (${INPUT_ROW} + ${Number(half === 'reply')}), coalesce(exchange, response_body, 0)
    FROM turns WHERE id = ?`;
  store.run(sql, turnId);
}

export function countPending(store: Store): number {
  return store.value<number>(`SELECT count(*) FROM state WHERE ${IS_PENDING}`) ?? 0;
}

/** The newest first. */
export function pendingRows(store: Store, limit: number): PendingRow[] {
  const sql = `SELECT ${PENDING_ROW} AS row, value AS version FROM state WHERE ${IS_PENDING} ORDER BY key DESC LIMIT ?`;
  return store.all(sql, limit);
}

/** Leaves out a row that was scrubbed, removed or added to since it was read. */
export function putPendingTerms(store: Store, rows: readonly ReadRow[]): void {
  store.transaction(() => {
    const entries: [number, string][] = [];
    for (const { row, version, terms } of rows) {
      const { changes } = store.run('DELETE FROM state WHERE key = ? AND value = ?', PENDING + row, version);
      if (changes > 0 && terms !== null) entries.push([row, terms]);
    }
    // One statement, in the order of the rows, makes one segment.
    const json = JSON.stringify(entries.sort(([left], [right]) => left - right));
    store.run('INSERT OR REPLACE INTO search (rowid, text) SELECT value ->> 0, value ->> 1 FROM json_each(?)', json);
    store.run('DELETE FROM search_queue WHERE row IN (SELECT value ->> 0 FROM json_each(?))', json);
  });
}

/** FTS5 gives a whole term's rows as they are asked for, but reads all of a prefix's before it gives the first. */
function selectRows(prefixes: readonly string[], isWhole = isWholeTerm): [sql: string, ...parameters: string[]] {
  const match = prefixes.map((prefix) => `"${prefix}"${isWhole(prefix) ? '' : '*'}`).join(' ');
  return [
    `SELECT rowid AS row FROM search ${match && 'WHERE search MATCH ?'}
     UNION SELECT row FROM search_queue WHERE NOT EXISTS (SELECT 1 FROM json_each(?) WHERE instr(terms, ' ' || value) = 0)
     UNION SELECT ${PENDING_ROW} FROM state WHERE ${IS_PENDING}
     ORDER BY 1 DESC`,
    ...(match ? [match] : []),
    JSON.stringify(prefixes),
  ];
}

/** The rows that have a term beginning with each prefix, and the pending ones, newest first. With no prefixes, all. */
export function rowsWith(store: Store, prefixes: readonly string[]): Iterable<{ row: number }> {
  return store.each(...selectRows(prefixes));
}

/** How many those are, up to `most`. */
export function countRowsWith(store: Store, prefixes: readonly string[], most: number): number {
  const count = ([rows, ...parameters]: ReturnType<typeof selectRows>): number =>
    Number(store.value(`SELECT count(*) FROM (${rows} LIMIT ${most})`, ...parameters));
  return count(selectRows(prefixes, () => true)) === most ? most : count(selectRows(prefixes));
}

/** Those rows by their run, the run with the newest first. With `among`, only in those runs. */
export function rowsByRun(store: Store, prefixes: readonly string[], among?: readonly string[]): Map<string, number[]> {
  const [rows, ...parameters] = selectRows(prefixes);
  const turnId = `row % ${ROWS_PER_DAY} / 2`;
  const narrowed = `WHERE ${turnId} IN (SELECT id FROM turns WHERE run_id IN (SELECT value FROM json_each(?)))`;
  const sql = `SELECT json_array(run_id, json_group_array(row ORDER BY row DESC))
    FROM (SELECT row FROM (${rows}) ${among ? narrowed : ''}) CROSS JOIN turns ON id = ${turnId}
    GROUP BY run_id ORDER BY max(row) DESC`;
  return new Map(store.parsed<[string, number[]]>(sql, ...parameters, ...(among ? [JSON.stringify(among)] : [])));
}

export function turnHalfOfRow(row: number): Pick<SearchHit, 'turnId' | 'half'> {
  return { turnId: Math.floor((row % ROWS_PER_DAY) / 2), half: row % 2 === 1 ? 'reply' : 'input' };
}

/** Call it while the turn still exists. Its words stay in the file until `purgeIndex`. */
export function unindexTurn(store: Store, turnId: number): void {
  const row = rowOf(store, turnId, 'input');
  store.run('DELETE FROM state WHERE key IN (?, ?)', PENDING + row, PENDING + (row + 1));
  store.run('DELETE FROM search_queue WHERE row IN (?, ?)', row, row + 1);
  for (const half of [row, row + 1]) store.run('DELETE FROM search WHERE rowid = CAST(? AS INTEGER)', half);
}

/**
 * Rewrites the index without the words of removed or replaced entries, in short steps that let other writers in.
 * Call it outside a transaction, with `PRAGMA secure_delete` on, so that the old pages are zeroed.
 */
export function purgeIndex(store: Store): void {
  flushQueue(store);

  // A negative count starts a merge of everything, and a positive one carries it on until it changes nothing.
  for (let pages = -PAGES_PER_STEP, before = -2; ownChanges(store) - before >= 2; pages = PAGES_PER_STEP) {
    before = ownChanges(store);
    store.exec(`INSERT INTO search (search, rank) VALUES ('merge', ${pages})`);
  }
}
