import { StringDecoder } from 'node:string_decoder';
import { type Reply, textOf } from '../../model/conversation.ts';
import { oneLine } from '../../model/format.ts';
import { headerValue, withoutHeaders } from '../../model/http.ts';
import { asObject, asString, parseJson } from '../../model/json.ts';
import type { Lane, Outcome, Phase } from '../../model/turn.ts';
import { windowOf } from '../../pricing/windows.ts';
import type { Ending } from '../../proxy/call.ts';
import { BODY_FRAMING } from '../../proxy/headers.ts';
import { stripUrlSecrets } from '../../redact/redactor.ts';
import type { InputDigest, TurnEnd } from '../../store/change.ts';
import type { RequestHead, ResponseHead } from '../../store/content.ts';
import type { Dialect } from '../../wire/dialect.ts';
import { conversationKey, identify } from '../../wire/identify.ts';
import { quotaFromHeaders } from '../../wire/quota.ts';
import { type ResponseReader, readResponse, responseReader } from '../../wire/response.ts';
import { digestInput, digestReply } from '../digest.ts';
import type { ResponseMessage, SeenRequest } from '../protocol.ts';
import { withBlankCredentials, withoutCredentials } from './credentials.ts';
import { type Desk, requestBodyOf, responseBodyOf, type Sequel } from './desk.ts';
import type { ReadRequest } from './requests.ts';
import { ResponseBody } from './response-body.ts';

interface OpenTurn extends Omit<SeenRequest, 'body'> {
  key: string;
  dialect: Dialect;
  lane: Lane;
  model: string | null;
  response: ResponseBody;
  reader: ResponseReader;
  phases: Phase[];
}

const MAX_PHASES = 200;

function outcomeOf(ending: Ending, status: number | null, reply: Reply): Outcome {
  if ((status ?? 0) >= 300 || reply.error !== null) return 'error';
  // Codex hangs up as soon as it has the last event.
  if (reply.complete) return 'done';
  return ending.how === 'aborted' ? 'aborted' : 'reset';
}

function errorOf(outcome: Outcome, ending: Ending, reply: Reply): string | null {
  if (outcome !== 'reset') return reply.error && oneLine(reply.error, 500);
  return ending.how === 'reset' ? ending.error : 'The answer stopped before its end.';
}

/** Agents ask for it as JSON, as a tool call or as plain words. */
function titleIn({ blocks }: Reply): string {
  const text = textOf(blocks);
  const fields = asObject(blocks.find((block) => block.type === 'tool-call')?.input ?? parseJson(text));
  return oneLine(asString(fields.title) ?? asString(Object.values(fields)[0]) ?? text, 120);
}

/** A retry sends the prompt again, but the user typed it once. */
function freshInput({ soFar }: Desk, lane: Lane, read: ReadRequest | undefined): InputDigest {
  const input = digestInput(read?.input ?? []);
  if (lane.kind !== 'main' || input.prompt === null) return input;
  const prompt = `${soFar.sessionId} ${read?.messageCount} ${input.searchText}`;
  const isRetry = prompt === soFar.lastPrompt;
  soFar.lastPrompt = prompt;
  return isRetry ? { ...input, prompt: null, searchText: '' } : input;
}

function startTurn(desk: Desk, request: SeenRequest, dialect: Dialect): OpenTurn {
  const { packer, soFar } = desk;
  const { body: _body, ...call } = request;
  const { id, at, method, path, headers, transport, replayed } = call;
  const key = desk.turnKeyOf(id);
  const body = requestBodyOf(desk, request);
  const read = body && desk.requests.read({ turnKey: key, conversation: conversationKey(headers), dialect, body });
  const head: RequestHead = {
    method,
    path: stripUrlSecrets(path),
    headers: withoutHeaders(withoutCredentials(headers), BODY_FRAMING),
  };
  const packed = read?.packed ?? (body && { frame: packer.pack(body, 'json').piece });

  const { lane, login, sessionId } = identify(
    withBlankCredentials(headers),
    read?.frame ?? {},
    read?.prompt ?? dialect.readPrompt({}),
  );
  if (lane.kind === 'main') soFar.sessionId = sessionId ?? soFar.sessionId;
  if (login && login !== soFar.login) desk.write({ op: 'run-fields', fields: { login } });
  soFar.login = login ?? soFar.login;

  const model = asString(read?.frame.model) ?? null;
  const { messageCount = null, systemHash = null, toolsHash = null } = read ?? {};
  const identity = { sessionId: sessionId ?? soFar.sessionId, lane, model };
  desk.write({
    op: 'turn-start',
    key,
    turn: {
      ...identity,
      source: 'wire',
      dialect: dialect.id,
      transport,
      replayed,
      startedAt: at,
      messageCount,
      systemHash,
      toolsHash,
    },
    request: packed && { ...packed, head: desk.requests.packHead(head) },
    input: freshInput(desk, lane, read),
  });
  if (body && !read)
    desk.record(
      { kind: 'gap', reason: 'A request is not a JSON object, or nests too deep, so it is kept but not read.' },
      { callId: id },
    );
  desk.observer.turnStarted({ callId: id, lane, at });
  return {
    ...call,
    key,
    dialect,
    lane,
    model,
    response: new ResponseBody(),
    reader: responseReader(dialect),
    phases: [],
  };
}

