// Gathers what `state.ts` weighs, from the store and from the agents' own files.
import { ownReport } from '#server/agents/own-report.ts';
import { agentById } from '#server/agents/registry.ts';
import { textOf } from '#server/model/conversation.ts';
import type { Progress } from '#server/model/progress.ts';
import type { Run } from '#server/model/run.ts';
import { readReply } from '#server/store/content.ts';
import { isRejectedAfter } from '#server/store/events.ts';
import type { History } from '#server/store/history.ts';
import { readMarkOf } from '#server/store/read-marks.ts';
import type { Store } from '#server/store/store.ts';
import { latestTurn, recordedProgress } from './activity.ts';
import type { AgentRecord } from './agent-record.ts';
import type { Witnesses } from './state.ts';

const replies = new WeakMap<History, string>();

/** What a live agent says of itself now. Some call it an error when the user rejects a held request. */
function reportOf(store: Store, { pane, run, sessionId, history }: AgentRecord, now: number): Progress | undefined {
  const session = { sessionId, pid: pane?.pid ?? run?.pid ?? null, isInPane: pane !== null, now };
  const report = ownReport(pane?.agent ?? run?.agent ?? '', run, session);
  const isRejected =
    report?.phase === 'failed' && run && isRejectedAfter(store, run.id, latestTurn(history)?.seq ?? -1);
  return isRejected ? { phase: 'interrupted', at: report.at } : report;
}

/** A program that calls a model for its own ends is not waiting for anyone when a call is over. */
function hasReader({ kind, agent }: Run): boolean {
  return kind !== 'replay' && agentById(agent)?.program !== null;
}

export function witnessesOf(store: Store, agent: AgentRecord, now: number): Witnesses {
  const { pane, run, history } = agent;
  // How a resumed session ended the last time is no news.
  const launchedAt = run?.kind === 'launch' ? run.startedAt : 0;
  const [recorded, reported] = [recordedProgress(history, now), reportOf(store, agent, now)].map((progress) =>
    progress && progress.at >= launchedAt ? progress : undefined,
  );
  const readAt = run && !pane && !hasReader(run) ? now : ((run && readMarkOf(store, run.id)?.at) ?? 0);
  return { pane, recorded, reported, readAt, startedAt: run?.startedAt ?? now };
}

/** The words of the agent's last answer. */
export function lastReplyOf(store: Store, history: History): string {
  const last = history.turns.at(-1);
  const reply = replies.get(history) ?? (last ? textOf(readReply(store, last)) : '');
  replies.set(history, reply);
  return reply;
}
