// Pi appends each message whole. A branch stays in its session's file, and a fork's file opens with a copy of its parent's.
import { basename } from 'node:path';
import type { Message } from '#server/model/conversation.ts';
import type { Billing } from '#server/model/cost.ts';
import type { EventData } from '#server/model/event.ts';
import { asNumber, asObject, asString, type JsonObject } from '#server/model/json.ts';
import { type Lane, MAIN_LANE } from '#server/model/turn.ts';
import { abandonedTurn } from '../transcript/abandoned.ts';
import { addMessage } from '../transcript/bounded.ts';
import { loggedBranchFields } from '../transcript/branches.ts';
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
import { answerOf, hasKnownUsage, inputOf, meteringOf, subagentsIn } from './messages.ts';
import { parentOf, sessionOf } from './paths.ts';

const NEWEST_VERSION = 3;
/** A compaction within a prompt makes two summaries, and notes the sum of their usage. */
const SPLIT_SUMMARY = '**Turn Context (split turn):**';
const BOOKKEEPING = 'session session_info model_change thinking_level_change label custom custom_message'.split(' ');

interface Memory {
  id: string;
  cwd: string;
  at: number;
  startedAt?: number;
  /** The session that this one was forked from, and when. Older entries are copies. */
  fork?: { from: string; at: number };
  model?: string;
  lastEntry?: string;
}

type Owner = Pick<FoundTurn, 'sessionId' | 'cwd' | 'lane' | 'branchedFrom'>;

