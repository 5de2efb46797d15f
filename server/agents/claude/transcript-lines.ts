// What single lines of a Claude Code transcript say.
import { type Message, textOf } from '#server/model/conversation.ts';
import { promptTokens } from '#server/model/cost.ts';
import { asArray, asNumber, asObject, asString, type JsonObject } from '#server/model/json.ts';
import { type Lane, MAIN_LANE } from '#server/model/turn.ts';
import { readEntry } from '#server/wire/messages/dialect.ts';
import { readMessagesUsage, tokensOf } from '#server/wire/messages/usage.ts';
import { type Metering, UNMETERED } from '#server/wire/metering.ts';
import { type Found, type FoundTurn, markOf, problemInUsage, type Skimming } from '../transcript/format.ts';

/** The first line of a response, as far as it tells that response from others. */
interface Opening {
  id: string | undefined;
  /** Claude's own name for the request, else the provider's. */
  request: string | undefined;
  isOwnRequest: boolean;
  promptTokens: number;
}

export interface Progress {
  first: Opening;
  /** Its newest line says that it has no stop reason yet. */
  isUnfinished: boolean;
}

/** The subagent under whose name side calls are logged. */
const SIDE_CALLS = 'model-calls';
const COPYING_AGENT = /^a(side_question|compact)/;
const BOOKKEEPING =
  /^(user|system|attachment|summary|progress|tag|last-prompt|queue-operation|cost-state|(agent|api|file-history|worktree)-.+|.*(mode|title))$/;

/** `<synthetic>` answers are Claude Code's own words. */
export function isBookkeeping({ type, message }: JsonObject): boolean {
  return BOOKKEEPING.test(asString(type) ?? '') || asObject(message).model === '<synthetic>';
}

/** Claude fills in zeros where a gateway reported nothing. */
export function meteringOf(raw: unknown): Metering {
  const metering = readMessagesUsage(raw);
  return metering.usage && promptTokens(metering.usage) + metering.usage.output > 0 ? metering : UNMETERED;
}

/** Claude Code often adds kinds of line, which are harmless unless they hold usage. */
export function problemIn({ type, message }: JsonObject): string | undefined {
  const { usage } = asObject(message);
  return (
    problemInUsage(usage) ?? (usage && type !== 'assistant' ? 'It holds usage, but its type is unknown.' : undefined)
  );
}

/** The size is a part of the stored marks, and a fallback must not change it from that of the first lines. */
function promptSizeOf(usage: JsonObject): number {
  if (asArray(usage.iterations).length === 0) return promptTokens(tokensOf(usage));
  const iterations = asArray(usage.iterations).filter((step) => asObject(step).type === 'message');
  return meteringOf({ ...usage, iterations }).contextTokens ?? 0;
}

function responseIdOf({ message }: JsonObject): string | undefined {
  return asString(asObject(message).id) || undefined;
}

export function openingOf(line: JsonObject): Opening {
  return {
    id: responseIdOf(line),
    request: asString(line.requestRef) || asString(line.requestId) || undefined,
    isOwnRequest: Boolean(line.requestRef),
    promptTokens: promptSizeOf(asObject(asObject(line.message).usage)),
  };
}

/**
 * A response takes one line for each block. Ids cannot settle which lines belong together, since a gateway may give
 * none or always the same; and tools start while the response streams, so their results can come between its lines.
 */
export function continues({ first, isUnfinished }: Progress, line: JsonObject, isAfterInput: boolean): boolean {
  const next = openingOf(line);
  const isOtherRequest = first.request !== undefined && next.request !== undefined && next.request !== first.request;
  if (next.id !== first.id || isOtherRequest || line.apiBlockIndex === 0) return false;
  if (first.isOwnRequest) return true;
  const isSamePrompt = next.promptTokens === first.promptTokens;
  // Server-side tools make the prompt grow within one response.
  if (!isAfterInput) return isUnfinished || isSamePrompt || first.promptTokens === 0 || next.promptTokens === 0;
  const isCall = readEntry(line.message)?.blocks[0]?.type === 'tool-call';
  return isSamePrompt && first.id !== undefined && (first.request !== undefined || isCall);
}

export function isFailure({ isApiErrorMessage, subtype }: JsonObject): boolean {
  return isApiErrorMessage === true || subtype === 'api_error';
}

export function isAnswer(line: JsonObject): boolean {
  return line.type === 'assistant' && asObject(line.message).model !== '<synthetic>' && !isFailure(line);
}

const PLACE = ['sessionId', 'isSidechain', 'agentId', 'gitBranch'];

