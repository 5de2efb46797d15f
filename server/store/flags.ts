// A starred run or project is kept from `gc`, and a hidden project is left out of the dashboard's lists.
// An earlier release took each worktree for a project, so a flag may be on one of those.
import type { ProjectFlag } from '#server/model/api/runs.ts';
import { checkoutsOf, PROJECT } from './projects.ts';
import { writeState } from './state.ts';
import type { Store } from './store.ts';

const prefixOf = (flag: ProjectFlag): string => `project-${flag}:`;

/** A subquery, with the column `project`. */
export function flaggedFolders(flag: ProjectFlag): string {
  return `(SELECT substr(key, ${prefixOf(flag).length + 1}) AS project FROM state WHERE key GLOB '${prefixOf(flag)}*')`;
}

/** A subquery. A worktree's star counts for its whole project. */
export const STARRED_PROJECTS = `(SELECT ${PROJECT} FROM ${flaggedFolders('starred')})`;

export function setProjectFlag(store: Store, project: string, flag: ProjectFlag, isSet: boolean): void {
  if (isSet) writeState(store, prefixOf(flag) + project, true);
  else
    store.run(`DELETE FROM state WHERE key IN (SELECT ?2 || path FROM ${checkoutsOf('?1')})`, project, prefixOf(flag));
}

/** A subquery for the runs that an SQL list gives, and those that went on with, or began, one of their sessions. */
function withSameSessions(runIds: string): string {
  return `(SELECT * FROM ${runIds} UNION SELECT other.run_id FROM run_totals own
    JOIN run_totals other USING (session_id) JOIN runs ON runs.id = other.run_id
    WHERE own.run_id IN ${runIds} AND own.session_id != '' AND runs.kind NOT IN ('replay', 'fork'))`;
}

/** The ids of the starred runs, as a subquery. A resumed session spans runs, and its star counts for them all. */
export const STARRED = withSameSessions("(SELECT substr(key, 6) FROM state WHERE key GLOB 'star:*')");

export function isStarred(store: Store, runId: string): boolean {
  return store.value(`SELECT ? IN ${STARRED}`, runId) === 1;
}

export function isProjectStarred(store: Store, project: string): boolean {
  return store.value(`SELECT ? IN ${STARRED_PROJECTS}`, project) === 1;
}

/** With the runs of starred projects. */
export function starredRuns(store: Store): Set<string> {
  return new Set(
    store.column<string>(`SELECT id FROM runs WHERE id IN ${STARRED} OR ${PROJECT} IN ${STARRED_PROJECTS}`),
  );
}

export function setStar(store: Store, runId: string, starred: boolean): void {
  if (starred) writeState(store, `star:${runId}`, true);
  else
    store.run(
      `DELETE FROM state WHERE key GLOB 'star:*' AND substr(key, 6) IN ${withSameSessions('(SELECT ?1)')}`,
      runId,
    );
}
