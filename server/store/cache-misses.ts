// Finds the cache misses of a whole period without reading each of its runs.
import type { Turn } from '#server/model/turn.ts';
import type { Range } from './ledger.ts';
import type { Store } from './store.ts';
import { selectTurns } from './turns.ts';

const IS_OWN = "kind NOT IN ('replay', 'trace')";

/**
 * The turns that read at least `tokens` fewer from the cache than the turn before them in their lane may have left there.
 * A main lane goes on across the runs of a session.
 */
export function possibleMisses(store: Store, range: Range, tokens: number): { before: Turn; turn: Turn }[] {
  const sql = `SELECT before.id AS beforeId, turn.id AS turnId FROM turns turn
    JOIN turns before ON before.id = (SELECT id FROM turns
      WHERE session_id IS turn.session_id AND started_at < turn.started_at AND input IS NOT NULL
        AND lane = turn.lane AND lane_id IS turn.lane_id
        AND (+run_id = turn.run_id OR lane = 'main' AND session_id IS NOT NULL AND NOT replayed)
      ORDER BY started_at DESC LIMIT 1)
    WHERE turn.started_at >= :since AND turn.started_at < :until AND turn.lane IN ('main', 'subagent')
      AND turn.input + turn.cache_write_5m + turn.cache_write_1h >= :tokens
      AND before.cache_read + before.cache_write_5m + before.cache_write_1h > 0
      AND before.input + before.cache_read + before.cache_write_5m + before.cache_write_1h - turn.cache_read >= :tokens
      AND (SELECT ${IS_OWN} FROM runs WHERE id = turn.run_id)`;
  const pairs = store.all<{ beforeId: number; turnId: number }>(sql, { ...range, tokens });
  const ids = JSON.stringify(pairs.flatMap(({ beforeId, turnId }) => [beforeId, turnId]));
  const found = selectTurns(store, 'WHERE id IN (SELECT value FROM json_each(?))', ids);
  const turns = new Map(found.map((turn) => [turn.id, turn]));
  return pairs.flatMap(({ beforeId, turnId }) => {
    const [before, turn] = [turns.get(beforeId), turns.get(turnId)];
    return before && turn ? { before, turn } : [];
  });
}

export function countRunsIn(store: Store, range: Range): number {
  const sql = `SELECT count(*) FROM runs WHERE ${IS_OWN} AND started_at < :until AND last_active_at >= :since`;
  return store.value<number>(sql, { ...range }) ?? 0;
}
