import { hash } from 'node:crypto';
import type { Store } from '../store.ts';
import { insertRows } from '../write/rows.ts';

/** What a mark points to when its transcript entry became no turn of its own. */
export const NO_TURN = 0;

/** 52 bits, which JavaScript and SQLite both hold exactly. */
export function hashMark(mark: string): number {
  return Number.parseInt(hash('sha256', mark).slice(0, 13), 16);
}

/**
 * The turn that a mark points to, which may since have been removed. A recorded turn that was matched while open, and
 * then ended with no usage, does not count: only the transcript knows what it cost.
 */
export function markedTurn(store: Store, mark: number): number | undefined {
  const sql = `SELECT turn_id FROM marks WHERE hash = ? AND NOT EXISTS
    (SELECT 1 FROM turns WHERE id = turn_id AND source = 'wire' AND outcome != 'open' AND input IS NULL)`;
  return store.value<number>(sql, mark);
}

export function hasAnyMark(store: Store, marks: readonly number[]): boolean {
  return (
    store.value('SELECT 1 FROM json_each(?) CROSS JOIN marks ON hash = value', JSON.stringify(marks)) !== undefined
  );
}

export function putMarks(store: Store, marks: readonly number[], turnId: number): void {
  for (const mark of marks) store.run('INSERT OR REPLACE INTO marks VALUES (?, ?)', mark, turnId);
}

/** With FAIL, SQLite keeps no copy of the pages that the statement changes. */
export function addNewMarks(store: Store, marks: readonly [mark: number, turnId: number][]): void {
  insertRows(store, 'INSERT OR FAIL INTO marks', marks);
}

export function removeMark(store: Store, mark: number): void {
  store.run('DELETE FROM marks WHERE hash = ?', mark);
}

export function moveMarks(store: Store, fromTurnId: number, toTurnId: number): void {
  store.run('UPDATE marks SET turn_id = ? WHERE turn_id = ?', toTurnId, fromTurnId);
}

export function removeMarksOf(store: Store, turnId: number): void {
  store.run('DELETE FROM marks WHERE turn_id = ?', turnId);
}
