// Gathers what `state.ts` weighs, from the store and from the agents' own files.
import { accountFolders, activeFolder } from '#server/agents/accounts.ts';
import { agentById, firstAnswer } from '#server/agents/registry.ts';
import { textOf } from '#server/model/conversation.ts';
import { codeOf } from '#server/model/error.ts';
import type { Progress } from '#server/model/progress.ts';
import { isRerun, type Run } from '#server/model/run.ts';
import { readReply } from '#server/store/content.ts';
import type { History } from '#server/store/history.ts';
import { readMarkOf } from '#server/store/read-marks.ts';
import type { Store } from '#server/store/store.ts';
import { recordedProgress } from './activity.ts';
import type { AgentRecord } from './agent-record.ts';
import type { Witnesses } from './state.ts';

const replies = new WeakMap<History, string>();

/** By agent. They are listed once for all the agents that are assessed at one moment. */
const accountDirs = new Map<string, { at: number; dirs: string[] }>();

/** The config folders in which an agent's report may be. */
function foldersOf(agent: string, run: Run | undefined, now: number): string[] {
  if (run?.env.HOME) return [activeFolder(agent, run.env).dir];
  const known = accountDirs.get(agent);
  const dirs = known?.at === now ? known.dirs : accountFolders(agent, process.env).map(({ dir }) => dir);
  accountDirs.set(agent, { at: now, dirs });
  return dirs;
}

/** What a live agent says of itself now. */
export function reportOf({ pane, run, sessionId }: AgentRecord, now: number): Progress | undefined {
  const agent = agentById(pane?.agent ?? run?.agent ?? '');
  const pid = pane?.pid ?? run?.pid ?? null;
  // A replay or a fork runs in a copy of the config folder.
  if (!agent?.report || (run && isRerun(run)) || (pid === null && sessionId === null)) return undefined;
  const session = { sessionId, pid, startedAt: run?.startedAt ?? now, isInPane: pane !== null, now };
  try {
    return firstAnswer(foldersOf(agent.id, run, now), (dir) => agent.report?.({ ...session, dir }));
  } catch (error) {
    // The files are not ours, and one that cannot be read is only a witness less.
    if (codeOf(error)) return undefined;
    throw error;
  }
}

/** A program that calls a model for its own ends is not waiting for anyone when a call is over. */
function hasReader({ kind, agent }: Run): boolean {
  return kind !== 'replay' && agentById(agent)?.program !== null;
}

export function witnessesOf(store: Store, agent: AgentRecord, now: number): Witnesses {
  const { pane, run, history } = agent;
  // How a resumed session ended the last time is no news.
  const launchedAt = run?.kind === 'launch' ? run.startedAt : 0;
  const [recorded, reported] = [recordedProgress(history, now), reportOf(agent, now)].map((progress) =>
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
