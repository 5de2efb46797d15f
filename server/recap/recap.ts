// What the agents did while the user was away.

import { setImmediate } from 'node:timers/promises';
import { type ProjectScope, projectIn, startOf } from '#server/ledger/scope.ts';
import { sumSpends } from '#server/model/cost.ts';
import type { Recap, RecapRun } from '#server/model/recap.ts';
import type { Run } from '#server/model/run.ts';
import type { AgentStatus } from '#server/model/status.ts';
import { promptsOf } from '#server/prompts/prompts.ts';
import { fleet } from '#server/signals/fleet.ts';
import { nameOfRun } from '#server/signals/names.ts';
import { promptsRunId } from '#server/store/panes.ts';
import { promptEvents } from '#server/store/prompt-events.ts';
import { readMarkOf, runsActiveSince } from '#server/store/read-marks.ts';
import type { Store } from '#server/store/store.ts';
import { markIfAsked, oldestUnread, type RecapOptions } from './unread.ts';

const MOST_UNREAD_PER_RUN = 10;

/** Which of a run's prompts to tell of: the newest `last`, after `skipped` that are left out. */
interface Selection {
  run: Run;
  status: AgentStatus | undefined;
  last: number;
  skipped: number;
  /** A prompt that ended before this is left out too. */
  since: number;
}

interface Selections {
  wanted: Selection[];
  /** How many more there are in other projects. */
  otherRuns: number;
}

/** The prompts that began after `since`, and the one that may have been under way then. */
function countSince(store: Store, run: Run, since: number): number {
  const events = promptEvents(store, run.id);
  return (
    events.length -
    Math.max(
      0,
      events.findLastIndex(({ at }) => at < since),
    )
  );
}

function countUnread(store: Store, run: Run): number {
  const newest = promptEvents(store, run.id, { last: 1 })[0]?.n ?? 0;
  return newest - (readMarkOf(store, run.id)?.prompt ?? 0);
}

function describeRun(store: Store, { run, status, last, skipped, since }: Selection): RecapRun {
  const newest = promptsOf(store, run, { last });
  const prompts = newest.filter(({ endedAt }) => (endedAt ?? since) >= since);
  const signals = (status?.signals ?? []).filter(({ kind, severity }) => severity !== 'info' && kind !== 'unverified');
  const isInTrouble = status?.state === 'blocked' || signals[0]?.severity === 'severe';
  const forkOf = run.kind === 'fork' ? (run.parent?.runId ?? null) : null;
  return {
    runId: run.id,
    name: status?.name ?? nameOfRun(run),
    agent: run.agent,
    project: run.project,
    branch: forkOf ? null : run.branch,
    forkOf,
    live: status ? { state: status.state, stateSince: status.stateSince, activity: status.activity } : null,
    warnings: signals.map(({ reason }) => reason),
    needsLook:
      isInTrouble ||
      prompts.some(({ unverified, isUndone }) => unverified && !isUndone) ||
      prompts.at(-1)?.outcome === 'error',
    earlierPrompts: prompts.length < newest.length ? 0 : skipped,
    prompts,
  };
}

/** Without `asked`, a start that the user gave, it is the runs that have unread prompts. */
function chooseRuns(store: Store, project: string | undefined, asked: number | undefined, now: number): Selections {
  const since = asked ?? oldestUnread(store, now);
  const statuses = new Map(
    fleet(store, { now }).flatMap((status) => {
      const runId = promptsRunId(status);
      return runId ? [[runId, status]] : [];
    }),
  );
  const all = runsActiveSince(store, since, asked === undefined ? [...statuses.keys()] : [])
    .map((run): Selection => {
      const status = statuses.get(run.id);
      const count = asked === undefined ? countUnread(store, run) : countSince(store, run, asked);
      const last = asked === undefined ? Math.min(count, MOST_UNREAD_PER_RUN) : count;
      // A live agent's prompts stay unread however old they are.
      return { run, status, last, skipped: count - last, since: asked ?? (status ? 0 : since) };
    })
    .filter(({ last }) => last > 0);
  const wanted = all.filter(({ run }) => project === undefined || run.project === project);
  return { wanted, otherRuns: all.length - wanted.length };
}

function recapOf(described: RecapRun[], otherRuns: number, at: number): Recap {
  const runs = described
    .filter(({ prompts }) => prompts.length > 0)
    .sort((a, b) => Number(b.needsLook) - Number(a.needsLook));
  return { at, ...sumSpends(runs.flatMap(({ prompts }) => prompts)), runs, otherRuns };
}

export function recap(store: Store, options: RecapOptions, now = Date.now()): Recap {
  const { wanted, otherRuns } = chooseRuns(store, projectIn(store, options), startOf(options.since, now), now);
  const runs = wanted.map((selection) => describeRun(store, selection));
  return markIfAsked(store, recapOf(runs, otherRuns, now), options);
}

/** The recap of what is unread, for a process that has other work: that gets a turn after each run. */
export async function unreadInSteps(store: Store, scope: ProjectScope, signal: AbortSignal): Promise<Recap> {
  const now = Date.now();
  const { wanted, otherRuns } = chooseRuns(store, projectIn(store, scope), undefined, now);
  const runs: RecapRun[] = [];
  for (const selection of wanted) runs.push(await setImmediate(describeRun(store, selection), { signal }));
  return recapOf(runs, otherRuns, now);
}
