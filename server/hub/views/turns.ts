import { lastPrompt } from '#server/agents/tools/last-prompt.ts';
import { stepsByCall } from '#server/agents/tools/steps.ts';
import { compactionTimes } from '#server/insights/cache.ts';
import { isCompaction, missedTokens } from '#server/insights/cache-miss.ts';
import type { PromptPart } from '#server/model/api/prompts.ts';
import type { Page, TurnRow } from '#server/model/api/runs.ts';
import type { HistoryMessage, RawMessage, TurnDetail } from '#server/model/api/turns.ts';
import type { Exchange, Message, Prompt, ToolResultBlock } from '#server/model/conversation.ts';
import type { Turn } from '#server/model/turn.ts';
import { isLive } from '#server/prompts/prompts.ts';
import { readExchange, readRequest, readResponseOf } from '#server/store/content.ts';
import { interceptSeq } from '#server/store/events.ts';
import { promptEvents } from '#server/store/prompt-events.ts';
import { getRun } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { callsInvolving, callsOfTurns } from '#server/store/tool-calls.ts';
import { getTurn, previousInLane, recentTurns, turnsAfter } from '#server/store/turns.ts';
import { BILLING_NOTE } from '#server/wire/messages/dialect.ts';

function cacheEventOf(before: Turn | null, turn: Turn, compactions: number[]): TurnRow['upset'] {
  if (!before || before.sessionId !== turn.sessionId) return null;
  if (isCompaction(before, turn, turn.lane.kind === 'main' ? compactions : [])) return 'compacted';
  return missedTokens(before, turn) > 0 ? 'cache miss' : null;
}

/** Oldest first. `after` is a turn's seq. */
export function turnPage(store: Store, runId: string, after: number, limit: number): Page<TurnRow> {
  const rows = new Map<number, TurnRow>();
  const compactions = compactionTimes(store, runId);
  const billedByLane = new Map<string | null, Turn>();
  for (const turn of turnsAfter(store, runId, after, limit)) {
    const isBilled = turn.lane.kind !== 'side' && turn.usage !== null;
    const before = isBilled ? (billedByLane.get(turn.lane.id) ?? previousInLane(store, turn)) : null;
    rows.set(turn.id, {
      ...turn,
      prompt: null,
      promptNumber: null,
      upset: cacheEventOf(before, turn, compactions),
      calls: [],
    });
    if (isBilled) billedByLane.set(turn.lane.id, turn);
  }
  const turnIds = [...rows.keys()];
  for (const { turnId, name, kind, summary, result } of callsOfTurns(store, runId, after, turnIds)) {
    rows.get(turnId)?.calls.push({ name, kind, summary, failed: result?.status === 'failed' });
  }
  const items = [...rows.values()];
  for (const { turnId, n, text } of promptEvents(store, runId, { afterSeq: after, upToSeq: items.at(-1)?.seq })) {
    const row = rows.get(turnId ?? -1);
    if (row) Object.assign(row, { prompt: text, promptNumber: n });
  }
  return { items, next: items[limit - 1]?.seq.toString() ?? null };
}

function exchangeOf(store: Store, turnId: number): Exchange | undefined {
  const turn = getTurn(store, turnId);
  return turn && readExchange(store, turn);
}

function isAwaited(store: Store, { id, runId, lane }: Turn): boolean {
  const run = getRun(store, runId);
  if (!run || !isLive(run)) return false;
  return lane.kind !== 'main' || recentTurns(store, runId, 'main', 1)[0]?.id === id;
}

export function turnDetail(store: Store, turn: Turn): TurnDetail {
  const exchange = readExchange(store, turn) ?? null;
  const calls = callsInvolving(store, turn.runId, turn.id);
  // A call's result travels in a later request.
  const otherIds = new Set(
    calls.flatMap(({ turnId, result }) => (turnId === turn.id ? (result?.turnId ?? []) : turnId)),
  );
  const blocks = [exchange, ...Array.from(otherIds, (id) => exchangeOf(store, id))].flatMap((each) =>
    each ? [...each.input.flatMap((message) => message.blocks), ...each.reply] : [],
  );
  const own = calls.filter(({ turnId }) => turnId === turn.id).map(({ callId }) => callId);
  return {
    turn,
    previous: previousInLane(store, turn),
    exchange,
    typed: exchange && lastPrompt(exchange.input),
    calls,
    results: blocks.filter((block) => block.type === 'tool-result').filter(({ callId }) => own.includes(callId)),
    steps: stepsByCall(
      blocks,
      calls.map(({ callId }) => callId),
    ),
    isAwaited: isAwaited(store, turn),
    originalSeq: interceptSeq(store, turn.runId, turn.id) ?? null,
  };
}

/** Leaves out the text of the results that `steps` has too, which would double a large output. */
export function withOutputsOnce(detail: TurnDetail): TurnDetail {
  const { exchange, results, steps } = detail;
  const bare = (result: ToolResultBlock): ToolResultBlock =>
    Object.hasOwn(steps, result.callId)
      ? { ...result, content: result.content.filter(({ type }) => type !== 'text') }
      : result;
  const input = (exchange?.input ?? []).map(({ role, blocks }) => ({
    role,
    blocks: blocks.map((block) => (block.type === 'tool-result' ? bare(block) : block)),
  }));
  return { ...detail, exchange: exchange && { ...exchange, input }, results: results.map(bare) };
}

/** `page` is some of `messages`. */
export function withSteps(page: Page<Message>, messages: readonly Message[]): Page<HistoryMessage> {
  const all = messages.flatMap(({ blocks }) => blocks);
  const items = page.items.map((message) => {
    const ids = message.blocks.flatMap((block) =>
      block.type === 'tool-call' ? block.id : block.type === 'tool-result' ? block.callId : [],
    );
    return { ...message, steps: stepsByCall(all, ids) };
  });
  return { ...page, items };
}

export function rawRequest(store: Store, turn: Turn): RawMessage | null {
  const request = readRequest(store, turn);
  if (!request) return null;
  return { line: `${request.method} ${request.path}`, headers: request.headers, body: request.body.toString() };
}

export function rawResponse(store: Store, turn: Turn): RawMessage | null {
  const response = readResponseOf(store, turn);
  return response
    ? { line: `HTTP ${response.status}`, headers: response.headers, body: response.body.toString() }
    : null;
}

/** Laid out so that two versions can be compared line by line. */
export function promptText({ system, tools }: Prompt, part: PromptPart): string {
  if (part === 'system') return system.flatMap(({ text }) => (text.startsWith(BILLING_NOTE) ? [] : text)).join('\n\n');
  return tools
    .map(({ namespace, name, deferred, description, schema }) => {
      const heading = `## ${namespace ? `${namespace}.` : ''}${name}${deferred ? ' (deferred)' : ''}`;
      return [heading, description, schema && JSON.stringify(schema, null, 2)].filter(Boolean).join('\n');
    })
    .join('\n\n');
}
