// Divides a run's turns and calls among its prompts.
import { isShellCommand } from '#server/agents/tools/last-prompt.ts';
import type { ToolCall } from '#server/model/tool.ts';
import type { Turn } from '#server/model/turn.ts';
import { readInput } from '#server/store/content.ts';
import { type PromptEvent, promptEvents, promptOfTurn } from '#server/store/prompt-events.ts';
import type { Store } from '#server/store/store.ts';
import { callsAfter } from '#server/store/tool-calls.ts';
import { turnsAfter } from '#server/store/turns.ts';

/** A prompt's part of the timeline. */
export interface PromptSpan extends PromptEvent {
  /** Of every lane, in the order of their seq. */
  turns: Turn[];
  /** Its own conversation, from the request that carried it. */
  mainTurns: Turn[];
  calls: ToolCall[];
  /** Whether it is the run's newest prompt. */
  isLast: boolean;
}

/** With `last` or `afterSeq`, the cost follows the prompts that are given, and not the run. */
export interface PromptFilter {
  /** Only this many of the newest. */
  last?: number;
  /** Only those that arrived after this seq. A prompt's own `seq` leaves that prompt out. */
  afterSeq?: number;
  /** Only those with a lower number than this. */
  before?: number;
  /** Only the one with this number. */
  n?: number;
}

/** An agent may remark on a command that the user ran with `!`. Unless it sets to work, that is not the prompt's answer. */
function ownTurns(store: Store, { turns, calls }: PromptSpan): Turn[] {
  const callers = new Set(calls.map(({ turnId }) => turnId));
  const resumers = new Set(calls.map(({ result }) => result?.status !== 'declined' && result?.turnId));
  const isRemark = (turn: Turn): boolean =>
    !callers.has(turn.id) &&
    !resumers.has(turn.id) &&
    readInput(store, turn).some(({ blocks }) => blocks.some(isShellCommand));
  return turns.filter(({ lane }) => lane.kind === 'main').filter((turn, index) => index === 0 || !isRemark(turn));
}

/** Oldest first. It starts no process, and reads a turn's content only where the agent went on after stopping. */
export function promptSpans(store: Store, runId: string, filter: PromptFilter = {}): PromptSpan[] {
  const { last, afterSeq, before, n } = filter;
  const known = promptEvents(store, runId, { afterSeq, last: before === undefined ? last : undefined });
  const wanted = known
    .filter((event) => event.n === (n ?? event.n) && event.n < (before ?? Infinity))
    .slice(-(last ?? 0));
  // The later prompts say where the wanted ones end.
  const events = known.filter((event) => event.n >= (wanted[0]?.n ?? Infinity));
  const spans = events.map(
    (event): PromptSpan => ({ ...event, turns: [], mainTurns: [], calls: [], isLast: event === events.at(-1) }),
  );
  const [first] = spans;
  if (!first) return [];
  const from = first.n === 1 ? -1 : first.seq;
  const owners = new Map<number, PromptSpan>();
  for (const turn of turnsAfter(store, runId, from, -1)) {
    const owner = promptOfTurn(spans, turn);
    owner?.turns.push(turn);
    if (owner) owners.set(turn.id, owner);
  }
  for (const call of callsAfter(store, runId, from)) owners.get(call.turnId)?.calls.push(call);
  return spans.slice(0, wanted.length).map((span) => ({ ...span, mainTurns: ownTurns(store, span) }));
}
