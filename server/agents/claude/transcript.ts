import { basename, join } from 'node:path';
import type { Message } from '#server/model/conversation.ts';
import type { EventData } from '#server/model/event.ts';
import { asNumber, asObject, asString, type JsonObject } from '#server/model/json.ts';
import type { BranchChange } from '#server/model/ledger.ts';
import { readEntry } from '#server/wire/messages/dialect.ts';
import { fallbackModel, updateUsage } from '#server/wire/messages/usage.ts';
import { abandonedTurn } from '../transcript/abandoned.ts';
import { addMessage, boundedBlock } from '../transcript/bounded.ts';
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
} from '../transcript/format.ts';
import { sidecar } from '../transcript/sidecar.ts';
import { autoCompactWindow } from './auto-compact.ts';
import { registry } from './open-sessions.ts';
import {
  continues,
  copiedFrom,
  failureOf,
  inputOf,
  isAnswer,
  isBookkeeping,
  isFailure,
  laneOf,
  largeWindowModels,
  marksOf,
  meteringOf,
  openingOf,
  type Progress,
  problemIn,
  runFieldsOf,
  sideCallOf,
  skimming,
  windowBetasOf,
} from './transcript-lines.ts';

interface Memory {
  sessionId: string;
  cwd: string;
  at: number;
  betas?: string;
  largeWindowModels?: string[];
  branches?: BranchChange[];
  /** The session that the last copied response came from. */
  parent?: string;
  /** The model of the side call last sent. */
  sideModel?: string;
  /** Each recent prompt's line, by the line that it followed. */
  prompts: [parent: string, uuid: string][];
}

const PROMPTS_REMEMBERED = 20;

function sessionOf(path: string): string {
  return basename(path.replace(/\/subagents\/.*/, ''), '.jsonl');
}

/** No transcript says what the setting was, so it is taken to have been what it is now. */
function windowSetIn(configDir: string, cwd: string): number | undefined {
  const projects = ['settings.json', 'settings.local.json'].map((name) => join(cwd, '.claude', name));
  return autoCompactWindow([join(configDir, 'settings.json'), ...(cwd ? projects : [])].map(sidecar));
}