export const skimming: Skimming = {
  // With no bracket before it, the message is the line's own, and not a part of some tool's arguments.
  toolResult: /^\{[^{[]*?"type":"user","message":\{"role":"user","content":\[\{"(tool_use_id"|type":"tool_result")/,
  isAnswer: (line) => isAnswer(line) && problemIn(line) === undefined,
  areApart: (answer, next) =>
    responseIdOf(answer) !== responseIdOf(next) &&
    'timestamp' in next &&
    PLACE.every((name) => answer[name] === next[name]),
};

/** A copy made by a resume or a fork keeps or names the line's uuid, or else the response's ids. */
function lineMarks(line: JsonObject, { id, request, promptTokens }: Opening): string[] {
  const time = asString(line.timestamp);
  const uuid = asString(asObject(line.forkedFrom).messageUuid ?? line.uuid);
  const byIds = markOf('claude', id, (promptTokens > 0 && request) || time, promptTokens, id === undefined && uuid);
  return uuid ? [markOf('claude', uuid, id ?? time, promptTokens), byIds] : [byIds];
}

/** A `/btw` question or a compaction opens with the main lane's answers, of which only the message's id is sure to be kept. */
export function marksOf(
  line: JsonObject,
  opening: Opening,
): Pick<FoundTurn, 'marks' | 'markForCopies' | 'originalMark'> {
  const marks = lineMarks(line, opening);
  if (opening.id === undefined) return { marks };
  const byMessage = markOf('claude message', line.sessionId, opening.id, opening.promptTokens);
  if (COPYING_AGENT.test(asString(line.agentId) ?? ''))
    return { marks: [...marks, byMessage], originalMark: byMessage };
  return { marks, markForCopies: line.isSidechain === true ? undefined : byMessage };
}

/** The session that a copied line was first written in. */
export function copiedFrom(line: JsonObject): string | undefined {
  const source = asString(line.requestSessionId) ?? asString(asObject(line.forkedFrom).sessionId);
  return source === line.sessionId ? undefined : source;
}

export function laneOf(line: JsonObject, agentType: string | undefined): Lane {
  if (line.isSidechain !== true && !line.agentId) return MAIN_LANE;
  return {
    kind: 'subagent',
    id: asString(line.agentId) ?? 'sidechain',
    label: asString(line.attributionAgent) ?? agentType ?? null,
  };
}

/** A call that failed: one that is retried is a `system` line, and the last attempt a made-up answer. */
export function failureOf(line: JsonObject): Pick<FoundTurn, 'outcome' | 'status' | 'error'> {
  const detail = asObject(line.error);
  const text = textOf(readEntry(line.message)?.blocks ?? []);
  const error = text || asString(detail.formatted) || asString(detail.message) || 'The request failed.';
  const status = asNumber(line.apiErrorStatus ?? detail.status) ?? Number(/^API Error: (\d{3})\b/.exec(error)?.[1]);
  return { outcome: 'error', status: status || null, error };
}

/** What the model is told next: a prompt, tool results, or what the user typed while it was working. */
export function inputOf(line: JsonObject): Message | undefined {
  const { type, prompt } = asObject(line.attachment);
  if (type === 'queued_command') return readEntry({ content: prompt });
  if (line.type !== 'user' || line.agentId === SIDE_CALLS) return undefined;
  const message = readEntry(line.message);
  return message && { role: line.isMeta ? 'system' : 'user', blocks: message.blocks };
}

/** How a call outside the conversation ended, such as a compaction. It is logged as an attachment. */
export function sideCallOf({ came, source }: JsonObject): Metering & Pick<FoundTurn, 'lane' | 'stopReason'> {
  const { usage, stop_reason } = asObject(came);
  const label = source === 'compact' ? 'compaction' : (asString(source) ?? null);
  return { ...meteringOf(usage), lane: { kind: 'side', id: null, label }, stopReason: asString(stop_reason) ?? null };
}

/** Those of a request's betas that ask for a larger window. */
export function windowBetasOf(request: JsonObject): string {
  return asArray(asObject(request.params).betas)
    .filter((beta) => asString(beta)?.startsWith('context-1m'))
    .join();
}

/** The models that a `cost-state` line names only with `[1m]`. Older versions say so nowhere else. */
export function largeWindowModels({ modelUsage }: JsonObject): string[] {
  const names = Object.keys(asObject(modelUsage));
  return names.filter((name) => name.endsWith('[1m]') && !names.includes(name.slice(0, -'[1m]'.length)));
}

export function runFieldsOf(line: JsonObject): Extract<Found, { kind: 'fields' }>['fields'] | undefined {
  const title = asString(line.customTitle ?? line.aiTitle);
  if (title) return { title };
  if (line.type !== 'api-request-route') return undefined;
  return { login: line.credential === 'login' ? 'subscription' : 'api-key' };
}
