// Reads a model call from a trace: from its bodies, as the recorder would, or else from its attrs.

import * as z from 'zod';
import { conversationKey, identify } from '#server/agents/identify.ts';
import { partsOf } from '#server/agents/registry.ts';
import type { Block, DialectId, Exchange, Message, Reply } from '#server/model/conversation.ts';
import { NO_USAGE, promptTokens, type Usage } from '#server/model/cost.ts';
import { asObject } from '#server/model/json.ts';
import type { Outcome } from '#server/model/turn.ts';
import type { Prices } from '#server/pricing/prices.ts';
import { windowOf } from '#server/pricing/windows.ts';
import { digestInput } from '#server/recording/digest.ts';
import type { Packer } from '#server/recording/packer.ts';
import type { RequestReader } from '#server/recording/worker/requests.ts';
import type { ChangeOf, TurnEnd } from '#server/store/change.ts';
import type { RequestHead, ResponseHead } from '#server/store/content.ts';
import type { Dialect } from '#server/wire/dialect.ts';
import { DIALECTS, dialectOf } from '#server/wire/dialects.ts';
import { readResponse } from '#server/wire/response.ts';
import { BASE64_PREFIX, type TraceEvent } from '../format.ts';
import { DIALECT_NAMES, ourName } from '../names.ts';
import { count, flag, ifValid, orNull } from './lenient-schemas.ts';

export interface ImportContext {
  agent: string;
  packer: Packer;
  prices: Pick<Prices, 'cost'>;
  requests: RequestReader;
}

export interface Started {
  change: ChangeOf<'turn-start'>;
  dialect: Dialect;
  /** Its new messages, if it has a body. */
  input: Message[] | undefined;
}

const name = orNull(z.string());
const usageSchema = z.object({
  input: count,
  output: count,
  reasoning: count,
  cacheRead: count,
  cacheWrite5m: count,
  cacheWrite1h: count,
});

const requestAttrs = z.object({ model: name, dialect: name, path: ifValid(z.string()), messages: orNull(count) });
const ownRequest = z.object({
  lane: ifValid(z.object({ kind: z.enum(['main', 'subagent', 'side']), id: name, label: name })),
  transport: z.enum(['http', 'websocket']).catch('http'),
  replayed: flag,
  headers: z.array(z.tuple([z.string(), z.string()])).catch([]),
});

const responseAttrs = z.object({
  model: name,
  stop_reason: name,
  status: z.int().min(200).max(599).catch(200),
  input_tokens: ifValid(count),
  output_tokens: ifValid(count),
  duration_ms: ifValid(z.number().min(0).max(1e9)),
});
const ownResponse = z.object({
  outcome: ifValid(z.enum(['done', 'error', 'reset', 'aborted', 'interrupted'])),
  error: name,
  usage: orNull(usageSchema),
  billing: orNull(z.object({ tier: z.string().optional(), region: z.string().optional() })),
  contextTokens: orNull(count),
  window: ifValid(z.object({ tokens: count.min(1), source: z.enum(['declared', 'known', 'observed', 'assumed']) })),
  phases: z.array(z.object({ atMs: z.number(), activity: z.string() })).catch([]),
  text: ifValid(z.string()),
});

function bodyOf(event: TraceEvent): Buffer | undefined {
  const bytes = event.payloadBytes();
  if (bytes?.toString('latin1', 0, BASE64_PREFIX.length) !== BASE64_PREFIX) return bytes;
  return Buffer.from(bytes.toString('latin1', BASE64_PREFIX.length), 'base64');
}

function dialectNamed(named: string | null, path = ''): Dialect {
  const ofAgent = partsOf('traceDialects')
    .flatMap(Object.entries<DialectId>)
    .find(([name]) => name === named)?.[1];
  return dialectOf(path) ?? DIALECTS[ofAgent ?? ourName(DIALECT_NAMES, named) ?? 'messages'];
}

