import type { Run } from '#server/model/run.ts';
import { BRANCH, checkoutsOf, PROJECT } from './projects.ts';
import { runIdOfSession } from './sessions.ts';
import type { Parameters } from './sqlite.ts';
import type { Store } from './store.ts';
import { runTotals } from './totals.ts';

type RunRow = Omit<Run, 'parent' | 'pane' | 'args' | 'env' | 'totals'> & {
  parentId: string | null;
  parentSeq: number | null;
  parentModel: string | null;
  pane: string | null;
  args: string;
  env: string;
};

const COLUMNS = `id, kind, agent, ${PROJECT} AS project, project AS checkout, ${BRANCH} AS branch,
  cwd, account, started_at AS startedAt, ended_at AS endedAt,
  last_active_at AS lastActiveAt, exit_code AS exitCode, pid, login, session_id AS sessionId, title, gaps, revision,
  parent_id AS parentId, parent_seq AS parentSeq, parent_model AS parentModel, pane, args, env`;

/** Transcripts and traces are imported. The index `runs_live` serves only queries that spell this as it does. */
const IS_RECORDED = "kind NOT IN ('transcript', 'trace')";
export const IS_LIVE = `(ended_at IS NULL AND ${IS_RECORDED})`;

/** `clause` is SQL from `WHERE` on, over the `runs` table. */
export function selectRuns(store: Store, clause: string, ...parameters: Parameters): Run[] {
  return store
    .all<RunRow>(`SELECT ${COLUMNS} FROM runs ${clause}`, ...parameters)
    .map(({ parentId, parentSeq, parentModel, pane, args, env, ...row }) => ({
      ...row,
      parent: parentId === null ? null : { runId: parentId, seq: parentSeq, model: parentModel },
      pane: pane === null ? null : JSON.parse(pane),
      args: JSON.parse(args),
      env: JSON.parse(env),
      totals: runTotals(store, row.id),
    }));
}

export function getRun(store: Store, runId: string): Run | undefined {
  return selectRuns(store, 'WHERE id = ?', runId)[0];
}

/** After `recoverRuns`, these are the runs being recorded now. Oldest first. */
export function unendedRuns(store: Store): Run[] {
  return selectRuns(store, `WHERE ${IS_LIVE} ORDER BY started_at`);
}

export type LiveRun = Pick<Run, 'id' | 'kind' | 'agent' | 'pid' | 'sessionId' | 'cwd'> & {
  socket: string | null;
  /** When its session last took a turn. */
  lastTurnAt: number | null;
};

/** Oldest first, and without the totals that make `unendedRuns` slow. */
export function liveRuns(store: Store): LiveRun[] {
  return store.all(`SELECT runs.id, kind, agent, pid, cwd, session_id AS sessionId, last_at AS lastTurnAt,
      pane ->> 'socket' AS socket FROM runs LEFT JOIN sessions ON sessions.id = session_id
    WHERE ${IS_LIVE} ORDER BY started_at`);
}

/** Of every project, unless one is given. */
export function newestRuns(store: Store, project: string | undefined, limit = -1, offset = 0, activeSince = 0): Run[] {
  const [inProject, ...values] = project === undefined ? [''] : [`project IN ${checkoutsOf('?1')} AND`, project];
  const clauses = `WHERE ${inProject} +last_active_at >= ? ORDER BY started_at DESC LIMIT ? OFFSET ?`;
  return selectRuns(store, clauses, ...values, activeSince, limit, offset);
}

/** Its forks and replays, oldest first. */
export function childRuns(store: Store, runId: string): Run[] {
  return selectRuns(store, 'WHERE parent_id = ? ORDER BY started_at', runId);
}

export function recordedRunsSince(store: Store, at: number): Pick<Run, 'id' | 'cwd' | 'startedAt' | 'endedAt'>[] {
  const sql = `SELECT id, cwd, started_at AS startedAt, ended_at AS endedAt FROM runs
    WHERE (ended_at IS NULL OR ended_at >= ?) AND ${IS_RECORDED} AND kind != 'pane'`;
  return store.all(sql, at);
}

export function agentAndProject(store: Store, runId: string): Pick<Run, 'agent' | 'project'> | undefined {
  return store.get(`SELECT agent, ${PROJECT} AS project FROM runs WHERE id = ?`, runId);
}

export function newestRunWithGap(store: Store, since: number): Run | undefined {
  return selectRuns(store, 'WHERE started_at > ? AND gaps > 0 ORDER BY started_at DESC LIMIT 1', since)[0];
}

/** Traces are left out: their folders are on another machine. */
export function runsInFolders(store: Store, isWanted: (folders: Pick<Run, 'cwd' | 'checkout'>) => boolean): Run[] {
  const wanted = store
    .all<Pick<Run, 'cwd' | 'checkout'>>('SELECT DISTINCT cwd, project AS checkout FROM runs')
    .filter(isWanted);
  const clause = "WHERE kind != 'trace' AND cwd IN (SELECT value FROM json_each(?))";
  return selectRuns(store, clause, JSON.stringify(wanted.map(({ cwd }) => cwd)));
}

/** Of these runs, or else of all the others. */
export function workingFolders(store: Store, runIds: readonly string[], isOfThese: boolean): string[] {
  const sql = `SELECT DISTINCT cwd FROM runs WHERE id ${isOfThese ? 'IN' : 'NOT IN'} (SELECT value FROM json_each(?))`;
  return store.column(sql, JSON.stringify(runIds));
}

/** Each write to a run gives it a higher revision than any before. */
export function newestRevision(store: Store): number {
  return store.value<number>('SELECT max(revision) FROM runs') ?? 0;
}

export function hasImportedSince(store: Store, revision: number): boolean {
  return store.value("SELECT 1 FROM runs WHERE revision > ? AND kind = 'transcript'", revision) !== undefined;
}

export function recordedRevisions(store: Store): Pick<Run, 'id' | 'revision'>[] {
  return store.all(`SELECT id, revision FROM runs WHERE ${IS_RECORDED} ORDER BY started_at`);
}

export function runRevisions(store: Store): Pick<Run, 'id' | 'revision' | 'startedAt' | 'lastActiveAt'>[] {
  return store.all('SELECT id, revision, started_at AS startedAt, last_active_at AS lastActiveAt FROM runs');
}

export function runOfSession(store: Store, sessionId: string): Run | undefined {
  return getRun(store, runIdOfSession(store, sessionId) ?? '');
}

/** How many secrets each rule replaced. */
export function redactionCounts(store: Store, runId: string): Record<string, number> {
  const rows = store.all<{ rule: string; count: number }>('SELECT rule, count FROM redactions WHERE run_id = ?', runId);
  return Object.fromEntries(rows.map(({ rule, count }) => [rule, count]));
}
