// Gemini CLI appends an answer again each time that it changes. It also writes down history that it rewrites, as after a
// compaction: those copies name no model and have no tokens. A rewind is ignored, since what it drops was paid for.
import { basename } from 'node:path';
import type { Message } from '#server/model/conversation.ts';
import { asArray, asObject, asString, type JsonObject } from '#server/model/json.ts';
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
  type Origin,
  type Position,
  type Reader,
  type Reading,
  timeOf,
  UNKNOWN_COUNTS,
} from '../transcript/format.ts';
import { callsIn, hasKnownTokens, meteringOf, promptIn, replyIn, resultsIn, textsIn, withCalls } from './messages.ts';
import { idFromSiblings, idInName, isInChats, parentOf, projectOf } from './paths.ts';

const SUMMARY_TAG = '<state_snapshot>';
const CANCELLED = 'Request cancelled.';
const API_ERROR = '[API Error: ';

interface Memory {
  id?: string;
  isSubagent?: boolean;
  model?: string;
  startedAt?: number;
}

/** `at` is when a message was first written. */
type Call = { message: JsonObject; at: number };

function isSummary({ type, content }: JsonObject): boolean {
  return type === 'user' && textsIn(content).some((text) => text.includes(SUMMARY_TAG) && text.trimEnd().endsWith('>'));
}

/** How a prompt ended without an answer, if this message tells of that. */
function failureIn({ type, content }: JsonObject): Partial<FoundTurn> | undefined {
  const [text = ''] = textsIn(content);
  if (type === 'info' && text === CANCELLED) return { outcome: 'aborted' };
  if (type !== 'error' || !text.startsWith(API_ERROR)) return undefined;
  return { outcome: 'error', error: text, status: Number(/\bcode\W+(\d{3})\b/.exec(text)?.[1]) || null };
}

