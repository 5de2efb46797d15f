// Copilot logs a session's events in one file, with those of its subagents among them.
import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Block, Message } from '#server/model/conversation.ts';
import { asNumber, asObject, asString, type JsonObject } from '#server/model/json.ts';
import { type Lane, MAIN_LANE } from '#server/model/turn.ts';
import { abandonedTurn } from '../transcript/abandoned.ts';
import { addMessage, boundedBlock } from '../transcript/bounded.ts';
import { branchFields } from '../transcript/branches.ts';
import {
  type Bookmark,
  type Format,
  type FoundTurn,
  markOf,
  NO_FACTS,
  type Position,
  type Reader,
  type Reading,
  timeOf,
  UNKNOWN_COUNTS,
} from '../transcript/format.ts';
import { abortedResult, promptBlock, replyBlocks, resultBlock } from './messages.ts';
import { hasCounts, meteringOf, type Sums, sumsIn, sumsSince } from './usage.ts';

interface Memory {
  cwd: string;
  branch?: string;
  startedAt: number;
  model: string | null;
  /** The session that made the calls before `startedAt`, which a fork opens with. */
  parent?: string;
  /** The kind of each subagent, by its id. */
  subagents: Record<string, string | undefined>;
  /** As Copilot last quit. */
  sums: Sums;
  /** Since the session was last resumed: its answers, and whether any had its usage written. */
  answers: number;
  isMetered: boolean;
}

/** What is under way in one lane. */
interface Thread {
  waiting: Message[];
  turn?: FoundTurn;
  /** The names of the tools that have no result yet, by call. */
  running: Map<string, string>;
}

interface Event {
  id: unknown;
  /** Of the subagent, or null. */
  agentId: string | null;
  data: JsonObject;
}

const SIDE_CALL = /^conversation-(background|sampling|compaction)$/;
const SUMMED_USAGE =
  'This release of Copilot wrote usage only as it quit, so the last prompt before that carries the sum.';

function sessionOf(path: string): string {
  return basename(dirname(path));
}

