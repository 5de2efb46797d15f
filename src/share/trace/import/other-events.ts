// The events of a trace that belong to no model call.
import * as z from 'zod';
import { MODEL_HOSTS } from '#server/agents/routing/model-hosts.ts';
import type { EventData } from '#server/model/event.ts';
import { oneLine } from '#server/model/format.ts';
import { asObject, asString, type JsonObject, parseJson } from '#server/model/json.ts';
import { RUN_ID } from '#server/model/run.ts';
import type { CallBodies } from '#server/recording/worker/other-call.ts';
import { TREE_ID } from '#server/snapshots/snapshot-store.ts';
import { LAYERS_NOTE } from '#src/record/layers/layers.ts';
import type { TraceEvent } from '../format.ts';
import { attrName, OWN_RULE } from '../names.ts';
import { count, flag, ifValid, orNull, text } from './lenient-schemas.ts';

type Kind = Exclude<EventData['kind'], 'run.start'>;
type Fields<Of extends Kind> = Omit<EventData & { kind: Of }, 'kind'>;
type Shapes = { [Of in Kind]: { [Field in keyof Fields<Of>]: z.ZodType<Fields<Of>[Field]> } };

export interface Entry {
  event: EventData;
  payload?: string;
}

const DEEPEST_FOLDER = 100;

const amount = z.number().min(0).catch(0);
const exitCode = orNull(z.int32());
const runId = z.string().regex(RUN_ID);
const moves = z.array(z.tuple([z.string().min(1), z.string().min(1)]));
const mcp = {
  server: text,
  method: orNull(z.string()),
  id: orNull(z.union([z.string(), z.number().transform(String)])),
};
const node = { id: text, node: text, error: orNull(z.string()) };
const head = z.object({ commit: z.string().regex(/^[0-9a-f]{40,64}$/), branch: orNull(z.string()) });

const SHAPES: Shapes = {
  'run.end': { exitCode },
  prompt: { text },
  compaction: { trigger: orNull(z.string()), tokensBefore: orNull(count) },
  'net.call': {
    method: text,
    host: ifValid(z.string()),
    path: text,
    status: orNull(z.int().min(200).max(599)),
    durationMs: amount,
  },
  'net.tunnel': { host: text, port: amount, bytesUp: amount, bytesDown: amount },
  gap: { reason: text },
  error: { message: text },
  note: { rule: z.string().catch('note'), text, data: ifValid(z.record(z.string(), z.unknown())) },
  'fs.snapshot': {
    tree: z.string().regex(TREE_ID),
    changes: count.catch(0),
    trusted: z.boolean().catch(true),
    origin: ifValid(z.object({ depth: count.max(DEEPEST_FOLDER), head: orNull(head) })),
  },
  'fs.change': {
    path: z.string(),
    status: z.enum(['added', 'modified', 'deleted', 'renamed']).catch('modified'),
    from: ifValid(z.string()),
    insertions: orNull(count),
    deletions: orNull(count),
    shared: flag,
  },
  'shell.exec': { id: text, argv: z.array(z.string()).catch([]), cwd: text },
  'shell.result': {
    id: text,
    exitCode,
    signal: orNull(z.string()),
    durationMs: amount,
    stdoutBytes: orNull(count),
    stderrBytes: orNull(count),
  },
  'mcp.request': mcp,
  'mcp.response': mcp,
  'agent.start': { name: text },
  'agent.handoff': { from: text, to: text },
  'agent.guardrail': { name: text, triggered: flag },
  'graph.node.start': node,
  'graph.node.end': node,
  replay: { parentRunId: runId, moves, interactive: flag, foreign: flag },
  fork: {
    parentRunId: runId,
    fromSeq: count,
    model: orNull(z.string()),
    moves: ifValid(moves),
    interactive: ifValid(z.boolean()),
    foreign: ifValid(z.boolean()),
    prompted: ifValid(z.boolean()),
  },
  divergence: { level: z.enum(['minor', 'major']).catch('minor'), detail: text, sourceSeq: orNull(count) },
  'route.decision': { model: text, reason: text },
  intercept: { action: z.enum(['held', 'sent', 'edited', 'rejected', 'released']) },
};

/** The format's other types, which are shown as notes. */
const NOTED =
  /^(run\.start|model\.re(quest|sponse)|tool\.(call|result)|net\.re(quest|sponse)|retrieval\.context|session\.snapshot)$/;

function isKind(name: string): name is Kind {
  return Object.hasOwn(SHAPES, name);
}

export function isKnownType(type: string): boolean {
  return isKind(type) || NOTED.test(type);
}

function inWords({ herdlens: _own, rule: _rule, ...attrs }: JsonObject): string {
  const facts = Object.entries(attrs).map(([name, value]) => `${name}: ${asString(value) ?? JSON.stringify(value)}`);
  return oneLine(facts.join(', '));
}

/** What has no form of ours stays on the timeline as a note, so that later events keep their seqs. */
export function asNote({ type, attrs, payload }: TraceEvent): Entry {
  return { event: { kind: 'note', rule: oneLine(type, 60), text: inWords(attrs) }, payload: payload() };
}

function parse(kind: Kind, attrs: JsonObject): EventData | undefined {
  const shape = SHAPES[kind];
  const fields = Object.fromEntries(Object.keys(shape).map((field) => [field, attrs[attrName(kind, field)]]));
  const { data } = z.object(shape).safeParse(fields);
  return data && ({ kind, ...data } as EventData);
}

function kindOf({ type, attrs }: TraceEvent): string {
  const rule = asString(attrs.rule);
  if (type === 'note' && rule?.startsWith(OWN_RULE)) return rule.slice(OWN_RULE.length);
  if (type === 'net.response') return attrs.intercepted === false && !attrs.status ? 'net.tunnel' : 'net.call';
  return type;
}

function payloadOf(kind: Kind, event: TraceEvent, opener: TraceEvent | undefined): string | undefined {
  const payload = event.payload();
  if (payload === undefined) return undefined;
  if (kind === 'net.call') {
    const contentType = asString(asObject(event.attrs.headers)['content-type']) ?? null;
    return JSON.stringify({ request: opener?.payload() ?? null, response: payload, contentType } satisfies CallBodies);
  }
  const isBareOutput = kind === 'shell.result' && !('stdout' in asObject(parseJson(payload)));
  return isBareOutput ? JSON.stringify({ stdout: payload, stderr: '' }) : payload;
}

/** A replay must read the same hosts, or the agent's calls would go past it to the provider. */
function interceptionIn({ type, attrs }: TraceEvent): JsonObject | undefined {
  if (type !== 'note' || attrs.rule !== 'tls_intercept') return undefined;
  return { rule: LAYERS_NOTE, data: { tlsHosts: asString(attrs.hosts)?.match(/[^\s,]+/g) ?? MODEL_HOSTS } };
}

/** `opener` is the request or the command that the event answers. */
export function readEntry(event: TraceEvent, opener: TraceEvent | undefined): Entry {
  const kind = kindOf(event);
  if (!isKind(kind)) return asNote(event);
  const words = inWords(event.attrs);
  const id = kind.startsWith('shell.') ? String((opener ?? event).seq) : undefined;
  const data = parse(kind, {
    text: words,
    message: words,
    id,
    ...opener?.attrs,
    ...event.attrs,
    ...interceptionIn(event),
  });
  return data ? { event: data, payload: payloadOf(kind, event, opener) } : asNote(event);
}