function open({ path, configDir, modifiedAt, from, emit }: Reading<Memory>): Reader {
  const memory: Memory = { ...from.memory };
  const [cwd, parent] = [projectOf(path, configDir), parentOf(path)];
  const earlier = new Set<unknown>();
  let at = modifiedAt;
  /** An answer's input is in the answer before it, so reading starts again from there. */
  let bookmark: Bookmark = from;
  let answerStart: Bookmark = from;
  let answer: (Call & { input: Message[] }) | undefined;
  let failure: Call | undefined;
  const [results, prompts]: [Message[], Message[]] = [[], []];

  function owner(): Origin & { lane: Lane } {
    memory.id ??= idFromSiblings(path);
    const isSubagent = parent !== undefined || memory.isSubagent;
    const lane: Lane = isSubagent ? { kind: 'subagent', id: idInName(path), label: null } : MAIN_LANE;
    return { sessionId: parent ?? memory.id, cwd, lane };
  }

  function takeInput(): Message[] {
    return [...results.splice(0), ...prompts.splice(0)];
  }

  function turnOf({ message, at }: Call, input: Message[]): FoundTurn {
    const facts = { marks: [markOf('gemini', message.id)], model: asString(message.model) ?? memory.model ?? null };
    return { kind: 'turn', ...NO_FACTS, ...owner(), ...facts, at, endedAt: at, input, reply: [] };
  }

  /** Called once the last answer can change no more, or the file ends. */
  function endAnswer(): void {
    if (answer) {
      const { message, input } = answer;
      // Older releases write a tool call only once it has ended.
      const goesOn = callsIn(message).length > 0 || textsIn(message.content).length === 0;
      const stopReason = goesOn ? 'tool_use' : 'end_turn';
      emit({ ...turnOf(answer, input), ...meteringOf(message), reply: replyIn(message), stopReason });
      earlier.add(message.id);
      const blocks = resultsIn(message);
      if (blocks.length > 0) addMessage(results, { role: 'user', blocks });
    }
    if (failure) emit({ ...turnOf(failure, takeInput()), ...failureIn(failure.message) });
    answer = failure = undefined;
  }

  function readAnswer(message: JsonObject, position: Position): void {
    if (answer && answer.message.id === message.id) answer.message = message;
    // Calls that end after a notice are written as a message of their own.
    else if (answer && !message.tokens && callsIn(message).length > 0 && textsIn(message.content).length === 0)
      answer.message = withCalls(answer.message, callsIn(message));
    else if (!earlier.has(message.id)) {
      endAnswer();
      [bookmark, answerStart] = [answerStart, { ...position, memory: { ...memory } }];
      answer = { message, at, input: takeInput() };
      memory.model = asString(message.model) ?? memory.model;
    }
  }

  function readSummary({ id }: JsonObject): void {
    endAnswer();
    const { sessionId, lane } = owner();
    const event = { kind: 'compaction', trigger: null, tokensBefore: null } as const;
    if (lane.kind === 'main') emit({ kind: 'event', sessionId, at, marks: [markOf('gemini', id)], event });
  }

  function readPrompt(message: JsonObject): void {
    const blocks = promptIn(message);
    if (blocks.length === 0) return;
    endAnswer();
    addMessage(prompts, { role: 'user', blocks });
  }

  function readMessage(message: JsonObject, position: Position): void {
    const { type, model, tokens } = message;
    at = timeOf(message.timestamp) ?? at;
    memory.startedAt ??= at;
    if (isSummary(message)) readSummary(message);
    else if (type === 'user') readPrompt(message);
    else if (type === 'gemini' && (model || tokens)) readAnswer(message, position);
    else if (type === 'gemini') prompts.length = 0;
    else if (failureIn(message)) failure ??= { message, at };
  }

  /** Of a whole history, only a summary is new, unless the file starts with it. */
  function readHistory(messages: unknown, position: Position): void {
    const history = asArray(messages).map(asObject);
    const isFirst = memory.model === undefined && prompts.length === 0;
    for (const message of isFirst ? history : history.filter(isSummary)) readMessage(message, position);
  }

  function read(record: JsonObject, position: Position): void {
    const { sessionId, kind, summary, messages } = asObject(record.$set ?? record);
    memory.id ??= asString(sessionId);
    memory.isSubagent ||= kind === 'subagent';
    if (asString(summary) && owner().lane.kind === 'main')
      emit({ kind: 'fields', sessionId: owner().sessionId, fields: { title: asString(summary) } });
    if (typeof record.id === 'string') readMessage(record, position);
    else readHistory(messages, position);
  }

  function finish(): FoundTurn | undefined {
    endAnswer();
    const { lane, ...origin } = owner();
    // A subagent ends with a tool call, whose result no model reads.
    if (lane.kind !== 'main') return undefined;
    const fields = memory.startedAt && loggedBranchFields(cwd, memory.startedAt, at);
    if (fields) emit({ kind: 'fields', sessionId: origin.sessionId, fields });
    return abandonedTurn(origin, lane, at, takeInput());
  }

  return { read, finish, bookmark: () => bookmark };
}

/** Until April 2026, a session was one JSON document. */
function recordsIn(document: unknown): unknown[] | undefined {
  const { messages, sessionId, kind, summary } = asObject(document);
  // The summary comes last, since a change to the first record has the whole file read again.
  return Array.isArray(messages) ? [{ sessionId, kind }, ...messages, { $set: { summary } }] : undefined;
}

function problemIn(record: JsonObject): string | undefined {
  const messages = [record, ...asArray(asObject(record.$set ?? record).messages).map(asObject)];
  return messages.every(hasKnownTokens) ? undefined : UNKNOWN_COUNTS;
}

export const gemini: Format = {
  storage: { kind: 'json-lines', olderRecords: recordsIn },
  roots: ['tmp'],
  sessionDepth: 2,
  maxDepth: 3,
  isTranscript: (name) => /^session-.*\.json$|\.jsonl$/.test(name),
  isRedundant: (path) => !isInChats(path),
  isBookkeeping: (record) =>
    ['sessionId', '$set', '$patch', '$rewindTo'].some((key) => key in record) ||
    ['user', 'info', 'warning', 'error'].includes(String(record.type)),
  // Subagents come last, as do the copies that `--session-file` makes, whose names have no date.
  sortKey: (path) => (/^session-\d{4}-/.test(basename(path)) ? basename(path) : '~'),
  sessionOf: idInName,
  problemIn,
  open,
  notes: {
    'side-calls': 'Gemini CLI keeps no usage of its side calls, such as a compaction or the choice of a model.',
  },
};