function titleOf(path: string): string | undefined {
  try {
    const yaml = readFileSync(join(dirname(path), 'workspace.yaml'), 'utf8');
    // A title of several lines starts with `|` or `>`, and is left out.
    return /^(?:name|summary): (['"]?)([^|>].*)\1$/m.exec(yaml)?.[2];
  } catch {
    return undefined;
  }
}

function open({ path, modifiedAt, from, emit }: Reading<Memory>): Reader {
  const sessionId = sessionOf(path);
  const initial = { cwd: '', startedAt: 0, model: null, subagents: {}, sums: {}, answers: 0, isMetered: false };
  const memory: Memory = { ...initial, ...from.memory };
  const threads = new Map<string | null, Thread>();
  let bookmark: Bookmark = from;
  let at = modifiedAt;

  function threadOf(agentId: string | null): Thread {
    const thread = threads.get(agentId) ?? { waiting: [], running: new Map() };
    threads.set(agentId, thread);
    return thread;
  }

  function author(): string {
    return (at < memory.startedAt && memory.parent) || sessionId;
  }

  /** A fork's copy of an event keeps its id. */
  function turnOf(eventId: unknown, lane: Lane, input: Message[] = []): FoundTurn {
    const { cwd, model, parent } = memory;
    const origin = { sessionId: author(), cwd, branchedFrom: author() === sessionId ? parent : undefined };
    const marks = [markOf('copilot', eventId ?? [sessionId, at])];
    return { kind: 'turn', ...NO_FACTS, ...origin, marks, lane, model, at, endedAt: at, input, reply: [] };
  }

  function endTurn(thread: Thread): void {
    if (thread.turn) emit(thread.turn);
    thread.turn = undefined;
  }

  /** One call's usage and the parts of its answer are events of their own, which share its response's id. */
  function callOf({ id, agentId, data }: Event): FoundTurn {
    const thread = threadOf(agentId);
    const responseId = asString(data.apiCallId) ?? null;
    if (thread.turn && responseId !== null && thread.turn.responseId === responseId) return thread.turn;
    endTurn(thread);
    const lane: Lane = agentId
      ? { kind: 'subagent', id: agentId, label: memory.subagents[agentId] ?? null }
      : MAIN_LANE;
    const model = asString(data.model) ?? memory.model;
    thread.turn = { ...turnOf(id, lane, thread.waiting.splice(0)), responseId, model };
    return thread.turn;
  }

  function addInput({ agentId }: Event, block: Block): void {
    const thread = threadOf(agentId);
    endTurn(thread);
    addMessage(thread.waiting, { role: 'user', blocks: [block] });
  }

  function readContext({ cwd, branch }: JsonObject): void {
    memory.cwd ||= asString(cwd) ?? '';
    memory.branch ??= asString(branch);
  }

  function readUsage(event: Event): void {
    const usage = asObject(event.data.usage);
    const purpose = SIDE_CALL.exec(asString(usage.interactionType) ?? '')?.[1];
    memory.isMetered = true;
    if (!event.agentId && at < memory.startedAt) memory.parent = asString(asObject(usage.accounting).sourceSessionId);
    const facts = { ...meteringOf(usage), model: asString(usage.model) ?? memory.model };
    if (!purpose) {
      Object.assign(callOf({ ...event, data: usage }), facts, { declaredTokens: asNumber(usage.maxPromptTokens) });
    } else if (purpose !== 'compaction') {
      // A compaction's usage is in the event that ends it.
      emit({ ...turnOf(event.id, { kind: 'side', id: event.agentId, label: purpose }), ...facts });
    }
  }

  function readAnswer(event: Event): void {
    const turn = callOf(event);
    const { running } = threadOf(event.agentId);
    if (turn.stopReason === null) memory.answers++;
    for (const block of replyBlocks(event.data)) {
      turn.reply.push(boundedBlock(block));
      if (block.type === 'tool-call') running.set(block.id, block.name);
    }
    turn.endedAt = at;
    turn.stopReason = turn.reply.some(({ type }) => type === 'tool-call') ? 'tool_use' : 'end_turn';
  }

  /** A command that the user ran with `!` has a result too, but no call. */
  function readResult(event: Event): void {
    const { running } = threadOf(event.agentId);
    const callId = asString(event.data.toolCallId) ?? '';
    const tool = running.get(callId);
    running.delete(callId);
    if (tool !== undefined) addInput(event, resultBlock(event.data, tool));
  }

  /** Ends the work of a lane with a turn that has no answer, if anything was still to be answered. */
  function readStop(event: Event, ending: Partial<FoundTurn>): void {
    const thread = threadOf(event.agentId);
    endTurn(thread);
    for (const callId of thread.running.keys()) addInput(event, abortedResult(callId));
    thread.running.clear();
    if (thread.waiting.length > 0) Object.assign(callOf(event), ending);
    endTurn(thread);
  }

  function readCompaction({ id, agentId, data }: Event): void {
    const used = asObject(data.compactionTokensUsed);
    const turn = turnOf(id, { kind: 'side', id: agentId, label: 'compaction' });
    const reply = [boundedBlock({ type: 'text', text: asString(data.summaryContent) ?? '' })];
    if (hasCounts(used)) emit({ ...turn, ...meteringOf(used), model: asString(used.model) ?? turn.model, reply });
    if (!data.success || agentId) return;
    const trigger = data.trigger === 'manual' ? 'manual' : 'auto';
    const event = { kind: 'compaction', trigger, tokensBefore: asNumber(data.preCompactionTokens) ?? null } as const;
    emit({ kind: 'event', sessionId: author(), at, marks: [markOf('copilot', id, 'event')], event });
  }

  function readShutdown({ id, data }: Event): void {
    // A call that was under way will never get its result.
    for (const thread of threads.values()) thread.running.clear();
    const sums = sumsIn(data);
    const unwritten = memory.isMetered ? {} : sumsSince(memory.sums, sums, memory.answers);
    for (const [model, { calls, usage }] of Object.entries(unwritten).filter(([, { calls }]) => calls > 0)) {
      const turn = turnOf([id, model], { kind: 'side', id: null, label: 'sum' });
      emit({ ...turn, model, usage, billing: { summedCalls: calls } });
      const event = { kind: 'note', rule: 'summed-usage', text: SUMMED_USAGE } as const;
      emit({ kind: 'event', sessionId: author(), at, marks: [markOf('copilot', author(), 'note')], event });
    }
    Object.assign(memory, { sums, answers: 0, isMetered: false });
  }

  function readStart({ data }: Event): void {
    Object.assign(memory, { startedAt: at, model: asString(data.selectedModel) ?? null });
    readContext(asObject(data.context));
  }

  function readModel({ agentId, data }: Event): void {
    if (!agentId) memory.model = asString(data.newModel) ?? memory.model;
  }

  function readSubagentStart({ agentId, data }: Event): void {
    memory.subagents = { ...memory.subagents, [String(agentId ?? data.toolCallId)]: asString(data.agentName) };
  }

  function readSubagentEnd(event: Event): void {
    readStop({ ...event, agentId: String(event.agentId ?? event.data.toolCallId) }, { outcome: 'aborted' });
  }

  function readError(event: Event): void {
    const { message, statusCode } = event.data;
    readStop(event, { outcome: 'error', error: asString(message) ?? null, status: asNumber(statusCode) ?? null });
  }

  const readers = new Map<unknown, (event: Event) => void>([
    ['session.start', readStart],
    ['session.context_changed', ({ data }) => readContext(data)],
    ['session.resume', () => Object.assign(memory, { answers: 0, isMetered: false })],
    ['session.model_change', readModel],
    ['subagent.started', readSubagentStart],
    ['subagent.completed', readSubagentEnd],
    ['subagent.failed', readSubagentEnd],
    ['user.message', (event) => addInput(event, promptBlock(event.data, event.agentId !== null))],
    ['session.usage_record', readUsage],
    ['assistant.message', readAnswer],
    ['assistant.turn_end', ({ agentId }) => endTurn(threadOf(agentId))],
    ['tool.execution_start', ({ agentId }) => endTurn(threadOf(agentId))],
    ['tool.execution_complete', readResult],
    ['abort', (event) => readStop(event, { outcome: 'aborted' })],
    ['session.error', readError],
    ['session.compaction_complete', readCompaction],
    ['session.shutdown', readShutdown],
  ]);

  function read(line: JsonObject, position: Position): void {
    for (const [id, { turn, waiting, running }] of threads)
      if (!turn && waiting.length + running.size === 0) threads.delete(id);
    if (threads.size === 0) bookmark = { ...position, memory: { ...memory } };
    at = timeOf(line.timestamp) ?? at;
    const data = asObject(line.data);
    const agentId = asString(line.agentId ?? data.parentToolCallId) ?? null;
    readers.get(line.type)?.({ id: line.id, agentId, data });
  }

  function finish(): FoundTurn | undefined {
    for (const thread of threads.values()) endTurn(thread);
    const { cwd, branch, startedAt } = memory;
    const title = titleOf(path);
    const fields = { ...(title && { title }), ...(branch && branchFields(branch, cwd, startedAt, at)) };
    emit({ kind: 'fields', sessionId, fields });
    return abandonedTurn({ sessionId, cwd }, MAIN_LANE, at, threadOf(null).waiting);
  }

  return { read, finish, bookmark: () => bookmark };
}

function problemIn({ type, data }: JsonObject): string | undefined {
  const { usage, modelMetrics } = asObject(data);
  const sums =
    type === 'session.shutdown' ? Object.values(asObject(modelMetrics)).map((each) => asObject(each).usage) : [];
  const counts = type === 'session.usage_record' ? [usage] : sums;
  return counts.every(hasCounts) ? undefined : UNKNOWN_COUNTS;
}

export const copilot: Format = {
  storage: { kind: 'json-lines' },
  roots: ['session-state'],
  sessionDepth: 0,
  maxDepth: 1,
  isTranscript: (name) => name === 'events.jsonl',
  isBookkeeping: ({ type }) => /^(session|system|user|hook|tool|permission)\./.test(asString(type) ?? ''),
  sessionOf,
  problemIn,
  open,
};
