// What the agents did while the user was away.

import { basename } from 'node:path';
import { type ProjectScope, projectIn, startOf } from '#server/ledger/scope.ts';
import { sumSpends } from '#server/model/cost.ts';
import type { UserPrompt } from '#server/model/prompt.ts';
import type { Recap, RecapRun } from '#server/model/recap.ts';
import type { Run } from '#server/model/run.ts';
import type { AgentStatus } from '#server/model/status.ts';
import { DAY_MS } from '#server/model/time.ts';
import { promptsOf } from '#server/prompts/prompts.ts';
import { fleet } from '#server/signals/fleet.ts';
import { promptsRunId } from '#server/store/panes.ts';
import { promptEvents } from '#server/store/prompt-events.ts';
import { putReadMark, putUnreadSince, readMarkOf, runsActiveSince, unreadSince } from '#server/store/read-marks.ts';
import type { Store } from '#server/store/store.ts';

export interface RecapOptions extends ProjectScope {
  /** A date or an age, as `usage` takes. Prompts that were marked read are then included. */
  since?: string;
  /** Marks all that the recap holds as read. */
  markRead?: boolean;
}

const MOST_UNREAD_PER_RUN = 10;

/** Which of a run's prompts to tell of: the newest `last`, after `skipped` that are left out. */
interface Selection {
  run: Run;
  status: AgentStatus | undefined;
  last: number;
  skipped: number;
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

function describeRun(store: Store, { run, status, last, skipped }: Selection, since: number): RecapRun {
  const newest = promptsOf(store, run, { last });
  const prompts = newest.filter(({ endedAt }) => (endedAt ?? since) >= since);
  const signals = (status?.signals ?? []).filter(({ kind, severity }) => severity !== 'info' && kind !== 'unverified');
  const isInTrouble = status?.state === 'blocked' || signals[0]?.severity === 'severe';
  return {
    runId: run.id,
    name: status?.name ?? run.title ?? basename(run.cwd),
    agent: run.agent,
    project: run.project,
    branch: run.branch,
    live: status ? { state: status.state, stateSince: status.stateSince, activity: status.activity } : null,
    warnings: signals.map(({ reason }) => reason),
    needsLook: isInTrouble || prompts.some(({ unverified }) => unverified) || prompts.at(-1)?.outcome === 'error',
    earlierPrompts: prompts.length < newest.length ? 0 : skipped,
    prompts,
  };
}

/** An ended run that was never marked read counts for a day, so that a first recap is not the user's whole history. */
function oldestUnread(store: Store, now: number): number {
  return unreadSince(store) ?? now - DAY_MS;
}

/** As much of a recap as says what was read. */
interface ReadPrompts {
  at: number;
  runs: { runId: string; prompts: Pick<UserPrompt, 'n' | 'outcome'>[] }[];
}

/** A prompt that is still running stays unread, since its answer is yet to come. */
export function markRead(store: Store, { at, runs }: ReadPrompts): void {
  store.transaction(() => {
    // From the first mark on, nothing drops out of the recap unread.
    putUnreadSince(store, oldestUnread(store, at));
    for (const { runId, prompts } of runs) {
      const newest = prompts.at(-1);
      if (!newest) continue;
      const prompt = newest.outcome === 'running' ? newest.n - 1 : newest.n;
      putReadMark(store, runId, { at, prompt: Math.max(prompt, readMarkOf(store, runId)?.prompt ?? 0) });
    }
  });
}

/** How far back a recap looks, other than for live agents. */
export function recapSince(store: Store, options: Pick<RecapOptions, 'since'>, now = Date.now()): number {
  return startOf(options.since, now) ?? oldestUnread(store, now);
}

export function recap(store: Store, options: RecapOptions, now = Date.now()): Recap {
  const asked = startOf(options.since, now);
  const since = recapSince(store, options, now);
  const statuses = new Map(
    fleet(store, { now }).flatMap((status) => {
      const runId = promptsRunId(status);
      return runId ? [[runId, status]] : [];
    }),
  );
  const selections = runsActiveSince(store, since, asked === undefined ? [...statuses.keys()] : [])
    .map((run): Selection => {
      const count = asked === undefined ? countUnread(store, run) : countSince(store, run, asked);
      const last = asked === undefined ? Math.min(count, MOST_UNREAD_PER_RUN) : count;
      return { run, status: statuses.get(run.id), last, skipped: count - last };
    })
    .filter(({ last }) => last > 0);

  const project = projectIn(store, options);
  const wanted = selections.filter(({ run }) => project === undefined || run.project === project);
  const runs = wanted
    // A live agent's prompts stay unread however old they are.
    .map((selection) => describeRun(store, selection, asked ?? (selection.status ? 0 : since)))
    .filter(({ prompts }) => prompts.length > 0)
    .sort((a, b) => Number(b.needsLook) - Number(a.needsLook));
  const otherRuns = selections.length - wanted.length;

  if (options.markRead) {
    markRead(store, { at: now, runs });
    // Nothing older is unread now, so the next recap need not look there.
    if (asked === undefined && otherRuns === 0) putUnreadSince(store, now);
  }
  return { at: now, ...sumSpends(runs.flatMap(({ prompts }) => prompts)), runs, otherRuns };
}
