// How far each transcript has been read, and which of its lines could not be.
import type { Store } from '../store.ts';

type FileState = { path: string; size: number; modifiedAt: number };

export interface Cursor {
  /** How much of the file was read. */
  size: number;
  modifiedAt: number;
  /** When an end that looked unfinished is to be taken as final. */
  revisitAt: number | null;
  bookmark: unknown;
}

export type CursorRow = Pick<Cursor, 'size' | 'modifiedAt'> & { fingerprint: string; bookmark: string };

export interface SkippedLine {
  path: string;
  line: number;
  reason: string;
}

/**
 * Opens each fingerprint. Raise it when a reader is mended: every transcript is then read again, and the turns that were
 * stored from it are corrected. It stays in the row, since a follower of an earlier release may still be writing cursors.
 */
const READERS_REVISION = '3:';

/** Those of the files that have something unread. One query, since there may be thousands and none with news. */
export function withNews<File extends FileState>(store: Store, files: readonly File[], now: number): File[] {
  const sql = `SELECT key FROM jsonb_each(?) AS file WHERE NOT EXISTS (SELECT 1 FROM transcripts
    WHERE transcripts.path = value ->> 0 AND size = value ->> 1 AND modified_at = value ->> 2
      AND coalesce(revisit_at > ?, 1) AND fingerprint GLOB '${READERS_REVISION}*')`;
  const seen = JSON.stringify(files.map(({ path, size, modifiedAt }) => [path, size, modifiedAt]));
  return store.column(sql, seen, now).flatMap((key) => files[key] ?? []);
}

export function readCursor(store: Store, path: string): CursorRow | undefined {
  const sql = `SELECT size, modified_at AS modifiedAt, substr(fingerprint, ${READERS_REVISION.length + 1}) AS fingerprint,
    bookmark FROM transcripts WHERE path = ? AND fingerprint GLOB '${READERS_REVISION}*'`;
  return store.get(sql, path);
}

export function writeCursor(store: Store, path: string, fingerprint: string, cursor: Cursor): void {
  const values = [
    cursor.size,
    cursor.modifiedAt,
    cursor.revisitAt,
    READERS_REVISION + fingerprint,
    JSON.stringify(cursor.bookmark),
  ];
  store.run('INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?, ?)', path, ...values);
}

/** Replaces what is known of the lines after `from` and up to `to`. Returns how many of the skipped ones are new. */
export function saveSkipped(store: Store, path: string, [from, to]: [number, number], lines: SkippedLine[]): number {
  const sql = 'DELETE FROM skipped_lines WHERE path = ? AND line > ? AND line <= ? RETURNING line';
  const known = new Set(store.column(sql, path, from, to));
  for (const { line, reason } of lines)
    store.run('INSERT OR REPLACE INTO skipped_lines VALUES (?, ?, ?)', path, line, reason);
  return lines.filter(({ line }) => !known.has(line)).length;
}

export function skippedLines(store: Store): SkippedLine[] {
  return store.all<SkippedLine>('SELECT path, line, reason FROM skipped_lines').map((row) => ({ ...row }));
}

/** One line of each transcript that was skipped for a reason which starts with one of these. */
export function skippedBecause(store: Store, openings: readonly string[]): SkippedLine[] {
  const sql = `SELECT path, min(line) AS line, reason FROM skipped_lines
    WHERE EXISTS (SELECT 1 FROM json_each(?) WHERE instr(reason, value) = 1) GROUP BY skipped_lines.path`;
  return store.all<SkippedLine>(sql, JSON.stringify(openings));
}
