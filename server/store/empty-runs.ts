// The runs that a user does not think of as runs. The conditions are SQL on the `runs` table.

import { LAUNCHERS } from '#server/agents/registry.ts';
import type { Store } from './store.ts';

function hasNote(run: string, rule: string): string {
  return `EXISTS (SELECT 1 FROM events WHERE run_id = ${run}.id AND kind = 'note' AND data ->> 'rule' = '${rule}')`;
}

function hasTurn(run: string, condition: string): string {
  return `EXISTS (SELECT 1 FROM turns WHERE run_id = ${run}.id AND ${condition})`;
}

/**
 * A coding agent that was opened and closed with no prompt, though it may have made a call of its own. A launch that
 * failed is not one: a script that then asks for `last` must not be handed an earlier run.
 */
export const IS_UNPROMPTED = `(kind = 'launch' AND NOT ${hasTurn('runs', "lane = 'main'")}
  AND agent IN (${LAUNCHERS.map(({ id }) => `'${id}'`).join()}) AND gaps = 0 AND parent_id IS NULL
  AND ended_at IS NOT NULL AND coalesce(exit_code, 1) NOT BETWEEN 1 AND 128
  AND (${hasNote('runs', 'nothing-recorded')} OR ${hasTurn('runs', "lane != 'main'")})
  AND NOT ${hasNote('runs', 'budget')})`;

/** The agent's own record of a launch that the budget refused. The launch has no turn by which to match the two. */
export const IS_OF_REFUSED_LAUNCH = `(kind = 'transcript' AND NOT ${hasTurn('runs', "outcome != 'error'")}
  AND EXISTS (SELECT 1 FROM runs AS launch WHERE launch.project = runs.project AND launch.kind = 'launch'
    AND launch.agent = runs.agent AND launch.started_at <= runs.last_active_at
    AND runs.started_at <= coalesce(launch.ended_at, runs.started_at) AND ${hasNote('launch', 'budget')}))`;

export function isEmptyRun(store: Store, runId: string): boolean {
  return store.value(`SELECT 1 FROM runs WHERE id = ? AND (${IS_UNPROMPTED} OR ${IS_OF_REFUSED_LAUNCH})`, runId) === 1;
}
