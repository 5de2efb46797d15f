import type { Run } from '#server/model/run.ts';
import { selectRuns } from './runs.ts';
import { readState, writeState } from './state.ts';
import type { Store } from './store.ts';

export const READ_MARK_PREFIX = 'read:';
const UNREAD_SINCE = 'unread-since';

/** How far the user has read a run. */
export interface ReadMark {
  /** When they marked it. An agent that had finished by then is no longer `done`. */
  at: number;
  /** The number of the last prompt that they have read. */
  prompt: number;
}

export function readMarkOf(store: Store, runId: string): ReadMark | undefined {
  return readState(store, READ_MARK_PREFIX + runId);
}

export function putReadMark(store: Store, runId: string, mark: ReadMark | undefined): void {
  writeState(store, READ_MARK_PREFIX + runId, mark);
}

/** Prompts of ended runs count as read if they ended before this. Undefined until the user first marks something. */
export function unreadSince(store: Store): number | undefined {
  return readState(store, UNREAD_SINCE);
}

export function putUnreadSince(store: Store, at: number): void {
  writeState(store, UNREAD_SINCE, at);
}

/** A check has no parent, and no event of a fork to find. */
const IS_INTERACTIVE_FORK = `parent_id IS NOT NULL AND
  (SELECT data ->> 'interactive' FROM events WHERE run_id = runs.id AND kind = 'fork' ORDER BY seq LIMIT 1)`;

/**
 * The runs of `runIds` and those active since `at`, the most recently active first. A replay, a trace and a fork that
 * nobody can type into are no news.
 */
export function runsActiveSince(store: Store, at: number, runIds: readonly string[]): Run[] {
  const clause = `WHERE kind NOT IN ('replay', 'trace') AND (last_active_at >= ? OR id IN (SELECT value FROM json_each(?)))
    AND (kind != 'fork' OR ${IS_INTERACTIVE_FORK}) ORDER BY last_active_at DESC`;
  return selectRuns(store, clause, at, JSON.stringify(runIds));
}
