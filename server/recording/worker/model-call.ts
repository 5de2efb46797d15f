import { StringDecoder } from 'node:string_decoder';
import { agentHeader, conversationKey, identify, quotaIn } from '#server/agents/identify.ts';
import { type Reply, textOf } from '#server/model/conversation.ts';
import { oneLine } from '#server/model/format.ts';

import { asObject, asString, parseJson } from '#server/model/json.ts';
import type { Lane, Outcome, Phase } from '#server/model/turn.ts';
import { meterReply } from '#server/pricing/meter-reply.ts';
import { windowOf } from '#server/pricing/windows.ts';
import type { Ending } from '#server/proxy/call.ts';

import { findRoute } from '#server/proxy/routes.ts';
import { stripUrlSecrets } from '#server/redact/names.ts';
import type { InputDigest, TurnEnd } from '#server/store/change.ts';
import type { RequestHead, ResponseHead } from '#server/store/content.ts';
import type { Dialect } from '#server/wire/dialect.ts';
import { type ResponseReader, readResponse, responseReader } from '#server/wire/response.ts';
import { digestInput, digestReply, inputText } from '../digest.ts';
import type { Packed } from '../packer.ts';
import type { CopiedRequest, ResponseMessage } from '../protocol.ts';
import { headersToStore, withBlankCredentials } from './credentials.ts';
import type { ReadRequest } from './requests.ts';
import { ResponseBody } from './response-body.ts';
import { type ResponseHandler, requestBodyOf, responseBodyOf, type WriteContext } from './write-context.ts';

interface OpenTurn extends Omit<CopiedRequest, 'body'> {
  key: string;
  dialect: Dialect;
  lane: Lane;
  model: string | null;
  tier: string | undefined;
  response: ResponseBody;
  reader: ResponseReader;
  phases: Phase[];
}

/** A retry sends the prompt again, but the user typed it once. */
function freshInput({ state }: WriteContext, lane: Lane, read: ReadRequest | undefined): InputDigest {
  const input = digestInput(read?.input ?? []);
  if (lane.kind !== 'main' || input.prompt === null) return input;
  const prompt = `${state.sessionId} ${read?.messageCount} ${inputText(read?.input ?? [])}`;
  const isRetry = prompt === state.lastPrompt;
  state.lastPrompt = prompt;
  return isRetry ? { ...input, prompt: null, isRetry } : input;
}

function startTurn(context: WriteContext, request: CopiedRequest, dialect: Dialect): OpenTurn {
  const { packer, state } = context;
  const { body: _body, ...call } = request;
  const { id, at, method, path, headers, transport, replayed } = call;
  const key = context.turnKeyOf(id);
  const body = requestBodyOf(context, request);
  const read = body && context.requests.read({ turnKey: key, conversation: conversationKey(headers), dialect, body });
  const head: RequestHead = { method, path: stripUrlSecrets(path), headers: headersToStore(headers) };
  const packed = read?.packed ?? (body && { frame: packer.pack(body, 'json').piece });

  const prompt = read?.prompt ?? dialect.readPrompt({});
  const { lane, sessionId, ...sender } = identify(withBlankCredentials(headers), read?.frame ?? {}, prompt);
  if (lane.kind === 'main') state.sessionId = sessionId ?? state.sessionId;
  const login = sender.login ?? findRoute(context.spec.routes, path, headers)?.login;
  if (login && login !== state.login) context.write({ op: 'run-fields', fields: { login } });
  state.login = login ?? state.login;

  const model = asString(read?.frame.model) ?? null;
  const { messageCount = null, systemHash = null, toolsHash = null } = read ?? {};
  context.write({
    op: 'turn-start',
    key,
    turn: {
      sessionId: sessionId ?? state.sessionId,
      lane,
      model,
      source: 'wire',
      dialect: dialect.id,
      transport,
      replayed,
      startedAt: at,
      messageCount,
      systemHash,
      toolsHash,
    },
    request: packed && { head: context.requests.packHead(head), ...packed },
    input: freshInput(context, lane, read),
  });
  if (body && !read)
    context.record(
      { kind: 'gap', reason: 'A request is not a JSON object, or nests too deep, so it is kept but not read.' },
      { callId: id },
    );
  context.observer.turnStarted({ callId: id, lane, at });
  const answer = { response: new ResponseBody(), reader: responseReader(dialect), phases: [] };
  return { key, dialect, lane, model, tier: sender.tier, ...answer, ...call };
}

