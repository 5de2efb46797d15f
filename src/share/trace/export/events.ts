import { isUtf8 } from 'node:buffer';
import { type Exchange, textOf } from '#server/model/conversation.ts';
import type { EventData, RunEvent } from '#server/model/event.ts';
import type { TurnEvent } from '#server/model/events/core.ts';
import { asObject, asString, type JsonObject, parseJson } from '#server/model/json.ts';
import type { ToolCall } from '#server/model/tool.ts';
import { durationMs, type Turn } from '#server/model/turn.ts';
import { readExchange, readResponseOf } from '#server/store/content.ts';
import type { Store } from '#server/store/store.ts';
import { getTurn } from '#server/store/turns.ts';
import { BASE64_PREFIX } from '../format.ts';
import { attrName, DIALECT_NAMES, OWN_RULE } from '../names.ts';
import { anonymousHeaders, anonymousRequest, anonymousResponse } from './anonymous.ts';
import type { SharedRequest, SharedRequestReader } from './requests.ts';

/** An event of a trace, before it is given its seq, time and causes. */
export interface DraftEvent {
  type: string;
  actor: 'agent' | 'harness' | 'model' | 'orca' | 'gateway' | 'user';
  attrs: JsonObject;
  /** What only herdlens reads, as `attrs.herdlens`. */
  own?: JsonObject;
  /** Text, or its bytes in UTF-8. */
  payload?: string | Buffer;
}

function asText(body: Buffer): Buffer {
  return isUtf8(body) ? body : Buffer.from(BASE64_PREFIX + body.toString('base64'));
}

function requestDraft(turn: Turn, request: SharedRequest | undefined): DraftEvent {
  const { model, dialect, messageCount: messages, lane, transport, replayed } = turn;
  return {
    type: 'model.request',
    actor: 'agent',
    attrs: {
      model,
      dialect: dialect && DIALECT_NAMES.get(dialect),
      path: request?.path,
      messages,
      tools: request?.toolCount,
    },
    own: { lane, transport, replayed, headers: request && anonymousHeaders(request.headers) },
    payload: request && asText(request.body),
  };
}

function responseDraft(store: Store, turn: Turn): DraftEvent {
  const { model, status, usage, outcome, error, billing, contextTokens, window, phases } = turn;
  const response = readResponseOf(store, turn);
  const body = response && anonymousResponse(asText(response.body).toString());
  const text = response ? undefined : textOf(readExchange(store, turn)?.reply ?? []);
  return {
    type: 'model.response',
    actor: 'model',
    attrs: {
      model,
      status,
      stop_reason: turn.stopReason ?? (outcome === 'error' ? 'error' : 'unknown'),
      input_tokens: usage?.input,
      output_tokens: usage?.output,
      duration_ms: durationMs(turn),
      streamed: body === undefined ? undefined : /^\s*(?:event|data|id|retry)?:/.test(body),
    },
    own: { outcome, error, usage, billing, contextTokens, window, phases, text },
    payload: body,
  };
}

function callDraft({ callId, name }: ToolCall, exchange: Exchange | undefined): DraftEvent {
  const block = exchange?.reply.filter((one) => one.type === 'tool-call').find(({ id }) => id === callId);
  return {
    type: 'tool.call',
    actor: 'model',
    attrs: { tool_use_id: callId, name: block?.name ?? name, input: block?.input ?? {} },
    own: { namespace: block?.namespace },
  };
}

function resultDraft({ callId, name, result }: ToolCall, exchange: Exchange | undefined): DraftEvent {
  const blocks = exchange?.input.flatMap((message) => message.blocks) ?? [];
  const block = blocks.filter((one) => one.type === 'tool-result').find((one) => one.callId === callId);
  const text = block ? textOf(block.content) : result?.summary;
  return {
    type: 'tool.result',
    actor: 'harness',
    attrs: { tool_use_id: callId, name, is_error: result?.status === 'failed', bytes: text?.length },
    own: { status: result?.status, exitCode: result?.exitCode, summary: result?.summary },
    payload: text,
  };
}

export function turnDraft(store: Store, event: RunEvent & TurnEvent, requestOf: SharedRequestReader): DraftEvent {
  if (event.kind === 'model.request') return requestDraft(event.turn, requestOf(event.turn));
  if ('turn' in event) return responseDraft(store, event.turn);
  const turn = getTurn(store, Number(event.turnId));
  return (event.kind === 'tool.call' ? callDraft : resultDraft)(event.call, turn && readExchange(store, turn));
}

/** The kinds that the format has a type of the same name for. */
const ACTORS: Partial<Record<EventData['kind'], DraftEvent['actor']>> = {
  'run.start': 'orca',
  'run.end': 'orca',
  'fs.snapshot': 'orca',
  'fs.change': 'orca',
  note: 'orca',
  error: 'orca',
  fork: 'orca',
  divergence: 'orca',
  'route.decision': 'gateway',
  'shell.exec': 'harness',
  'shell.result': 'harness',
  'mcp.request': 'agent',
  'mcp.response': 'agent',
  'agent.start': 'harness',
  'agent.handoff': 'harness',
  'agent.guardrail': 'harness',
  'graph.node.start': 'harness',
  'graph.node.end': 'harness',
};
const NOT_ATTRS = new Set(['kind', 'seq', 'at', 'turnId', 'hasPayload', 'causes']);

function attrsOf(event: EventData): JsonObject {
  const fields = Object.entries(event).filter(([field]) => !NOT_ATTRS.has(field));
  return Object.fromEntries(fields.map(([field, value]) => [attrName(event.kind, field), value]));
}

/** Both halves have all the attrs, so each can be read alone. */
function networkDrafts(attrs: JsonObject, bodies: JsonObject): DraftEvent[] {
  const headers = bodies.contentType ? { 'content-type': bodies.contentType } : undefined;
  return [
    { type: 'net.request', actor: 'agent', attrs, payload: asString(bodies.request) },
    { type: 'net.response', actor: 'orca', attrs: { ...attrs, headers }, payload: asString(bodies.response) },
  ];
}

export function otherDrafts(event: RunEvent & EventData, payload: string | undefined): DraftEvent[] {
  const attrs = attrsOf(event);
  switch (event.kind) {
    case 'net.call':
      return networkDrafts({ ...attrs, intercepted: true }, asObject(parseJson(payload ?? '')));
    case 'net.tunnel':
      return networkDrafts({ ...attrs, intercepted: false }, {});
    case 'run.start':
      // Its payload is the arguments, which the manifest has.
      return [{ type: event.kind, actor: 'orca', attrs }];
    case 'fs.snapshot':
      return [{ type: event.kind, actor: 'orca', attrs: { ...attrs, initial: event.origin && true } }];
    default: {
      const actor = ACTORS[event.kind];
      if (actor) return [{ type: event.kind, actor, attrs, payload }];
      const note: DraftEvent = { type: 'note', actor: 'orca', attrs: { rule: OWN_RULE + event.kind, ...attrs } };
      return [{ ...note, payload: payload && anonymousRequest(payload) }];
    }
  }
}
