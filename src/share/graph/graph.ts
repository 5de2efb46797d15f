import { join } from 'node:path';
import { withLayerFacts } from '#server/insights/layer-facts.ts';
import type { Block } from '#server/model/conversation.ts';
import { HerdlensError } from '#server/model/error.ts';
import { describeEvent, type EventKind, type EventOf, type RunEvent } from '#server/model/event.ts';
import { oneLine } from '#server/model/format.ts';
import { asObject, asString } from '#server/model/json.ts';
import type { Position } from '#server/model/prompt.ts';
import type { Run } from '#server/model/run.ts';
import type { ToolCall } from '#server/model/tool.ts';
import type { Turn } from '#server/model/turn.ts';
import { seqAt } from '#server/prompts/position.ts';
import { rootOf } from '#server/snapshots/checkpoints.ts';
import { realPath } from '#server/snapshots/paths.ts';
import { readReply } from '#server/store/content.ts';
import { readEvents, storedCauses } from '#server/store/events.ts';
import type { Store } from '#server/store/store.ts';
import { type Evidence, findChangingCall } from '#src/review/changing-call.ts';
import { ancestry, type Edge, type Graph, type GraphNode } from './edges.ts';

/** By the kinds of cause and effect. The words are those of the orca-trace format, where it has any. */
const RULES: Partial<Record<`${EventKind} ${EventKind}`, string>> = {
  'prompt model.request': 'the request carries the prompt',
  'model.request model.response': 'the model answered this request',
  'model.response tool.call': 'tool_use block in the response',
  'tool.call tool.result': 'tool result answers its call',
  'tool.result model.request': 'tool_result block in the request',
  'shell.exec shell.result': 'shell result answers its exec',
  'mcp.request mcp.response': 'MCP response answers its request',
  'graph.node.start graph.node.end': 'the node ended',
};

/** An event that `needs` a name follows from the events that have `offered` it since it was last asked for. */
function namesOf(event: RunEvent): { needs?: string; offers?: string } {
  switch (event.kind) {
    case 'prompt':
      return { offers: `input ${event.turnId}` };
    case 'model.request':
      return { needs: `input ${event.turnId}`, offers: `request ${event.turnId}` };
    case 'model.response':
      return { needs: `request ${event.turnId}`, offers: `response ${event.turnId}` };
    case 'tool.call':
      return { needs: `response ${event.turnId}`, offers: `call ${event.call.seq}` };
    case 'tool.result':
      return { needs: `call ${event.call.seq}`, offers: `input ${event.turnId}` };
    case 'shell.exec':
    case 'graph.node.start':
      return { offers: `start ${event.id}` };
    case 'shell.result':
    case 'graph.node.end':
      return { needs: `start ${event.id}` };
    case 'mcp.request':
      return event.id === null ? {} : { offers: `mcp ${event.server} ${event.id}` };
    case 'mcp.response':
      return { needs: `mcp ${event.server} ${event.id}` };
    default:
      return {};
  }
}

function pairsIn(events: readonly RunEvent[]): { from: number; to: number }[] {
  const offered = new Map<string, number[]>();
  return events.flatMap((event) => {
    const { needs = '', offers } = namesOf(event);
    const causes = offered.get(needs) ?? [];
    // One answer makes any number of calls.
    if (event.kind !== 'tool.call') offered.delete(needs);
    if (offers) offered.get(offers)?.push(event.seq) ?? offered.set(offers, [event.seq]);
    return causes.map((from) => ({ from, to: event.seq }));
  });
}

/** What the recording itself joins, by a turn or an id, and what an imported trace gave as causes. */
export function recordedEdges(store: Store, runId: string, events: readonly RunEvent[]): Edge[] {
  const kinds = new Map(events.map(({ seq, kind }) => [seq, kind]));
  const edges = new Map<string, Edge>();
  for (const { from, to } of [...pairsIn(events), ...storedCauses(store, runId)]) {
    const [cause, effect] = [kinds.get(from), kinds.get(to)];
    if (!cause || !effect) continue;
    edges.set(`${from} ${to}`, { from, to, kind: 'recorded', rule: RULES[`${cause} ${effect}`] ?? 'causes' });
  }
  return [...edges.values()];
}

// Infers which tool call caused a change, a command or a subagent, where the recording does not say.

interface Guess {
  call: ToolCall;
  rule: string;
}

interface RunIndex {
  store: Store;
  run: Run;
  turns: Turn[];
  calls: ToolCall[];
  firstSnapshot: EventOf<'fs.snapshot'> | undefined;
  inputOf(call: ToolCall): unknown;
}

const BY_EVIDENCE: Record<Evidence, string> = {
  'writes-path': 'the call says that it writes this file',
  'mentions-name': "the file's name appears in the input of a running call",
  'only-call': 'the only call running when the file changed',
};

function inputReader(store: Store, turns: readonly Turn[]): RunIndex['inputOf'] {
  const replies = new Map<number, Block[]>();
  return ({ turnId, callId }) => {
    const turn = replies.has(turnId) ? undefined : turns.find(({ id }) => id === turnId);
    if (turn) replies.set(turnId, readReply(store, turn));
    const blocks = replies.get(turnId)?.filter((block) => block.type === 'tool-call');
    return blocks?.find(({ id }) => id === callId)?.input;
  };
}

function mentions(input: unknown, text: string): boolean {
  return text !== '' && JSON.stringify(input ?? null).includes(JSON.stringify(text).slice(1, -1));
}

