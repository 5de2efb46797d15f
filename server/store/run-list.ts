// The dashboard's lists of projects and runs.

import type { ProjectFlag, ProjectRow } from '#server/model/api/runs.ts';
import type { Run } from '#server/model/run.ts';
import { flaggedFolders, STARRED, STARRED_PROJECTS } from './flags.ts';
import { checkoutsOf, PROJECT } from './projects.ts';
import { IS_LIVE, selectRuns } from './runs.ts';
import type { Store } from './store.ts';

export interface RunFilter {
  project?: string;
  agent?: string;
  /** `recent` is live, or active in the last 24 hours. */
  show: keyof typeof SHOWN;
  /** `skip` leaves out the runs of hidden projects, unless they are live. */
  hidden: 'show' | 'skip';
  /** The `next` of the page before. */
  after?: string;
  limit: number;
}

const IS_HIDDEN = `(project IN ${flaggedFolders('hidden')} OR ${PROJECT} IN ${flaggedFolders('hidden')})`;
const IS_UNHIDDEN = `(${IS_LIVE} OR NOT ${IS_HIDDEN})`;
const SHOWN = {
  all: 'TRUE',
  recent: `(${IS_LIVE} OR last_active_at >= unixepoch() * 1000 - 86400000)`,
  live: IS_LIVE,
  starred: `(id IN ${STARRED} OR ${PROJECT} IN ${STARRED_PROJECTS})`,
};

/** Most recently active first. */
export function projectRows(store: Store): ProjectRow[] {
  const rows = store.all<Omit<ProjectRow, ProjectFlag> & Record<ProjectFlag, number>>(
    `SELECT ${PROJECT} AS project, count(*) AS runs, sum(${IS_LIVE}) AS live, max(last_active_at) AS lastActiveAt,
       ${PROJECT} IN ${STARRED_PROJECTS} AS starred, min(${IS_HIDDEN}) AS hidden
     FROM runs GROUP BY 1 ORDER BY lastActiveAt DESC, 1`,
  );
  return rows.map((row) => ({ ...row, starred: row.starred === 1, hidden: row.hidden === 1 }));
}

function matching({ show, hidden }: RunFilter): string {
  return `(:project IS NULL OR project IN ${checkoutsOf(':project')}) AND (:agent IS NULL OR agent = :agent)
    AND ${SHOWN[show]} AND ${hidden === 'skip' ? IS_UNHIDDEN : 'TRUE'}`;
}

/** A page of the runs that match and have no parent that does, newest first. */
export function matchingRoots(store: Store, filter: RunFilter): Run[] {
  const { project = null, agent = null, after, limit } = filter;
  const [before = Number.MAX_SAFE_INTEGER, beforeId = ''] = after?.split('.') ?? [];
  const clause = `WHERE (started_at, id) < (:before, :beforeId) AND ${matching(filter)}
      AND NOT EXISTS (SELECT 1 FROM runs parents WHERE parents.id = runs.parent_id AND ${matching(filter)})
    ORDER BY started_at DESC, id DESC LIMIT :limit`;
  return selectRuns(store, clause, { project, agent, before: Number(before), beforeId, limit });
}

export function matchingChildren(store: Store, filter: RunFilter, id: string): Run[] {
  const { project = null, agent = null } = filter;
  return selectRuns(store, `WHERE parent_id = :id AND ${matching(filter)} ORDER BY started_at`, { project, agent, id });
}

/** At least as many as stand above a run in the list. A fork stands under its parent. Zero if the run does not match. */
export function placeInList(store: Store, filter: RunFilter, id: string): number {
  const { project = null, agent = null } = filter;
  const sql = `WITH RECURSIVE line (run, parent, at) AS (
      SELECT id, parent_id, started_at FROM runs WHERE id = :id AND ${matching(filter)}
      UNION SELECT id, parent_id, started_at FROM runs JOIN line ON id = parent)
    SELECT count(*) FROM runs WHERE started_at >= (SELECT min(at) FROM line) AND ${matching(filter)}`;
  return Number(store.value(sql, { project, agent, id }));
}

export function shownRuns(store: Store, show: RunFilter['show']): Set<string> {
  return new Set(store.column<string>(`SELECT id FROM runs WHERE ${SHOWN[show]}`));
}