function describeEnd({ spec, prices }: Desk, turn: OpenTurn, ending: Ending & { at: number }, reply: Reply): TurnEnd {
  const { response, phases } = turn;
  const { usage, billing, contextTokens } = reply;
  const outcome = outcomeOf(ending, response.status, reply);
  const model = reply.model ?? turn.model;
  const price = (name: string | null): TurnEnd['cost'] =>
    usage ? prices.cost({ model: name, usage, billing, at: turn.at }) : { confidence: 'unknown' };
  // A gateway may answer under a name of its own.
  const asAnswered = price(model);
  const cost = asAnswered.confidence === 'unknown' ? price(turn.model) : asAnswered;
  const window = windowOf({
    agent: spec.run.agent,
    model: turn.model ?? model,
    requestHeaders: turn.headers,
    responseHeaders: response.headers,
    declaredTokens: turn.lane.kind === 'main' ? spec.declaredWindow : undefined,
    promptTokens: contextTokens,
  });
  return {
    ...{
      status: response.status,
      lastByteAt: response.lastByteAt,
      phases,
      endedAt: ending.at,
      model,
      responseId: reply.id,
    },
    ...{
      outcome,
      stopReason: reply.stopReason,
      error: errorOf(outcome, ending, reply),
      usage,
      billing,
      contextTokens,
      window,
    },
    // The output of a stream that was cut short is never counted.
    cost: cost.confidence === 'exact' && !reply.complete ? { ...cost, confidence: 'estimated' } : cost,
  };
}

function noteSideEffects(desk: Desk, { lane, id, headers }: OpenTurn, end: TurnEnd, reply: Reply): void {
  if (lane.kind !== 'side' || lane.id !== null || end.outcome !== 'done') return;
  if (lane.label === 'title' && titleIn(reply)) desk.write({ op: 'run-fields', fields: { title: titleIn(reply) } });
  if (lane.label === 'compaction') {
    const trigger = headerValue(headers, 'x-claude-code-compaction') ?? null;
    desk.record({ kind: 'compaction', trigger, tokensBefore: end.contextTokens }, { at: end.endedAt, callId: id });
  }
}

function endTurn(desk: Desk, turn: OpenTurn, message: ResponseMessage, ending: Ending & { at: number }): void {
  const { packer, soFar } = desk;
  const { key, lane, response, reader } = turn;
  const bytes = responseBodyOf(desk, message, response);
  const body = bytes && packer.pack(bytes, 'response');
  // The reader has seen the secrets, so where there were any the redacted text is read afresh.
  const reply = !body
    ? packer.clean(reader.reply())
    : body.isVerbatim
      ? reader.reply()
      : readResponse(turn.dialect, body.text);
  const { status } = response;
  const headers = withoutHeaders(withoutCredentials(response.headers), BODY_FRAMING);
  const head =
    status === null ? undefined : packer.pack(JSON.stringify({ status, headers } satisfies ResponseHead), 'json');
  const end = describeEnd(desk, turn, ending, reply);

  desk.write({
    op: 'turn-end',
    key,
    end,
    reply: digestReply(reply.blocks, packer),
    response: head && body && { head: head.piece, body: body.piece },
  });
  noteSideEffects(desk, turn, end, reply);
  if (!turn.replayed) desk.noteQuota(reader.quota() ?? quotaFromHeaders(response.headers), ending.at);
  if (lane.kind !== 'probe') soFar.calls++;
  if (lane.kind !== 'probe' && reply.usage) soFar.turns++;
  const firstCall = turn.phases.find(({ activity }) => activity.startsWith('tool:'));
  const hasCall = reply.blocks.some((block) => block.type === 'tool-call');
  const firstCallAt = firstCall ? turn.at + firstCall.atMs : hasCall ? ending.at : null;
  desk.observer.turnEnded({ callId: turn.id, lane, at: ending.at, firstCallAt });
}

/** Writes a turn's row as it starts, keeps it current while the answer streams, and completes it at the end. */
export function recordModelCall(desk: Desk, request: SeenRequest, dialect: Dialect): Sequel {
  const turn = startTurn(desk, request, dialect);
  const { key, response, reader, phases } = turn;
  const decoder = new StringDecoder();

  function follow(bytes: Uint8Array, at: number): void {
    reader.feed(decoder.write(bytes));
    const activity = reader.activity();
    const isNew = activity !== null && activity !== phases.at(-1)?.activity;
    if (isNew && phases.length < MAX_PHASES) phases.push({ atMs: at - turn.at, activity });
  }

  return (message) => {
    response.add(message, follow, () => phases.length === 0);
    const { status, lastByteAt } = response;
    if (message.ending) endTurn(desk, turn, message, message.ending);
    else desk.write({ op: 'turn-progress', key, progress: { status, lastByteAt, phases: [...phases] } });
  };
}
