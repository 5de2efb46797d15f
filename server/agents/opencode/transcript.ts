// Each of OpenCode's answers is one model call, and holds the results of its own tools.
import type { Message } from '#server/model/conversation.ts';
import type { JsonObject } from '#server/model/json.ts';
import { type Lane, MAIN_LANE } from '#server/model/turn.ts';
import { abandonedTurn } from '../transcript/abandoned.ts';
import { addMessage, boundedBlock } from '../transcript/bounded.ts';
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
  UNKNOWN_COUNTS,
} from '../transcript/format.ts';
import { storage } from './database.ts';
import type { Entry, Session } from './entries.ts';
import { hasCounts, meteringOf } from './usage.ts';

type Row = { session: Session; entry: Entry };

interface Memory {
  /** Of the last call, for a compaction that follows it. */
  contextTokens: number | null;
}

const STOP_REASONS = new Map([
  ['stop', 'end_turn'],
  ['tool-calls', 'tool_use'],
  ['length', 'max_tokens'],
  ['content-filter', 'refusal'],
]);
/** The title of a session that has not been given one yet. */
const NO_TITLE = /^New session - \d{4}-/;

function laneOf({ id, rootId }: Session, { kind, agent }: Pick<Entry, 'kind' | 'agent'>): Lane {
  const subagent = id === rootId ? null : id;
  if (kind === 'summary') return { kind: 'side', id: subagent, label: 'compaction' };
  return subagent ? { kind: 'subagent', id, label: agent ?? null } : MAIN_LANE;
}

function endingOf({ completedAt, finish, error }: Entry): Partial<FoundTurn> {
  if (error?.isAbort) return { outcome: 'aborted' };
  if (error) return { outcome: 'error', error: error.message, status: error.status ?? null };
  if (!completedAt) return { stopReason: 'tool_use', awaitsUsage: true };
  return { stopReason: STOP_REASONS.get(finish ?? '') ?? finish ?? null };
}

/** A fork opens with copies of its parent's messages, which have new ids and the old times. */
function isCopy({ session, entry }: Row): boolean {
  return Number(entry.createdAt) < session.createdAt;
}

function turnOf(row: Row, input: Message[]): FoundTurn {
  const { session, entry } = row;
  const { createdAt = session.createdAt, answeredAt = createdAt, completedAt } = entry;
  const metering = meteringOf(entry.tokens);
  const sameCall = markOf('opencode', createdAt, metering.contextTokens, metering.usage?.output);
  const marks = isCopy(row)
    ? { marks: [sameCall] }
    : { marks: [markOf('opencode', entry.id)], markForCopies: sameCall };
  const at = Math.min(answeredAt, completedAt ?? answeredAt);
  return {
    kind: 'turn',
    ...NO_FACTS,
    ...metering,
    ...marks,
    ...endingOf(entry),
    sessionId: session.rootId,
    cwd: session.cwd,
    branchedFrom: session.forkedFrom,
    lane: laneOf(session, entry),
    model: entry.model ?? null,
    at,
    endedAt: completedAt ?? at,
    input,
    reply: entry.blocks.map(boundedBlock),
  };
}

function open({ from, emit }: Reading<Memory>): Reader {
  let bookmark: Bookmark = from;
  let contextTokens = from.memory.contextTokens ?? null;
  let waiting: Message[] = [];
  let session: Session | undefined;
  let lastCall: Entry | undefined;
  let at = 0;

  function readCall(row: Row): void {
    const { entry } = row;
    lastCall = entry;
    // An unfinished call is worth showing once it runs a tool, which may take long or wait for the user.
    if (!entry.completedAt && (isCopy(row) || !entry.blocks.some(({ type }) => type === 'tool-call'))) return;
    const turn = turnOf(row, waiting);
    emit(turn);
    contextTokens = turn.contextTokens ?? contextTokens;
    waiting = [];
    if (entry.completedAt && entry.results.length > 0) addMessage(waiting, { role: 'user', blocks: entry.results });
  }

  function read(record: JsonObject, position: Position): void {
    const row = record as Row;
    const { entry } = row;
    const isSettled = waiting.length === 0 && (!lastCall || lastCall.completedAt);
    if (isSettled) bookmark = { ...position, memory: { contextTokens } };
    session = row.session;
    at = Math.max(at, entry.completedAt ?? entry.createdAt ?? 0);

    if (entry.kind === 'input') addMessage(waiting, { role: 'user', blocks: entry.blocks });
    if (entry.kind === 'call') readCall(row);
    if (entry.kind === 'summary' && entry.completedAt) emit(turnOf(row, []));
    if (entry.compaction && session.id === session.rootId) {
      const event = { kind: 'compaction', trigger: entry.compaction, tokensBefore: contextTokens } as const;
      emit({ kind: 'event', sessionId: session.id, at, marks: [markOf('opencode', entry.createdAt)], event });
    }
  }

  function finish(): FoundTurn | undefined {
    if (!session) return undefined;
    const { id, rootId, cwd, title, createdAt } = session;
    if (id === rootId) {
      const named = title && !NO_TITLE.test(title) ? { title } : undefined;
      emit({ kind: 'fields', sessionId: id, fields: { ...named, ...loggedBranchFields(cwd, createdAt, at) } });
    }
    return abandonedTurn(
      { sessionId: rootId, cwd },
      laneOf(session, { kind: 'call', agent: lastCall?.agent }),
      at,
      waiting,
    );
  }

  return { read, finish, bookmark: () => bookmark };
}

function problemIn(record: JsonObject): string | undefined {
  const { problem, createdAt, finish, error, tokens } = (record as Row).entry;
  if (problem) return problem;
  if (createdAt === undefined) return 'The message has no time.';
  const isAnswered = finish !== undefined && !error && (record as Row).entry.kind !== 'other';
  return isAnswered && !hasCounts(tokens) ? UNKNOWN_COUNTS : undefined;
}

export const opencode: Format = {
  storage,
  roots: ['.'],
  sessionDepth: 0,
  maxDepth: 0,
  // Each channel of releases has its own, such as `opencode-dev.db`.
  isTranscript: (name) => name.endsWith('.db'),
  // Whatever is not understood has a problem of its own.
  isBookkeeping: () => true,
  sessionOf: (path) => path.slice(path.lastIndexOf('#') + 1),
  problemIn,
  open,
  notes: {
    'uncounted-calls':
      'OpenCode keeps no usage for the call that names a session, or for one that was stopped, so those are not counted.',
  },
};
