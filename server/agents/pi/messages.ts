// Reads one of Pi's messages, whether a session's file holds it or a tool's result does.
import type { Block, ImageBlock, Message, TextBlock } from '#server/model/conversation.ts';
import { promptTokens, type Usage } from '#server/model/cost.ts';
import { asArray, asObject, asString, isObject, type JsonObject } from '#server/model/json.ts';
import { count, type Metering, UNMETERED } from '#server/wire/metering.ts';
import { boundedBlock } from '../transcript/bounded.ts';
import { type FoundTurn, markOf } from '../transcript/format.ts';

const COUNTS = ['input', 'output', 'cacheRead', 'cacheWrite'];
const STOP_REASONS = new Map([
  ['stop', 'end_turn'],
  ['toolUse', 'tool_use'],
  ['length', 'max_tokens'],
]);

function partsIn(content: unknown): JsonObject[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : asArray(content).map(asObject);
}

function shownPart({ type, text, data, mimeType }: JsonObject): (TextBlock | ImageBlock)[] {
  if (type === 'image') return [{ type, url: `data:${asString(mimeType)};base64,${asString(data)}` }];
  return type === 'text' ? [{ type, text: asString(text) ?? '' }] : [];
}

function replyPart(part: JsonObject): Block[] {
  if (part.type === 'thinking') return [{ type: 'thinking', text: asString(part.thinking) ?? '' }];
  if (part.type !== 'toolCall') return shownPart(part);
  return [
    { type: 'tool-call', id: asString(part.id) ?? '', name: asString(part.name) ?? '', input: part.arguments ?? {} },
  ];
}

/** A prompt or a tool's result. */
export function inputOf({ role, content, toolCallId, isError }: JsonObject): Message | undefined {
  const shown = partsIn(content).flatMap(shownPart);
  if (role === 'user') return { role, blocks: shown };
  if (role !== 'toolResult') return undefined;
  const callId = asString(toolCallId) ?? '';
  return { role: 'user', blocks: [{ type: 'tool-result', callId, content: shown, isError: isError === true }] };
}

/** A call that failed has a usage of zeros, which is none. */
export function meteringOf(raw: unknown): Metering {
  const counts = asObject(raw);
  const cacheWrite1h = Math.min(count(counts.cacheWrite1h), count(counts.cacheWrite));
  const usage: Usage = {
    input: count(counts.input),
    output: count(counts.output),
    reasoning: count(counts.reasoning),
    cacheRead: count(counts.cacheRead),
    cacheWrite5m: count(counts.cacheWrite) - cacheWrite1h,
    cacheWrite1h,
  };
  const contextTokens = promptTokens(usage);
  return contextTokens + usage.output === 0 ? UNMETERED : { usage, billing: null, contextTokens };
}

type Answer = Omit<FoundTurn, 'kind' | 'sessionId' | 'cwd' | 'lane' | 'at' | 'endedAt' | 'input'>;

/** Its mark has no entry's id, which a copy in a tool's result lacks. */
export function answerOf(message: JsonObject): Answer {
  const metering = meteringOf(message.usage);
  const reason = asString(message.stopReason) ?? null;
  const responseId = asString(message.responseId) ?? null;
  const error = reason === 'error' ? (asString(message.errorMessage) ?? null) : null;
  const hasEnded = reason !== 'error' && reason !== 'aborted';
  return {
    ...metering,
    marks: [markOf('pi', message.timestamp, responseId, metering.contextTokens, metering.usage?.output)],
    model: asString(message.responseModel) ?? asString(message.model) ?? null,
    responseId,
    outcome: hasEnded ? 'done' : reason,
    stopReason: hasEnded ? (STOP_REASONS.get(reason ?? '') ?? reason) : null,
    status: Number(/^[45]\d\d\b/.exec(error ?? '')?.[0]) || null,
    error,
    reply: partsIn(message.content).flatMap(replyPart).map(boundedBlock),
  };
}

/** The runs of subagents that a tool's result tells of, as Pi's own example of such a tool writes them. */
export function subagentsIn({ details }: JsonObject): { name: string | null; messages: JsonObject[] }[] {
  return asArray(asObject(details).results)
    .filter(isObject)
    .filter(({ agent }) => typeof agent === 'string')
    .map(({ agent, messages }) => ({ name: String(agent), messages: asArray(messages).map(asObject) }));
}

/** Whether a message or an entry has counts in the known form, or needs none. */
export function hasKnownUsage(holder: JsonObject): boolean {
  const { role, usage } = holder;
  const isKnown =
    usage === undefined ? role !== 'assistant' : COUNTS.every((name) => typeof asObject(usage)[name] === 'number');
  return isKnown && subagentsIn(holder).every(({ messages }) => messages.every(hasKnownUsage));
}