/** Only the latest turn that has such a call counts, and two in it leave the question open. */
function soleCall(calls: readonly ToolCall[], rule: string): Guess | undefined {
  const [call, another] = calls.filter(({ turnId }) => turnId === calls.at(-1)?.turnId);
  return call && !another ? { call, rule } : undefined;
}

/** The calls of the same or the previous turn. With subagents at work, an older one may still be running too. */
function callsAround({ turns, calls }: RunIndex, { at }: RunEvent): ToolCall[] {
  const begun = turns.filter(({ startedAt }) => startedAt <= at);
  const recent = new Set(begun.slice(-2).map(({ id }) => id));
  return calls.filter((call) => recent.has(call.turnId) || (call.at <= at && at <= (call.result?.at ?? 0)));
}

function causeOfChange(runIndex: RunIndex, change: EventOf<'fs.change'>): Guess | undefined {
  const { store, run, firstSnapshot } = runIndex;
  // Another recorder's changes bear the time of the snapshot, which says nothing of what was running.
  if (!firstSnapshot?.origin) {
    const calls = callsAround(runIndex, change).filter((call) => call.seq < change.seq);
    const naming = calls.filter((call) => mentions(runIndex.inputOf(call), change.path));
    return soleCall(naming, 'changed path appears in tool input, same or previous turn');
  }
  const root = realPath(rootOf(run, firstSnapshot));
  const paths = [change.path, change.from ?? change.path].map((path) => join(root, path));
  const cause = findChangingCall(store, run, paths, change.at);
  return cause && { call: cause.call, rule: BY_EVIDENCE[cause.evidence] };
}

/** An agent may wrap the command in a script of its own, so either may hold the other. */
function causeOfCommand(runIndex: RunIndex, exec: EventOf<'shell.exec'>): Guess | undefined {
  const longest = exec.argv.reduce((most, word) => (word.length > most.length ? word : most), '');
  const letters = (text: string): string => text.replace(/['"\\]/g, '');
  const matching = callsAround(runIndex, exec).filter((call) => {
    const input = runIndex.inputOf(call);
    const command = letters(asString(asObject(input).command) ?? '');
    return mentions(input, longest) || (command !== '' && letters(longest).includes(command));
  });
  return soleCall(matching, 'argv matches tool input, same or previous turn');
}

function causeOfSubagent({ turns, calls }: RunIndex, { id, lane, startedAt }: Turn): Guess | undefined {
  if (lane.kind !== 'subagent' || turns.find((turn) => turn.lane.id === lane.id)?.id !== id) return undefined;
  const begun = new Set(turns.filter((turn) => turn.startedAt < startedAt).map((turn) => turn.id));
  const delegating = calls.filter(({ kind, turnId }) => kind === 'subagent' && begun.has(turnId));
  return soleCall(delegating, 'the last call to start a subagent before this one began');
}

function guessFor(runIndex: RunIndex, event: RunEvent): Guess | undefined {
  if (event.kind === 'fs.change') return causeOfChange(runIndex, event);
  if (event.kind === 'shell.exec') return causeOfCommand(runIndex, event);
  return event.kind === 'model.request' ? causeOfSubagent(runIndex, event.turn) : undefined;
}

/** Worked out on each reading, and only for events that have no recorded cause. */
function inferredEdges(store: Store, run: Run, events: readonly RunEvent[], recorded: readonly Edge[]): Edge[] {
  const turns = events.flatMap((event) => (event.kind === 'model.request' ? event.turn : []));
  const calls = events.flatMap((event) => (event.kind === 'tool.call' ? event.call : []));
  const firstSnapshot = events.find((event) => event.kind === 'fs.snapshot');
  const runIndex = { store, run, turns, calls, firstSnapshot, inputOf: inputReader(store, turns) };
  const explained = new Set(recorded.map(({ to }) => to));
  return events.flatMap((event): Edge[] => {
    const guess = explained.has(event.seq) ? undefined : guessFor(runIndex, event);
    return guess ? [{ from: guess.call.seq, to: event.seq, kind: 'inferred', rule: guess.rule }] : [];
  });
}

function nodesOf(events: readonly RunEvent[]): GraphNode[] {
  const requests = events.filter(({ kind }) => kind === 'model.request');
  const numbers = new Map(requests.map(({ turnId }, index) => [turnId, index + 1]));
  let begun = 0;
  return events.map((event) => {
    const { seq, at, kind, turnId } = event;
    const { label, detail, failed = false } = describeEvent(event);
    if (kind === 'model.request') begun++;
    const turn = numbers.get(turnId) ?? begun;
    return { seq, at, turn, kind, label: oneLine(label), detail: oneLine(detail), failed };
  });
}

export function requireNode({ runId, nodes }: Graph, seq: number): GraphNode {
  const node = nodes.find((one) => one.seq === seq);
  if (node) return node;
  throw new HerdlensError('no-such-event', `${runId} has no event ${seq}. See \`herdlens events ${runId}\`.`);
}

/** What caused what in a run. With `to`, only that event and what led to it. */
export function graphOf(store: Store, run: Run, { to }: { to?: Position } = {}): Graph {
  const events = readEvents(store, run.id).map((event) => withLayerFacts(store, run.id, event));
  const recorded = recordedEdges(store, run.id, events);
  const edges = [...recorded, ...inferredEdges(store, run, events, recorded)];
  const graph = { runId: run.id, nodes: nodesOf(events), edges: edges.sort((a, b) => a.to - b.to || a.from - b.from) };
  return to === undefined ? graph : ancestry(graph, requireNode(graph, seqAt(store, run.id, to)).seq);
}
