import { type ProjectScope, projectIn, startOf } from '#server/ledger/scope.ts';
import { type Spend, spendOf } from '#server/model/cost.ts';
import type { Run } from '#server/model/run.ts';
import { isEmptyRun } from '#server/store/empty-runs.ts';
import { newestRuns } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';

export interface RunSummary
  extends Spend,
    Pick<
      Run,
      | 'id'
      | 'kind'
      | 'agent'
      | 'project'
      | 'branch'
      | 'title'
      | 'sessionId'
      | 'startedAt'
      | 'endedAt'
      | 'exitCode'
      | 'gaps'
    > {
  /** The same as `id`, by the name that it has in every other document. */
  runId: string;
  turns: number;
  /** The run that it replays, was forked from, or took a task over from. */
  parent: string | null;
}

export interface ListOptions extends ProjectScope {
  /** Only the runs that were active from this date or age on, such as `2026-03` or `7d`. */
  since?: string;
  /** Only this many of the newest runs are given. */
  limit?: number;
  offset?: number;
}

const PAGE = 40;

export function summarize(run: Run): RunSummary {
  const { id, kind, agent, project, branch, title, sessionId, startedAt, endedAt, exitCode, gaps, totals } = run;
  const parent = run.parent?.runId ?? null;
  return {
    runId: id,
    id,
    kind,
    agent,
    project,
    branch,
    title,
    sessionId,
    startedAt,
    endedAt,
    exitCode,
    gaps,
    turns: totals.turns,
    ...spendOf(totals),
    parent,
  };
}

/** Newest first. */
export function listRuns(store: Store, { limit, offset, since, ...scope }: ListOptions): { runs: RunSummary[] } {
  return { runs: newestRuns(store, projectIn(store, scope), limit, offset, startOf(since)).map(summarize) };
}

/** `listRuns` for a person to read: without a launch that got no prompt, or the second record of a refused one. */
export function listRunsWithWork(store: Store, options: ListOptions): { runs: RunSummary[] } {
  const { limit = Infinity } = options;
  const runs: RunSummary[] = [];
  for (let offset = 0; runs.length < limit; offset += PAGE) {
    const page = listRuns(store, { ...options, limit: PAGE, offset }).runs;
    runs.push(...page.filter(({ id }) => !isEmptyRun(store, id)));
    if (page.length < PAGE) break;
  }
  return { runs: runs.slice(0, limit) };
}
