// What a long import has still to read. It counts every transcript's usage first, and stores the text afterwards.
import { describeImport, type ImportProgress } from '#server/model/import-progress.ts';
import { readState, readStates, writeState } from '../state.ts';
import type { Store } from '../store.ts';

/** A transcript whose turns are counted, and have no text yet. It is as it was when they were counted. */
export interface UnreadText<Transcript = unknown> {
  transcript: Transcript;
  /** Those that its turns belong to. A fork has its parent's too. */
  sessionIds: string[];
  /** Orders the transcripts as they were first counted. */
  countedAt: number;
}

/** The `seq` of a turn that has only its usage, and so is not yet on its run's timeline. */
export const AWAITS_TEXT = -1;

const TEXT = 'unread-text:';
const IS_TEXT = `key > '${TEXT}' AND key < '${TEXT}\u{10ffff}'`;
const UNCOUNTED = 'uncounted-transcripts';

export function unreadText<Transcript>(store: Store, path: string): UnreadText<Transcript> | undefined {
  return readState(store, TEXT + path);
}

export function unreadTexts<Transcript>(store: Store): UnreadText<Transcript>[] {
  return [...readStates<UnreadText<Transcript>>(store, TEXT).values()].sort((a, b) => a.countedAt - b.countedAt);
}

export function writeUnreadText(store: Store, path: string, unread: UnreadText | undefined): void {
  writeState(store, TEXT + path, unread);
}

export function hasUnreadText(store: Store): boolean {
  return store.value(`SELECT 1 FROM state WHERE ${IS_TEXT}`) !== undefined;
}

export function isTextUnreadFor(store: Store, sessionId: string): boolean {
  const sql = `SELECT 1 FROM state WHERE ${IS_TEXT} AND instr(value, ?)`;
  return store.value(sql, JSON.stringify(sessionId)) !== undefined;
}

export function sessionsAwaitingText(store: Store, runId: string): string[] {
  const sql = `SELECT DISTINCT session_id FROM turns
    WHERE run_id = ? AND lane IN ('main', 'subagent', 'side') AND seq = ${AWAITS_TEXT}`;
  return store.column(sql, runId);
}

export function turnsAwaitingText(store: Store, sessionId: string): number[] {
  return store.column(`SELECT id FROM turns WHERE session_id = ? AND seq = ${AWAITS_TEXT} ORDER BY id`, sessionId);
}

/** It writes nothing unless the number has changed. */
export function writeUncounted(store: Store, transcripts: number): void {
  if ((readState(store, UNCOUNTED) ?? 0) !== transcripts) writeState(store, UNCOUNTED, transcripts || undefined);
}

/** Null when the store has all of the history that an import has come across. */
export function importProgress(store: Store): ImportProgress | null {
  const uncounted = readState<number>(store, UNCOUNTED);
  if (uncounted) return { lacks: 'usage', transcripts: uncounted };
  const transcripts = store.value<number>(`SELECT count(*) FROM state WHERE ${IS_TEXT}`);
  return transcripts ? { lacks: 'text', transcripts } : null;
}

/** For a reader that cannot wait: what its answer lacks while a long import is under way. */
export function importShortfall(store: Store, needs: ImportProgress['lacks']): string | undefined {
  const progress = importProgress(store);
  return progress && (progress.lacks === 'usage' || needs === 'text') ? describeImport(progress)[0] : undefined;
}