export function startOf(
  { packer, requests }: ImportContext,
  key: string,
  request: TraceEvent,
  response?: TraceEvent,
): Started {
  const attrs = packer.clean(requestAttrs.parse(request.attrs));
  const { headers, transport, replayed, lane } = packer.clean(ownRequest.parse(asObject(request.attrs.herdlens)));
  const dialect = dialectNamed(attrs.dialect, attrs.path);
  const body = bodyOf(request);
  const read = body && requests.read({ turnKey: key, conversation: conversationKey(headers), dialect, body });
  const packed = read?.packed ?? (body && { frame: packer.pack(body, 'json').piece });
  const head: RequestHead = { method: 'POST', path: attrs.path ?? dialect.path, headers };
  // A recorder stamps a request only once its answer has ended.
  const took = response && responseAttrs.parse(response.attrs).duration_ms;
  const lacksAnswer = response !== undefined && !response.attrs.herdlens && response.payload() === undefined;
  const turn = {
    // With a session or a response id, it would be taken for the user's own, and their transcripts for its copies.
    sessionId: null,
    lane: lane ?? identify(headers, read?.frame ?? {}, read?.prompt ?? dialect.readPrompt({})).lane,
    source: 'wire' as const,
    dialect: body && !lacksAnswer ? dialect.id : null,
    transport,
    replayed,
    model: attrs.model ?? read?.prompt.model ?? null,
    startedAt: took === undefined || !response ? request.at : Math.min(request.at, Math.round(response.at - took)),
    messageCount: attrs.messages ?? read?.messageCount ?? null,
    systemHash: read?.systemHash ?? null,
    toolsHash: read?.toolsHash ?? null,
  };
  const stored = packed && { ...packed, head: packer.pack(JSON.stringify(head), 'json').piece };
  const change = { op: 'turn-start', key, turn, request: stored, input: digestInput(read?.input ?? []) } as const;
  return { change, dialect, input: read?.input };
}

function outcomeOf(status: number, stopReason: string | null, reply: Reply | undefined): Outcome {
  if (status >= 300 || stopReason === 'error' || reply?.error) return 'error';
  return reply?.complete === false ? 'reset' : 'done';
}

function statedUsage({ input_tokens: input, output_tokens: output }: z.infer<typeof responseAttrs>): Usage | null {
  return input === undefined && output === undefined ? null : { ...NO_USAGE, input: input ?? 0, output: output ?? 0 };
}

/** `told` is what the trace's other events say of the turn, which is kept where its own have no body. */
export function endOf(
  tools: ImportContext,
  started: Started,
  response: TraceEvent,
  told: Exchange,
): ChangeOf<'turn-end'> {
  const { packer, prices, agent } = tools;
  const { key, turn } = started.change;
  const attrs = packer.clean(responseAttrs.parse(response.attrs));
  const own = packer.clean(ownResponse.parse(asObject(response.attrs.herdlens)));
  const bytes = bodyOf(response);
  const body = bytes && packer.pack(bytes, 'response');
  const reply = body && readResponse(started.dialect, body.text);

  const { status } = attrs;
  const model = reply?.model ?? attrs.model ?? turn.model;
  const usage = own.usage ?? usageSchema.safeParse(reply?.usage).data ?? statedUsage(attrs);
  const billing = reply?.billing ?? own.billing;
  const contextTokens = own.contextTokens ?? (usage && promptTokens(usage));
  const stopReason = reply?.stopReason ?? (attrs.stop_reason === 'unknown' ? null : attrs.stop_reason);
  const end: TurnEnd = {
    status,
    lastByteAt: response.at,
    endedAt: response.at,
    phases: own.phases,
    model,
    responseId: null,
    outcome: own.outcome ?? outcomeOf(status, stopReason, reply),
    stopReason,
    error: own.error ?? reply?.error ?? null,
    usage,
    billing,
    contextTokens,
    cost: usage ? prices.cost({ model, usage, billing, at: turn.startedAt }) : { confidence: 'unknown' },
    window: own.window ?? windowOf({ agent, model, promptTokens: contextTokens }),
  };

  const words: Block[] = own.text ? [{ type: 'text', text: own.text }] : [];
  const exchange: Exchange = { input: started.input ?? told.input, reply: reply?.blocks ?? [...words, ...told.reply] };
  const head: ResponseHead = { status, headers: [] };
  return {
    op: 'turn-end',
    key,
    end,
    reply: { calls: [] },
    response: body && { head: packer.pack(JSON.stringify(head), 'json').piece, body: body.piece },
    exchange: body && started.input ? undefined : packer.pack(JSON.stringify(exchange), 'json').piece,
  };
}
