import type { LaneKind, Turn } from '#server/model/turn.ts';
import type { Parameters } from './sqlite.ts';
import type { Store } from './store.ts';
import { TURN_ROW, type TurnRow, toTurn } from './turn-row.ts';

/** `clause` is SQL from `WHERE` on, over the `turns` table, which holds probes too. */
export function selectTurns(store: Store, clause: string, ...parameters: Parameters): Turn[] {
  return store.parsed<TurnRow>(`SELECT ${TURN_ROW} FROM turns ${clause}`, ...parameters).map(toTurn);
}

export function getTurn(store: Store, turnId: number): Turn | undefined {
  return selectTurns(store, 'WHERE id = ?', turnId)[0];
}

export function turnsOfRun(store: Store, runId: string): Turn[] {
  return selectTurns(store, "WHERE run_id = ? AND lane != 'probe' ORDER BY seq", runId);
}

/** The newest turns of one kind of lane, oldest first. With a limit, its cost does not grow with the history. */
export function recentTurns(store: Store, runId: string, lane: LaneKind, limit = -1): Turn[] {
  return selectTurns(store, 'WHERE run_id = ? AND lane = ? ORDER BY seq DESC LIMIT ?', runId, lane, limit).reverse();
}

export function turnsWithProbes(store: Store, runId: string): Turn[] {
  return selectTurns(store, 'WHERE run_id = ? ORDER BY seq', runId);
}

export function firstLiveTurn(store: Store, runId: string): Turn | undefined {
  return selectTurns(store, "WHERE run_id = ? AND NOT replayed AND lane != 'probe' ORDER BY seq LIMIT 1", runId)[0];
}

/** A turn and those before it in its lane that began before `seq`, newest first. */
export function laneUpTo(store: Store, id: number, seq: number, limit: number): Turn[] {
  const clause = `WHERE (run_id, lane, coalesce(lane_id, '')) = (SELECT run_id, lane, coalesce(lane_id, '') FROM turns WHERE id = :id)
    AND seq < :seq AND id <= :id ORDER BY seq DESC LIMIT :limit`;
  return selectTurns(store, clause, { id, seq, limit });
}

/** A turn's place among the main-lane turns that were answered, counted from 1. Null before the first. */
export function turnNumber(store: Store, runId: string, turnId: number | null = null): number | null {
  const sql = `SELECT count(*) FROM turns WHERE run_id = :runId AND lane = 'main' AND (outcome = 'done' OR id = :turnId)
    AND seq <= (SELECT seq FROM turns WHERE id = :turnId)`;
  return store.value<number>(sql, { runId, turnId }) || null;
}

export function turnsAfter(store: Store, runId: string, seq: number, limit: number): Turn[] {
  const clause = "WHERE run_id = ? AND lane IN ('main', 'subagent', 'side') AND seq > ? ORDER BY seq LIMIT ?";
  return selectTurns(store, clause, runId, seq, limit);
}

export function previousInLane(store: Store, { runId, lane, seq }: Turn): Turn | null {
  if (lane.kind === 'side') return null;
  const clause = 'WHERE run_id = ? AND lane = ? AND lane_id IS ? AND seq < ? ORDER BY seq DESC LIMIT 1';
  return selectTurns(store, clause, runId, lane.kind, lane.id, seq)[0] ?? null;
}

/** The session's last main turn before this one that was paid for, in whichever run. */
export function previousPaidTurn(store: Store, { sessionId, startedAt }: Turn): Turn | undefined {
  const clause = `WHERE session_id = ? AND started_at < ? AND lane = 'main' AND input IS NOT NULL AND NOT replayed
    ORDER BY started_at DESC LIMIT 1`;
  return selectTurns(store, clause, sessionId, startedAt)[0];
}

/** The newest main turn whose context was counted. */
export function lastCountedTurn(store: Store, runId: string): Turn | undefined {
  const clause = "WHERE run_id = ? AND lane = 'main' AND context_tokens IS NOT NULL ORDER BY seq DESC LIMIT 1";
  return selectTurns(store, clause, runId)[0];
}

/** Whether the conversation was compacted after a main turn, so that its context size no longer holds. */
export function isCompactedSince(store: Store, { runId, seq, startedAt }: Turn): boolean {
  const sql = `SELECT 1 FROM events WHERE run_id = :runId AND seq > :seq AND kind = 'compaction' AND at >= :startedAt
    UNION ALL SELECT 1 FROM turns WHERE run_id = :runId AND lane = 'side' AND seq > :seq AND lane_id IS NULL
      AND lane_label = 'compaction' AND outcome = 'done' AND started_at >= :startedAt`;
  return store.value(sql, { runId, seq, startedAt }) !== undefined;
}

/** As many as are listed: also those that failed or reported no usage. */
export function countTurns(store: Store, runId: string): number {
  return Number(store.value("SELECT count(*) FROM turns WHERE run_id = ? AND lane != 'probe'", runId));
}

/** What the turn's writer calls it in its changes. */
export function keyOfTurn(store: Store, turnId: number): string {
  return store.value<string>('SELECT key FROM turns WHERE id = ?', turnId) ?? '';
}
