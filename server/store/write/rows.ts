import type { EventKind } from '#server/model/event.ts';
import type { Value } from '../sqlite.ts';
import type { Store } from '../store.ts';

/** Values by column name. */
export type Row = Record<string, Value>;

function eachEquals(row: Row, separator: string): string {
  return `${Object.keys(row).join(` = ?${separator}`)} = ?`;
}

/** Returns the new row's id. */
export function insertRow(store: Store, table: string, row: Row): number {
  const columns = Object.keys(row);
  const sql = `INSERT INTO ${table} (${columns}) VALUES (?${', ?'.repeat(columns.length - 1)})`;
  return store.run(sql, ...Object.values(row)).lastInsertRowid;
}

/** Each number of rows makes a statement of its own, which is kept. */
const ROWS_AT_ONCE = 32;

/** `insert` is the statement up to its values. Returns the last row's id. */
export function insertRows(store: Store, insert: string, rows: readonly Value[][]): number {
  const places = `(?${',?'.repeat((rows[0]?.length ?? 1) - 1)})`;
  let lastId = 0;
  for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
    const some = rows.slice(start, start + ROWS_AT_ONCE);
    const sql = `${insert} VALUES ${some.map(() => places)}`;
    lastId = store.run(sql, ...([] as Value[]).concat(...some)).lastInsertRowid;
  }
  return lastId;
}

export function updateRow(store: Store, table: string, key: Row, row: Row): void {
  const sql = `UPDATE ${table} SET ${eachEquals(row, ', ')} WHERE ${eachEquals(key, ' AND ')}`;
  store.run(sql, ...Object.values(row), ...Object.values(key));
}

export interface NewEvent {
  at: number;
  kind: EventKind;
  turnId?: number;
  data?: unknown;
  payload?: number | null;
}

export function nextSeq(store: Store, runId: string): number {
  return (store.value<number | null>('SELECT max(seq) FROM events WHERE run_id = ?', runId) ?? -1) + 1;
}

/** Returns its seq. */
export function appendEvent(store: Store, runId: string, { at, kind, turnId, data, payload }: NewEvent): number {
  const seq = nextSeq(store, runId);
  const json = data === undefined ? null : JSON.stringify(data);
  const sql = 'INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)';
  store.run(sql, runId, seq, at, kind, turnId ?? null, json, payload ?? null);
  return seq;
}