function open({ path, configDir, modifiedAt, from, wantsText, emit }: Reading<Memory>): Reader {
  const memory: Memory = { sessionId: sessionOf(path), cwd: '', at: modifiedAt, prompts: [], ...from.memory };
  const agentType = asString(sidecar(path.replace(/\.jsonl.*$/, '.meta.json')).agentType);
  // Both are by lane, because older versions wrote subagents into their parent's file.
  const answers = new Map<string | null, Progress & { turn: FoundTurn; usage?: JsonObject }>();
  const waiting = new Map<string | null, Message[]>();
  let bookmark: Bookmark = from;
  let inputStart: Bookmark | undefined;
  let lastInput: JsonObject = {};
  let settings: { window: number | undefined } | undefined;

  function closeAnswers(lane: string | null): void {
    for (const [id, { turn }] of answers) {
      if (lane !== null && id !== lane) continue;
      settings ??= { window: wantsText ? windowSetIn(configDir, memory.cwd) : undefined };
      // A larger prompt shows that the setting is newer than the turn.
      const isWithin = (turn.contextTokens ?? 0) <= (settings.window ?? 0);
      emit(isWithin && id === null ? { ...turn, declaredTokens: settings.window } : turn);
      answers.delete(id);
    }
  }

  function newTurn(line: JsonObject, marks = [markOf('claude', line.uuid, memory.at)]): FoundTurn {
    const { cwd, at, betas } = memory;
    const source = copiedFrom(line);
    const [sessionId, branchedFrom] = source ? [source] : [memory.sessionId, memory.parent];
    const lane = laneOf(line, agentType);
    return {
      kind: 'turn',
      sessionId,
      cwd,
      branchedFrom,
      marks,
      lane,
      at,
      endedAt: at,
      betas,
      input: [],
      reply: [],
      ...NO_FACTS,
    };
  }

  function bookmarkAt({ offset, line }: Position): Bookmark {
    return { offset, line, memory: { ...memory } };
  }

  function beginTurn(turn: FoundTurn, position: Position): FoundTurn {
    closeAnswers(turn.lane.id);
    turn.input = waiting.get(turn.lane.id) ?? [];
    waiting.delete(turn.lane.id);
    const start = turn.input.length > 0 ? inputStart : bookmarkAt(position);
    if (start && answers.size + waiting.size === 0) bookmark = start;
    inputStart = undefined;
    return turn;
  }

  function note(line: JsonObject, event: EventData): void {
    if (line.isSidechain === true) return;
    closeAnswers(null);
    const { sessionId, at, marks } = newTurn(line);
    emit({ kind: 'event', sessionId, at, marks: marks.map((mark) => mark + event.kind), event });
  }

  function readAnswer(line: JsonObject, position: Position): void {
    const message = asObject(line.message);
    const { id: lane } = laneOf(line, agentType);
    let answer = answers.get(lane);
    if (answer && continues(answer, line, waiting.has(lane))) inputStart = undefined;
    else {
      memory.parent = copiedFrom(line) ?? memory.parent;
      const opening = openingOf(line);
      const names = { responseId: opening.id ?? null, model: asString(message.model) ?? null };
      const marked = marksOf(line, opening);
      const turn = Object.assign(beginTurn(newTurn(line, marked.marks), position), marked, names);
      answer = { turn, first: opening, isUnfinished: true };
      answers.set(lane, answer);
    }
    answer.isUnfinished = message.stop_reason === null;
    const { turn } = answer;
    answer.usage = answer.usage ? updateUsage(answer.usage, message.usage) : asObject(message.usage);
    const metering = meteringOf(answer.usage);
    // Early lines hold an unfinished output count.
    if ((metering.usage?.output ?? -1) >= (turn.usage?.output ?? 0)) Object.assign(turn, metering);
    turn.model = fallbackModel(answer.usage) ?? turn.model;
    turn.stopReason = asString(message.stop_reason) ?? turn.stopReason;
    turn.endedAt = Math.max(turn.at, memory.at);
    if (wantsText) for (const block of readEntry(message)?.blocks ?? []) turn.reply.push(boundedBlock(block));
  }

  /** Going back and typing another prompt gives a line a second child. */
  function noteRewind(line: JsonObject): void {
    const [parent = '', uuid = ''] = [line.parentUuid, line.uuid].map((id) => asString(id)?.slice(-12));
    if (parent && memory.prompts.some(([after, other]) => after === parent && other !== uuid)) {
      note(line, { kind: 'note', rule: 'branch', text: 'Went back to an earlier point in the conversation.' });
    }
    memory.prompts = [...memory.prompts.slice(1 - PROMPTS_REMEMBERED), [parent, uuid]];
  }

  function readInput(line: JsonObject, position: Position, message: Message): void {
    if (waiting.size === 0) inputStart = bookmarkAt(position);
    if (message.role === 'user' && message.blocks[0]?.type === 'text') noteRewind(line);
    const { id: lane } = laneOf(line, agentType);
    const messages = waiting.get(lane) ?? [];
    addMessage(messages, message);
    waiting.set(lane, messages);
    lastInput = line;
  }

  function readSideCall(line: JsonObject, attachment: JsonObject): void {
    memory.sideModel = asString(asObject(attachment.sent).model) ?? memory.sideModel;
    const call = sideCallOf(attachment);
    if (call.usage) emit({ ...newTurn(line), ...call, model: memory.sideModel ?? null });
  }

  function readCompaction(line: JsonObject): void {
    const { trigger, preTokens } = asObject(line.compactMetadata);
    note(line, { kind: 'compaction', trigger: asString(trigger) ?? null, tokensBefore: asNumber(preTokens) ?? null });
  }

  /** Claude Code writes `HEAD` where there is no branch. A subagent may be in a worktree of its own. */
  function noteBranch({ gitBranch, isSidechain }: JsonObject): void {
    if (typeof gitBranch !== 'string' || isSidechain === true) return;
    const { branches = [], at } = memory;
    const branch = gitBranch === '' || gitBranch === 'HEAD' ? null : gitBranch;
    if (branch !== branches.at(-1)?.branch)
      memory.branches = [...branches, { at: branches.length > 0 ? at : 0, branch }];
  }

  function read(line: JsonObject, position: Position): void {
    memory.sessionId = asString(line.sessionId) || memory.sessionId;
    memory.cwd ||= asString(line.cwd) ?? '';
    memory.at = timeOf(line.timestamp) ?? memory.at;
    const { type, subtype } = line;
    noteBranch(line);
    const [input, fields] = [inputOf(line), runFieldsOf(line)];

    if (isFailure(line)) emit({ ...beginTurn(newTurn(line), position), ...failureOf(line) });
    else if (isAnswer(line)) readAnswer(line, position);
    else if (input) readInput(line, position, input);
    else if (fields) emit({ kind: 'fields', sessionId: memory.sessionId, fields });
    else if (asObject(line.attachment).type === 'model_call') readSideCall(line, asObject(line.attachment));
    else if (type === 'api-request') memory.betas = windowBetasOf(line);
    else if (type === 'cost-state') memory.largeWindowModels = largeWindowModels(line);
    else if (subtype === 'compact_boundary') readCompaction(line);
  }

  function finish(): FoundTurn | undefined {
    closeAnswers(null);
    const { sessionId, branches = [] } = memory;
    const branchChanges = branches.length > 1 ? branches : undefined;
    if (branches.length > 0)
      emit({ kind: 'fields', sessionId, fields: { branch: branches.at(-1)?.branch, branchChanges } });
    for (const model of memory.largeWindowModels ?? []) emit({ kind: 'requested-model', sessionId, model });
    const lane = laneOf(lastInput, agentType);
    return copiedFrom(lastInput) ? undefined : abandonedTurn(memory, lane, memory.at, waiting.get(lane.id) ?? []);
  }

  return { read, finish, bookmark: () => bookmark };
}

export const claude: Format = {
  storage: { kind: 'json-lines' },
  roots: ['projects'],
  sessionDepth: 1,
  isTranscript: (name) => /\.jsonl(\.record)?$/.test(name) && name !== 'journal.jsonl',
  // A session is read before its subagents.
  sortKey: (path) => (path.includes('/subagents/') ? '~' : ''),
  sessionOf,
  isBookkeeping,
  problemIn,
  skimming,
  open,
  registry,
};