type TimedEnding = Ending & { at: number };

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

/** Agents ask for a title as JSON, as a tool call or as plain words. */
function titleIn({ blocks }: Reply): string {
  const text = textOf(blocks);
  const fields = asObject(blocks.find((block) => block.type === 'tool-call')?.input ?? parseJson(text));
  return oneLine(asString(fields.title) ?? asString(Object.values(fields)[0]) ?? text, 120);
}

function describeEnd({ spec, prices }: WriteContext, turn: OpenTurn, ending: TimedEnding, reply: Reply): TurnEnd {
  const { response, phases } = turn;
  const { model, usage, billing, contextTokens, cost } = meterReply(prices, turn, reply);
  const outcome = outcomeOf(ending, response.status, reply);
  const window = windowOf({
    agent: spec.run.agent,
    model: turn.model ?? model,
    requestHeaders: turn.headers,
    responseHeaders: response.headers,
    declaredTokens: turn.lane.kind === 'main' ? spec.declaredWindow : undefined,
    isDefaultLimitKnown: spec.isDefaultLimitKnown,
    promptTokens: contextTokens,
  });
  return {
    status: response.status,
    lastByteAt: response.lastByteAt,
    phases,
    endedAt: ending.at,
    model,
    responseId: reply.id,
    outcome,
    stopReason: reply.stopReason,
    error: errorOf(outcome, ending, reply),
    usage,
    billing,
    contextTokens,
    window,
    cost,
  };
}

function noteSideEffects(context: WriteContext, { lane, id, headers }: OpenTurn, end: TurnEnd, reply: Reply): void {
  if (lane.kind !== 'side' || lane.id !== null || end.outcome !== 'done') return;
  if (lane.label === 'title' && titleIn(reply)) context.write({ op: 'run-fields', fields: { title: titleIn(reply) } });
  if (lane.label === 'compaction') {
    const trigger = agentHeader(headers, 'compactionHeader') ?? null;
    context.record({ kind: 'compaction', trigger, tokensBefore: end.contextTokens }, { at: end.endedAt, callId: id });
  }
}

/** The live reader has seen the secrets, so where there were any the redacted text is read afresh. */
function redactedReply({ packer }: WriteContext, { reader, dialect }: OpenTurn, body: Packed | undefined): Reply {
  if (!body) return packer.clean(reader.reply());
  return body.isVerbatim ? reader.reply() : readResponse(dialect, body.text);
}

function endTurn(context: WriteContext, turn: OpenTurn, message: ResponseMessage, ending: TimedEnding): void {
  const { packer, state } = context;
  const { key, lane, response, reader } = turn;
  const bytes = responseBodyOf(context, message, response);
  const body = bytes && packer.pack(bytes, 'response');
  const reply = redactedReply(context, turn, body);
  const { status } = response;
  const headers = headersToStore(response.headers);
  const head =
    status === null ? undefined : packer.pack(JSON.stringify({ status, headers } satisfies ResponseHead), 'json');
  const end = describeEnd(context, turn, ending, reply);

  const pieces = head && body && { head: head.piece, body: body.piece };
  context.write({ op: 'turn-end', key, end, reply: digestReply(reply.blocks, packer), response: pieces });
  noteSideEffects(context, turn, end, reply);
  if (!turn.replayed && end.cost.confidence !== 'unknown') context.noteSpend(end.cost.usd);
  if (!turn.replayed) context.noteQuota(quotaIn(reader.lastEvents(), response.headers), ending.at);
  if (lane.kind !== 'probe') state.calls++;
  if (lane.kind !== 'probe' && reply.usage) state.turns++;
  const firstCall = turn.phases.find(({ activity }) => activity.startsWith('tool:'));
  const hasCall = reply.blocks.some((block) => block.type === 'tool-call');
  const firstCallAt = firstCall ? turn.at + firstCall.atMs : hasCall ? ending.at : null;
  context.observer.turnEnded({ callId: turn.id, lane, at: ending.at, firstCallAt });
}

const MAX_PHASES = 200;

/** Writes a turn's row as it starts, keeps it current while the answer streams, and completes it at the end. */
export function recordModelCall(context: WriteContext, request: CopiedRequest, dialect: Dialect): ResponseHandler {
  const turn = startTurn(context, request, dialect);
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
    if (message.ending) endTurn(context, turn, message, message.ending);
    else context.write({ op: 'turn-progress', key, progress: { status, lastByteAt, phases: [...phases] } });
  };
}
