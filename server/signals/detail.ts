import { cacheHit, type Spend, spendOf } from '#server/model/cost.ts';
import type { UserPrompt } from '#server/model/prompt.ts';
import type { AgentStatus } from '#server/model/status.ts';
import { promptsOf } from '#server/prompts/prompts.ts';
import type { LaneCall } from '#server/store/history.ts';
import type { Store } from '#server/store/store.ts';
import { activeSubagents } from './activity.ts';
import { recordOfPane, recordOfRun } from './agent-record.ts';
import { activeSnoozes, type Snooze } from './snooze.ts';

const PROMPTS = 5;

/** What a closer look at one agent adds to its status. */
export interface AgentDetail {
  /** Of its latest turn. */
  cacheHit: number | null;
  /** Its login is a plan, so its cost is what the API would have charged. */
  isSubscription: boolean;
  /** Of a run that resumed a session, its own part of the status's spend, which is the whole session's. */
  spendSinceResume: Spend | null;
  subagents: { name: string; doing: string }[];
  /** The last few, newest first. */
  prompts: UserPrompt[];
  /** Newest first. */
  calls: LaneCall[];
  snoozes: Snooze[];
}

export function detailOf(store: Store, { pane, runId, state, link, turns }: AgentStatus, now: number): AgentDetail {
  const { run, history } = pane ? recordOfPane(store, pane) : recordOfRun(store, String(runId), true);
  const usage = history.turns.at(-1)?.usage;
  return {
    cacheHit: usage ? cacheHit(usage) : null,
    isSubscription: run?.login === 'subscription',
    spendSinceResume: run && link === 'recorded' && turns > run.totals.turns ? spendOf(run.totals) : null,
    subagents: state === 'working' || state === 'blocked' ? activeSubagents(history) : [],
    prompts: run ? promptsOf(store, run, { last: PROMPTS }).reverse() : [],
    calls: history.calls.toReversed(),
    snoozes: activeSnoozes(store, now).filter((snooze) => snooze.runId === runId),
  };
}
