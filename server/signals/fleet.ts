import { isDeepStrictEqual } from 'node:util';
import { quotaCards } from '#server/ledger/quota.ts';
import { NO_TOTALS, spendOf } from '#server/model/cost.ts';
import type { Pane } from '#server/model/pane.ts';
import type { Run } from '#server/model/run.ts';
import type { AgentStatus, ContextReading } from '#server/model/status.ts';
import type { Turn } from '#server/model/turn.ts';
import type { History } from '#server/store/history.ts';
import { livePanes } from '#server/store/panes.ts';
import type { Store } from '#server/store/store.ts';
import { describeActivity } from './activity.ts';
import { type AgentRecord, liveAgentRecords, recordOfRun } from './agent-record.ts';
import { attentionOf, byAttention } from './attention.ts';
import { spendToday } from './overview.ts';
import type { SharedFacts } from './rule.ts';
import { findSignals } from './rules.ts';
import { currentSettings } from './settings.ts';
import { activeSnoozes, isSnoozed, type Snooze } from './snooze.ts';
import { type Verdict, weighState } from './state.ts';
import { weatherOf } from './weather.ts';
import { lastReplyOf, witnessesOf } from './witnesses.ts';

interface FleetOptions {
  now?: number;
  /** Those of every watched server, unless given. */
  panes?: readonly Pane[];
  /**
   * The fleet of a moment ago. An agent whose own turns and pane are unchanged keeps its status from there, which then
   * lacks any news from the clock, the user's marks, its report or the other agents.
   */
  earlier?: readonly AgentStatus[];
}

/** What each status was worked out from. */
const records = new WeakMap<AgentStatus, AgentRecord>();

function keyOf({ pane, run }: AgentRecord): string {
  return pane ? `${pane.socket} ${pane.terminalId}` : String(run?.id);
}

function editorsAmong(agents: AgentRecord[]): SharedFacts['editors'] {
  const editors: SharedFacts['editors'] = new Map();
  for (const { run, name, history } of agents) {
    // A replay's calls name the files of the run that it repeats.
    if (!run || run.kind === 'replay') continue;
    for (const edit of history.edits) {
      editors.set(edit.path, [...(editors.get(edit.path) ?? []), { ...edit, runId: run.id, name }]);
    }
  }
  return editors;
}

function sharedFactsOf(store: Store, agents: AgentRecord[], now: number): SharedFacts {
  const figures = { today: spendToday(store, now), quotas: quotaCards(store, now), editors: editorsAmong(agents) };
  return { ...currentSettings(store.home), ...figures, now };
}

/** After a compaction, the size is unknown until the next call. */
function contextOf({ samples, turns, isCompacted }: History): ContextReading {
  const last = turns.at(-1);
  const trend = samples.map(({ share }) => share);
  const window = last?.window ?? null;
  if (isCompacted) return { trend: [...trend, null], tokens: null, window };
  return { trend, tokens: last?.contextTokens ?? null, window };
}

/** A run that has only just resumed a session has made no call of its own. */
function lastTurnOf(run: Run, latest: Turn | undefined): number {
  return latest && run.sessionId === null && latest.startedAt < run.startedAt ? latest.startedAt : run.lastActiveAt;
}

function assess(store: Store, agent: AgentRecord, shared: SharedFacts, snoozes: Snooze[]): AgentStatus {
  const { name, pane, run, sessionId, history, unverified, totals = NO_TOTALS } = agent;
  const { now } = shared;
  const verdict: Verdict = agent.isLive
    ? weighState(witnessesOf(store, agent, now))
    : { state: 'done', stateSince: now };
  const { state, stateSince, progress } = verdict;
  const spend = spendOf(totals);
  // A run's budget is its own, whatever the session that it resumed had cost before.
  const ownSpend = run && pane?.link.kind === 'recorded' ? spendOf(run.totals) : spend;
  const standing = { state, progress, unverified, hasPane: pane !== null };
  const facts = run && { ...shared, ...history, ...standing, run, spend: ownSpend };
  const found = facts ? findSignals(facts, agent.isLive) : [];
  const signals = found.filter((signal) => run && !isSnoozed(snoozes, run.id, signal));
  const link = pane?.link.kind ?? (run?.kind === 'transcript' ? 'transcript' : 'recorded');
  const latest = history.attempts.at(-1) ?? history.turns.at(-1);
  return {
    key: keyOf(agent),
    runId: run?.id ?? null,
    sessionId,
    agent: pane?.agent ?? String(run?.agent),
    name,
    model: latest?.model ?? null,
    cwd: pane?.cwd ?? run?.cwd ?? null,
    branch: run?.branch ?? null,
    pane,
    link,
    state,
    stateSince,
    attention: attentionOf({ state, signals, link }),
    activity: describeActivity(agent, verdict, () => (agent.isLive ? lastReplyOf(store, history) : '')),
    signals,
    weather: facts ? weatherOf(facts, found) : 'unknown',
    context: contextOf(history),
    spend,
    turns: totals.turns,
    startedAt: run?.startedAt ?? null,
    lastTurnAt: run && (latest || totals.turns > 0) ? lastTurnOf(run, latest) : null,
  };
}

/** Every live agent, in attention order. A caller that keeps the store open should call `recoverRuns` now and then. */
export function fleet(store: Store, options: FleetOptions = {}): AgentStatus[] {
  const { now = Date.now(), panes = livePanes(store), earlier = [] } = options;
  const known = new Map(earlier.map((status) => [status.key, status]));
  return store.reading(() => {
    const agents = liveAgentRecords(store, panes);
    const shared = sharedFactsOf(store, agents, now);
    const snoozes = activeSnoozes(store, now);

    function statusOf(agent: AgentRecord): AgentStatus {
      const before = known.get(keyOf(agent));
      if (before && isDeepStrictEqual(records.get(before), agent)) return before;
      const status = assess(store, agent, shared, snoozes);
      records.set(status, agent);
      return status;
    }

    return agents.map(statusOf).sort(byAttention);
  });
}

/** How a run stands now, or how it stood when it ended. `agents` is the fleet, for a caller that has it at hand. */
export function statusOfRun(store: Store, run: Run, agents: readonly AgentStatus[] = fleet(store)): AgentStatus {
  return (
    agents.find(({ runId }) => runId === run.id) ??
    assess(store, recordOfRun(store, run.id, false), sharedFactsOf(store, [], run.lastActiveAt), [])
  );
}