function open({ path, modifiedAt, from, emit }: Reading<Memory>): Reader {
  const memory: Memory = { id: sessionOf(path), cwd: '', at: modifiedAt, ...from.memory };
  const parent = parentOf(path);
  let bookmark: Bookmark = from;
  let waiting: Message[] = [];

  function owner(): Owner {
    const { id, cwd, at, fork } = memory;
    if (fork && at < fork.at) return { sessionId: fork.from, cwd, lane: MAIN_LANE };
    if (parent) return { sessionId: parent, cwd, lane: { kind: 'subagent', id, label: null } };
    return { sessionId: id, cwd, lane: MAIN_LANE, branchedFrom: fork?.from };
  }

  function note(entry: JsonObject, event: EventData): void {
    const { sessionId, lane } = owner();
    const marks = [markOf('pi', event.kind, entry.id, memory.at)];
    if (lane.kind === 'main') emit({ kind: 'event', sessionId, at: memory.at, marks, event });
  }

  function emitAnswer(message: JsonObject, input: Message[], lane: Lane, endedAt?: number): void {
    const at = timeOf(message.timestamp) ?? memory.at;
    emit({ kind: 'turn', ...owner(), ...answerOf(message), lane, input, at, endedAt: endedAt ?? at });
  }

  function emitSideCall(entry: JsonObject, raw: unknown, label: string, model: unknown, billing: Billing | null): void {
    const metering = meteringOf(raw);
    if (!metering.usage) return;
    const [{ at }, own] = [memory, owner()];
    const call = { marks: [markOf('pi', label, entry.id, at)], at, endedAt: at, input: [], reply: [] };
    const lane: Lane = { kind: 'side', id: own.lane.id, label };
    emit({ kind: 'turn', ...NO_FACTS, ...own, ...metering, ...call, lane, billing, model: asString(model) ?? null });
  }

  /** A tool's own usage is the sum of its subagents', if it has any. It names no model, so only Pi can price it. */
  function readToolCalls(entry: JsonObject, result: JsonObject): void {
    const subagents = subagentsIn(result);
    for (const [index, { name, messages }] of subagents.entries()) {
      const lane: Lane = { kind: 'subagent', id: `${asString(result.toolCallId)}-${index}`, label: name };
      const inputs: Message[] = [];
      for (const message of messages) {
        const input = inputOf(message);
        if (input) addMessage(inputs, input);
        else if (message.role === 'assistant') emitAnswer(message, inputs.splice(0), lane);
      }
    }
    if (subagents.length > 0 || !result.usage) return;
    const reportedUsd = asNumber(asObject(asObject(result.usage).cost).total) || undefined;
    emitSideCall(entry, result.usage, asString(result.toolName) ?? 'tool', null, { summedCalls: 1, reportedUsd });
  }

  function readMessage(entry: JsonObject, message: JsonObject): void {
    const input = inputOf(message);
    if (input) addMessage(waiting, input);
    if (message.role === 'toolResult') readToolCalls(entry, message);
    if (message.role !== 'assistant') return;
    memory.model = asString(message.model) ?? memory.model;
    emitAnswer(message, waiting, owner().lane, memory.at);
    waiting = [];
  }

  function readHeader({ id, cwd, parentSession }: JsonObject): void {
    const source = asString(parentSession);
    memory.id = asString(id) || memory.id;
    memory.cwd = asString(cwd) ?? '';
    memory.startedAt = memory.at;
    memory.fork = source ? { from: sessionOf(source), at: memory.at } : undefined;
  }

  function readCompaction(entry: JsonObject): void {
    const isSplit = asString(entry.summary)?.includes(SPLIT_SUMMARY);
    emitSideCall(entry, entry.usage, 'compaction', memory.model, isSplit ? { summedCalls: 2 } : null);
    note(entry, { kind: 'compaction', trigger: null, tokensBefore: asNumber(entry.tokensBefore) ?? null });
  }

  function read(entry: JsonObject, position: Position): void {
    if (waiting.length === 0) bookmark = { ...position, memory: { ...memory } };
    memory.at = timeOf(entry.timestamp) ?? memory.at;
    if (memory.lastEntry && entry.parentId !== undefined && entry.parentId !== memory.lastEntry)
      note(entry, { kind: 'note', rule: 'branch', text: 'Went back to an earlier point in the conversation.' });
    if (entry.parentId !== undefined) memory.lastEntry = asString(entry.id);

    const { type, usage } = entry;
    if (type === 'message') readMessage(entry, asObject(entry.message));
    else if (type === 'session') readHeader(entry);
    else if (type === 'model_change') memory.model = asString(entry.modelId);
    else if (type === 'compaction') readCompaction(entry);
    else if (type === 'session_info' && !parent)
      emit({ kind: 'fields', sessionId: owner().sessionId, fields: { title: asString(entry.name) } });
    else emitSideCall(entry, usage, asString(entry.kind ?? type) ?? '', entry.model ?? memory.model, null);
  }

  function finish(): FoundTurn | undefined {
    const { id, cwd, startedAt, at } = memory;
    const fields = startedAt && !parent && loggedBranchFields(cwd, startedAt, at);
    if (fields) emit({ kind: 'fields', sessionId: id, fields });
    const { lane, ...origin } = owner();
    const isCopy = origin.sessionId !== (parent ?? id);
    return isCopy ? undefined : abandonedTurn(origin, lane, at, waiting);
  }

  return { read, finish, bookmark: () => bookmark };
}

function problemIn(entry: JsonObject): string | undefined {
  if (entry.type === 'session' && Number(entry.version) > NEWEST_VERSION)
    return `It begins a session of version ${Number(entry.version)}, and this herdlens knows up to ${NEWEST_VERSION}.`;
  const holder = entry.type === 'message' ? asObject(entry.message) : entry;
  return hasKnownUsage(holder) ? undefined : UNKNOWN_COUNTS;
}

export const pi: Format = {
  storage: { kind: 'json-lines' },
  roots: ['sessions'],
  sessionDepth: 1,
  isTranscript: (name) => name.endsWith('.jsonl'),
  // The pi-subagents extension keeps a second copy of each subagent's messages there.
  isRedundant: (path) => path.includes('/subagent-artifacts/'),
  isBookkeeping: ({ type, message }) =>
    BOOKKEEPING.includes(String(type)) || ['system', 'user', 'bashExecution'].includes(String(asObject(message).role)),
  // A name starts with the session's time, so a parent comes before its forks.
  sortKey: (path) => (parentOf(path) ? '~' : basename(path)),
  sessionOf,
  problemIn,
  open,
};
