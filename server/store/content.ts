// What was said in a turn. Each reader gives undefined where a transcript or retention left nothing to read.
import { type Block, type Exchange, type Message, type Prompt, sinceLastReply } from '#server/model/conversation.ts';
import type { Header } from '#server/model/http.ts';
import { asArray, asObject, asString, type JsonObject, parseJson } from '#server/model/json.ts';
import type { Turn } from '#server/model/turn.ts';
import type { Dialect } from '#server/wire/dialect.ts';
import { DIALECTS } from '#server/wire/dialects.ts';
import { readResponse, responseReader } from '#server/wire/response.ts';
import { linksFrom, type PieceReader, redactedPieces } from './pieces.ts';
import { joinRequest } from './request/split.ts';
import type { Store } from './store.ts';
import { selectTurns } from './turns.ts';

/** The path is what followed the recorder's base URL. Bodies are stored decoded, and auth headers not at all. */
export interface RequestHead {
  method: string;
  path: string;
  headers: Header[];
}

export interface ResponseHead {
  status: number;
  headers: Header[];
}

type Stored<Head> = (Head & { body: Buffer }) | undefined;
type Part = 'tail' | 'head' | 'frame' | 'system' | 'tools' | 'responseHead' | 'responseBody' | 'exchange';
type References = Record<Part, number | null> & { marks: string | null };

/** The ids of a turn's pieces, and of the last link of its history. */
export function referencesOf(store: Store, turn: Turn): References | undefined {
  const sql = `SELECT request_tail AS tail, request_marks AS marks, request_head AS head, request_frame AS frame,
    request_system AS system, request_tools AS tools, response_head AS responseHead, response_body AS responseBody,
    exchange FROM turns WHERE id = ?`;
  return store.get(sql, turn.id);
}

/** Pass `originalPieces` as `read` for the secrets too. */
export function readRequest(store: Store, turn: Turn, read = redactedPieces(store)): Stored<RequestHead> {
  const found = referencesOf(store, turn);
  if (!found?.head || !found.frame || !turn.dialect) return undefined;
  const head: RequestHead = JSON.parse(read(found.head).toString());
  const frame = read(found.frame);
  if (found.tail === null) return { ...head, body: frame };
  const parts = {
    frame,
    system: found.system ? read(found.system) : undefined,
    tools: found.tools ? read(found.tools) : undefined,
    entries: Array.from(linksFrom(store, found.tail), ({ pieceId }) => read(pieceId)).reverse(),
    marks: JSON.parse(found.marks ?? '[]'),
  };
  return { ...head, body: joinRequest(parts, DIALECTS[turn.dialect]) };
}

/** The head, and the body without its history, system prompt and tools. Its cost does not grow with the conversation. */
export function readRequestFrame(store: Store, turn: Turn): (RequestHead & { frame: JsonObject }) | undefined {
  const found = referencesOf(store, turn);
  if (!found?.head || !found.frame) return undefined;
  const read = redactedPieces(store);
  return { ...JSON.parse(read(found.head).toString()), frame: asObject(parseJson(read(found.frame).toString())) };
}

/** A WebSocket's frames are stored as an event stream: see `eventsToFrames`. */
export function readResponseOf(store: Store, turn: Turn, read = redactedPieces(store)): Stored<ResponseHead> {
  const found = referencesOf(store, turn);
  if (!found?.responseHead || !found.responseBody) return undefined;
  return { ...JSON.parse(read(found.responseHead).toString()), body: read(found.responseBody) };
}

function historyOf(body: JsonObject, { historyKey }: Dialect): unknown[] {
  const history = body[historyKey];
  return typeof history === 'string' ? [{ role: 'user', content: history }] : asArray(history);
}

function parsedBody(store: Store, turn: Turn, read: PieceReader): JsonObject | undefined {
  const request = readRequest(store, turn, read);
  return request && asObject(parseJson(request.body.toString()));
}

/** The request as a parsed body that stands alone: a `previous_response_id` is replaced by the history behind it. */
export function readWholeBody(store: Store, turn: Turn, read = redactedPieces(store)): JsonObject | undefined {
  const body = parsedBody(store, turn, read);
  if (!body || !turn.dialect) return undefined;
  const dialect = DIALECTS[turn.dialect];
  const { previous_response_id: firstPreviousId, ...rest } = body;
  const stretches = [historyOf(body, dialect)];
  let later = turn;
  for (let previousId = asString(firstPreviousId); previousId !== undefined; ) {
    const clause = 'WHERE response_id = ? AND run_id = ? AND id < ? ORDER BY id DESC LIMIT 1';
    const [previous] = selectTurns(store, clause, previousId, turn.runId, later.id);
    const previousBody = previous && parsedBody(store, previous, read);
    if (!previousBody) return body;
    const answer = responseReader(dialect);
    answer.feed(readResponseOf(store, previous, read)?.body.toString() ?? '');
    stretches.push(answer.entries(), historyOf(previousBody, dialect));
    previousId = asString(previousBody.previous_response_id);
    later = previous;
  }
  return later === turn ? body : { ...rest, [dialect.historyKey]: stretches.reverse().flat() };
}

export function readPrompt(store: Store, turn: Turn): Prompt | undefined {
  const body = readWholeBody(store, turn);
  return body && turn.dialect ? DIALECTS[turn.dialect].readPrompt(body) : undefined;
}

/** Reads back only as far as the model's last words, so it is as cheap on turn 1,000 as on turn 2. */
function readWireInput(store: Store, turn: Turn, tail: number | null, dialect: Dialect): Message[] {
  const read = redactedPieces(store);
  const entries: unknown[] = [];
  for (const { pieceId } of tail === null ? [] : linksFrom(store, tail)) {
    entries.unshift(parseJson(read(pieceId).toString()));
    if (dialect.readEntry(entries[0])?.role === 'assistant') break;
  }
  const body = entries.length > 0 ? { [dialect.historyKey]: entries } : parsedBody(store, turn, read);
  return sinceLastReply(dialect.readPrompt(body).messages);
}

/** The one reader that works for recorded and imported turns alike. */
export function readExchange(store: Store, turn: Turn): Exchange | undefined {
  const found = referencesOf(store, turn);
  if (found?.exchange) return JSON.parse(redactedPieces(store)(found.exchange).toString());
  if (!found || !turn.hasContent || !turn.dialect) return undefined;
  return { input: readWireInput(store, turn, found.tail, DIALECTS[turn.dialect]), reply: readReply(store, turn) };
}

/** The input of `readExchange`, without the work of reading its reply. Empty where nothing is left. */
export function readInput(store: Store, turn: Turn): Message[] {
  const { exchange, tail = null } = referencesOf(store, turn) ?? {};
  if (exchange) return JSON.parse(redactedPieces(store)(exchange).toString()).input;
  return turn.hasContent && turn.dialect ? readWireInput(store, turn, tail, DIALECTS[turn.dialect]) : [];
}

/** The reply of `readExchange`, without the work of reading its input. Empty where nothing is left. */
export function readReply(store: Store, turn: Turn): Block[] {
  const { exchange, responseBody } = referencesOf(store, turn) ?? {};
  const read = redactedPieces(store);
  if (exchange) return JSON.parse(read(exchange).toString()).reply;
  return responseBody && turn.dialect ? readResponse(DIALECTS[turn.dialect], read(responseBody).toString()).blocks : [];
}
