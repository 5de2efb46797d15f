// What an agent is doing, as far as its stored calls show it.

import { isQuestion } from '#server/agents/tools/call.ts';
import { oneLine, plural } from '#server/model/format.ts';
import { plainReply, replyLines } from '#server/model/plain-reply.ts';
import type { Progress } from '#server/model/progress.ts';
import { formatCall } from '#server/model/tool.ts';
import { budgetRefusalOf, type Turn } from '#server/model/turn.ts';
import type { History, LaneCall } from '#server/store/history.ts';
import type { AgentRecord } from './agent-record.ts';
import type { Verdict } from './state.ts';

const RETRIED_STATUSES = [401, 408, 409, 429];
const RETRIES_WITHIN_MS = { refusal: 2000, other: 60_000 };
/** How far from a reply's end its question is looked for. */
const LAST_LINES = 6;
const AWAITING_MODEL = 'waiting for the model';

/** A call of an older turn that still has no result was abandoned. */
function pendingCalls(calls: LaneCall[], latest: Turn | undefined): LaneCall[] {
  return calls.filter(({ turnId, result }) => turnId === latest?.id && result === null);
}

export function latestTurn({ turns, attempts }: History): Turn | undefined {
  return attempts.at(-1) ?? turns.at(-1);
}

function describePhase(turn: Turn): string {
  const activity = turn.phases.at(-1)?.activity;
  if (activity === undefined) return AWAITING_MODEL;
  return activity === 'text' ? 'writing' : oneLine(activity.replace(/^tool:/, 'calling '));
}

function describeCalls([first, ...others]: LaneCall[]): string | null {
  return first ? formatCall(first) + (others.length > 0 ? ` +${others.length}` : '') : null;
}

/** What a lane is doing, given its latest turn; null when it has finished. */
function describeLane(calls: LaneCall[], latest: Turn | undefined): string | null {
  return latest?.outcome === 'open' ? describePhase(latest) : describeCalls(pendingCalls(calls, latest));
}

interface Subagent {
  name: string;
  doing: string;
  pending: LaneCall[];
}

export function activeSubagents({ subagentTurns, open, calls, events }: History): Subagent[] {
  const turns = [...subagentTurns, ...open.filter(({ lane }) => lane.kind === 'subagent')];
  const promptAt = events.findLast(({ kind }) => kind === 'prompt')?.at ?? 0;
  return [...new Map(turns.map((turn) => [turn.lane.id, turn])).values()].flatMap((turn) => {
    const doing = describeLane(calls, turn);
    // One that was interrupted in a tool call never says so, but the user's next prompt does.
    if (doing === null || (turn.outcome !== 'open' && turn.startedAt < promptAt)) return [];
    return { name: oneLine(turn.lane.label ?? 'subagent'), doing, pending: pendingCalls(calls, turn) };
  });
}

/** Agents retry a refused request at once or not at all, and anything else after a growing pause. */
function mayRetry(turn: Turn, now: number): boolean {
  if (budgetRefusalOf(turn)) return false;
  const { status, startedAt, endedAt } = turn;
  const isRefusal = status !== null && status >= 400 && status < 500 && !RETRIED_STATUSES.includes(status);
  return now - (endedAt ?? startedAt) < RETRIES_WITHIN_MS[isRefusal ? 'refusal' : 'other'];
}

/** A permission prompt never crosses the wire, so here it looks like a tool run. Undefined before the first call. */
export function recordedProgress(history: History, now: number): Progress | undefined {
  const latest = latestTurn(history);
  if (!latest) return undefined;
  const at = latest.endedAt ?? latest.startedAt;
  if (latest.outcome === 'error' || latest.outcome === 'reset')
    return { phase: mayRetry(latest, now) ? 'retrying' : 'failed', at, words: latest.error ?? undefined };
  if (pendingCalls(history.calls, latest).some(isQuestion)) return { phase: 'waiting', at };
  const isOwnWork = describeLane(history.calls, latest) !== null;
  const hasAnswered = !isOwnWork && latest.outcome === 'done';
  if (!isOwnWork && activeSubagents(history).length === 0 && !isCompacting(history))
    return { phase: hasAnswered ? 'finished' : 'interrupted', at, hasAnswered };
  const promptedAt = history.events.findLast(({ kind }) => kind === 'prompt')?.at;
  return { phase: 'working', at, promptedAt, hasAnswered };
}

function isCompacting({ open }: History): boolean {
  return open.some(({ lane }) => lane.kind === 'side' && lane.label === 'compaction');
}

/** `words` is what the agent calls the thing that it waits at, such as `permission prompt` or `dialog open`. */
function describeRequest(history: History, words: string | undefined): string | null {
  const own = pendingCalls(history.calls, latestTurn(history)).filter(({ kind }) => kind !== 'subagent');
  const calls = own.length > 0 ? own : activeSubagents(history).flatMap(({ pending }) => pending);
  const question = calls.find(isQuestion);
  if (question) return `asks: ${/plan/i.test(question.name) ? 'approve the plan' : question.summary || 'a question'}`;
  if (calls.length > 0 && (words?.includes('permission') ?? true)) return `wants: ${describeCalls(calls)}`;
  return words ? `waits: ${oneLine(words)}` : null;
}

function describeWork(history: History, promptedAt = 0): string | null {
  if (isCompacting(history)) return 'compacting';
  const subagents = activeSubagents(history);
  const [only] = subagents;
  const latest = latestTurn(history);
  // A transcript shows no call until its answer has come, so its last one may be of the prompt before.
  if (!only && latest?.endedAt && promptedAt > latest.endedAt) return AWAITING_MODEL;
  if (!only) return describeLane(history.calls, latest);
  if (subagents.length === 1) return `subagent ${only.name}: ${only.doing}`;
  return `${plural(subagents.length, 'subagent')}: ${[...new Set(subagents.map(({ name }) => name))].join(', ')}`;
}

/** The last question of a reply's end, which may be followed by its options, or else how the reply begins. */
function describeReply(reply: string): string | null {
  const lines = replyLines(reply);
  const sentences = lines.slice(-LAST_LINES).flatMap(({ words }) => oneLine(words, 2000).split(/(?<=[.!?]) /));
  const question = sentences.findLast((sentence) => /[?？]$/.test(sentence));
  if (question) return `asks: ${oneLine(question)}`;
  // A heading or a lead-in, such as "Summary" or "I changed:", says nothing without what follows it.
  const isLeadIn = lines[0]?.kind === 'heading' || lines[0]?.words.endsWith(':');
  return lines[0] ? `says: ${oneLine(isLeadIn ? plainReply(reply) : lines[0].words)}` : null;
}

/** Why an agent is in its state. `lastReply` is asked only of one that is done. */
export function describeActivity(
  { history, pane }: Pick<AgentRecord, 'history' | 'pane'>,
  { state, progress }: Verdict,
  lastReply: () => string,
): string | null {
  if (pane?.dialog) return `${pane.dialog.verb}: ${oneLine(pane.dialog.text)}`;
  if (state === 'blocked') return describeRequest(history, progress?.words);
  if (state === 'working') return describeWork(history, progress?.promptedAt);
  if (state === 'done') return history.attempts.length === 0 ? describeReply(lastReply()) : null;
  return progress?.phase === 'interrupted' ? 'interrupted' : null;
}
