// What a transcript's reader finds, whichever agent wrote it.
import type { Exchange } from '#server/model/conversation.ts';
import type { EventData } from '#server/model/event.ts';
import { asObject, type JsonObject } from '#server/model/json.ts';
import type { BranchChange } from '#server/model/ledger.ts';
import type { ReportedQuota } from '#server/model/quota.ts';
import type { Run } from '#server/model/run.ts';
import type { Turn } from '#server/model/turn.ts';
import type { SessionRegistry } from './open-sessions.ts';

/** The session that really made a call: for the copy of its history that opens a fork, the parent. */
export interface Origin {
  sessionId: string;
  cwd: string;
}

type Facts = Pick<
  Turn,
  | 'lane'
  | 'model'
  | 'responseId'
  | 'outcome'
  | 'status'
  | 'stopReason'
  | 'error'
  | 'usage'
  | 'billing'
  | 'contextTokens'
>;

export interface FoundTurn extends Origin, Facts, Exchange {
  kind: 'turn';
  /** Strings that identify the call. Two found turns that share any of them are the same turn. */
  marks: string[];
  /** A mark that different calls may share. It is stored so that a turn known to be a copy can find its original. */
  markForCopies?: string;
  /** For what may be a copy that lost its original's ids: the one of its marks that only the original shares. */
  originalMark?: string;
  /** Its usage is still to be written. */
  awaitsUsage?: boolean;
  /** When the answer began: no transcript says when the request left. */
  at: number;
  endedAt: number;
  /** The session that this one was forked from. */
  branchedFrom?: string;
  declaredTokens?: number;
  /** The request's `anthropic-beta` values, which can ask for a larger window. */
  betas?: string;
}

export interface FoundEvent {
  kind: 'event';
  sessionId: string;
  marks: string[];
  at: number;
  event: EventData;
}

export type FoundFields = Partial<Pick<Run, 'title' | 'login' | 'branch'> & { branchChanges: BranchChange[] }>;

export type Found =
  | FoundTurn
  | FoundEvent
  | { kind: 'fields'; sessionId: string; fields: FoundFields }
  /** The name by which a session asked for a model, which can give it a larger window than its answers show. */
  | { kind: 'requested-model'; sessionId: string; model: string }
  | { kind: 'quota'; at: number; quota: ReportedQuota };

/** Where a record starts: its offset (in bytes for JSON lines, otherwise in records), and how many precede it. */
export interface Position {
  offset: number;
  line: number;
}

/** A position before every record that may still change or be added to, and the reader's state there, with no conversation text. */
export interface Bookmark<Memory = object> extends Position {
  memory: Memory;
}

export const FILE_START: Readonly<Bookmark> = { offset: 0, line: 0, memory: {} };

export interface Reader {
  read(record: JsonObject, position: Position): void;
  /** Where to start next time. Turns after it are found again, and recognised by their marks. */
  bookmark(): Bookmark;
  /** Emits the turns that may still grow. Returns the messages that no answer follows, as an abandoned turn. */
  finish(): FoundTurn | undefined;
}

export interface Reading<Memory = object> {
  /** The file, or `FILE#ID` for a session in a database. */
  path: string;
  /** The config folder that holds it. */
  configDir: string;
  /** The file's own time, for lines that have none. */
  modifiedAt: number;
  from: Bookmark<Partial<Memory>>;
  /** False when only usage is wanted. A turn's `reply` may then be left empty. */
  wantsText: boolean;
  emit(found: Found): void;
}

export interface DatabaseSession {
  id: string;
  /** How many records it has. A session is read again when this or its time changes. */
  size: number;
  modifiedAt: number;
}

/** The agent's own database, opened read-only. */
export interface ReadOnlyDatabase {
  all<Row>(sql: string, ...parameters: (string | number)[]): Row[];
}

export interface SqliteStorage {
  kind: 'sqlite';
  /** A parent comes before its forks and subagents. */
  sessions(database: ReadOnlyDatabase): DatabaseSession[];
  /** Up to `count` of a session's records, after the first `offset`. */
  records(database: ReadOnlyDatabase, sessionId: string, offset: number, count: number): JsonObject[];
}

/** How a file is taken apart into records, oldest first. */
export type Storage =
  /** `olderRecords` takes apart the whole `.json` documents that earlier releases wrote. */
  | { kind: 'json-lines'; olderRecords?(document: unknown): unknown[] | undefined }
  /** The agent writes the whole file anew each time. `records` gives undefined for a shape that it does not know. */
  | { kind: 'json'; records(document: unknown): unknown[] | undefined }
  | SqliteStorage;

/** Lets the usage pass leave the tool results of a file of JSON lines unparsed. */
export interface Skimming {
  /** Matches the opening of a line that holds a tool's result. */
  toolResult: RegExp;
  isAnswer(record: JsonObject): boolean;
  /** Whether the results between these answers change nothing but the second one's input. */
  areApart(answer: JsonObject, next: JsonObject): boolean;
}

export interface Format {
  storage: Storage;
  /** The folders in the agent's config folder that hold transcripts, or single files that are read as one. */
  roots: string[];
  /** Down to this depth below a root, any folder's transcript may be resumed at any time. */
  sessionDepth: number;
  /** No folder deeper than this below a root is searched. */
  maxDepth?: number;
  isTranscript(name: string): boolean;
  /** Another file of the session says all that this one does. */
  isRedundant?(path: string): boolean;
  /** The file is read for something other than turns, such as titles or quota. */
  isLog?(name: string): boolean;
  /** A session may hold this record and never have called a model. A file with any other record and no turn is reported. */
  isBookkeeping?(record: JsonObject): boolean;
  /** Files are read in the order of this key, and then of their creation. An original must come before its copies. */
  sortKey?(path: string): string;
  /** The session whose own file this is, by its path. */
  sessionOf(path: string): string;
  /** Why a record must be skipped and reported, when reading it would give a wrong number. */
  problemIn?(record: JsonObject): string | undefined;
  skimming?: Skimming;
  open(reading: Reading): Reader;
  /** Without it, a session that is not recorded is listed only in Herdr. */
  registry?: SessionRegistry;
  /** Notes that every imported run gets, by their rule. */
  notes?: Record<string, string>;
}

export const NO_FACTS: Readonly<Omit<Facts, 'lane'>> = {
  model: null,
  responseId: null,
  outcome: 'done',
  status: null,
  stopReason: null,
  error: null,
  usage: null,
  billing: null,
  contextTokens: null,
};

export function markOf(...parts: unknown[]): string {
  return JSON.stringify(parts);
}

/** Reads an ISO date or Unix milliseconds. */
export function timeOf(value: unknown): number | undefined {
  const at = typeof value === 'string' ? Date.parse(value) : value;
  return typeof at === 'number' && at > 0 && at < 1e14 ? Math.round(at) : undefined;
}

/** A reason to skip a record. It means that the agent's format has changed, so every total then says that it is incomplete. */
export const UNKNOWN_COUNTS = 'Its token counts are in a form that herdlens does not know.';

/** The lenient usage readers would take counts that are text for zeros. */
export function problemInUsage(usage: unknown): string | undefined {
  const counts = asObject(usage);
  const hasText = Object.keys(counts).some((name) => typeof counts[name] === 'string' && name.endsWith('_tokens'));
  return hasText ? 'Its token counts are not numbers.' : undefined;
}
