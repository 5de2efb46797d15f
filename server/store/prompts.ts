// Which system prompts and tools the turns carried, and what they paid for them.
import type { PromptPart, PromptVersion } from '#server/model/api/prompts.ts';
import type { Usage } from '#server/model/cost.ts';
import { checkoutsOf, PROJECT } from './projects.ts';
import type { Store } from './store.ts';

/** How many of a session's requests paid for their system prompt and tools at one rate. */
export interface RateGroup {
  model: string | null;
  rate: keyof Usage;
  turns: number;
  at: number;
}

/** Consecutive turns of one lane and model that had the same system prompt, or the same tools. */
export type PromptStretch = Omit<PromptVersion, 'runs' | 'number' | 'previous'>;

/**
 * Of one run. A replay is left out, since it only repeats a recording. So is a side call that borrows the main lane's
 * system prompt: Grok asks for titles both with that and with a prompt of their own, which is no change.
 */
export function promptStretches(store: Store, runId: string, part: PromptPart, since: number): PromptStretch[] {
  const sql = `WITH marked AS (
      SELECT id, run_id, lane, lane_id, lane_label, model, started_at, coalesce(${part}_hash, '') AS hash,
        ${part}_hash IS NOT lag(${part}_hash) OVER (PARTITION BY run_id, lane, lane_id, lane_label, model ORDER BY id) AS is_new
      FROM turns WHERE run_id = ?1 AND +started_at >= ?2 AND request_frame IS NOT NULL AND dialect IS NOT NULL AND lane != 'probe'
        AND (lane = 'side' AND system_hash IN (SELECT system_hash FROM turns WHERE run_id = ?1 AND lane = 'main')) IS NOT TRUE),
    numbered AS (
      SELECT *, sum(is_new) OVER (PARTITION BY run_id, lane, lane_id, lane_label, model ORDER BY id) AS stretch FROM marked),
    stretches AS (
      SELECT run_id AS runId, iif(lane_label IS NULL, lane, lane || ': ' || lane_label) AS lane, model, hash,
        min(started_at) AS firstAt, max(started_at) AS lastAt, count(*) AS turns, min(id) AS firstTurnId, max(id) AS turnId
      FROM numbered GROUP BY run_id, numbered.lane, lane_id, lane_label, model, stretch)
    SELECT stretches.*, agent, ${PROJECT} AS project FROM stretches JOIN runs ON runs.id = runId
    WHERE kind != 'replay'`;
  return store.all(sql, runId, since);
}

/**
 * Each session's newest main turn whose request is stored; null if it has none. Forks, replays and traces are not the
 * user's own sessions, so they count only when asked for by id.
 */
export function newestStoredRequests(
  store: Store,
  { project, runId }: { project: string | null; runId?: string },
  since: number,
): { id: string; agent: string; turnId: number | null }[] {
  const sql = `SELECT session_id AS id, (SELECT agent FROM runs WHERE runs.id = run_id) AS agent,
      max(iif(request_frame IS NULL, NULL, turns.id)) AS turnId FROM turns
    WHERE ${runId ? 'run_id = :runId AND :since = 0' : 'started_at >= :since AND :runId IS NULL'}
      AND lane = 'main' AND session_id IS NOT NULL AND NOT replayed
      AND run_id IN (SELECT id FROM runs WHERE (:project IS NULL OR project IN ${checkoutsOf(':project')})
        AND (kind NOT IN ('fork', 'replay', 'trace') OR id = :runId))
    GROUP BY session_id ORDER BY turnId DESC`;
  return store.all(sql, { project, runId: runId ?? null, since });
}

/** Schemas open a request, so they are read from the cache whenever anything is. */
export function rateGroupsOf(store: Store, sessionId: string, since: number): RateGroup[] {
  const sql = `SELECT model, count(*) AS turns, max(started_at) AS at,
      CASE WHEN cache_read THEN 'cacheRead' WHEN cache_write_1h THEN 'cacheWrite1h'
           WHEN cache_write_5m THEN 'cacheWrite5m' ELSE 'input' END AS rate
    FROM turns WHERE session_id = ? AND started_at >= ? AND lane = 'main' AND input IS NOT NULL AND NOT replayed
    GROUP BY model, rate`;
  return store.all(sql, sessionId, since);
}
