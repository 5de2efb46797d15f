// All that a writer can say to the store. Spool files hold these too, so the shapes are a stored format.
import type { EventData } from '#server/model/event.ts';
import type { BranchChange } from '#server/model/ledger.ts';
import type { QuotaReading } from '#server/model/quota.ts';
import type { Run, RunStart } from '#server/model/run.ts';
import type { ToolOutcome, ToolUse } from '#server/model/tool.ts';
import type { Turn } from '#server/model/turn.ts';
import type { Piece } from './pieces.ts';

/** A `cache_control` taken out of a history entry: the entry's index, the text, and how many bytes followed it. */
export type Mark = [index: number, text: string, fromEnd: number];

export interface PackedRequest {
  /** Method, path and headers. */
  head: Piece;
  /** The body without its history, system prompt and tools; or all of a body that would not split. */
  frame: Piece;
  system?: Piece;
  tools?: Piece;
  /** Absent for a body that would not split. */
  history?: {
    /** It starts as the history of this earlier turn of the run, less that one's last `drop` entries. */
    base?: { key: string; drop: number };
    added: Piece[];
    marks: Mark[];
  };
}

export type TurnStart = Pick<
  Turn,
  | 'sessionId'
  | 'lane'
  | 'source'
  | 'dialect'
  | 'transport'
  | 'replayed'
  | 'model'
  | 'startedAt'
  | 'messageCount'
  | 'systemHash'
  | 'toolsHash'
>;

export type TurnProgress = Pick<Turn, 'status' | 'lastByteAt' | 'phases'>;

export type TurnEnd = TurnProgress &
  Pick<
    Turn,
    | 'model'
    | 'responseId'
    | 'outcome'
    | 'stopReason'
    | 'error'
    | 'usage'
    | 'billing'
    | 'cost'
    | 'contextTokens'
    | 'window'
  > & {
    endedAt: number;
  };

/** What a turn's new messages hold. */
export interface InputDigest {
  prompt: string | null;
  /** A prompt that a compaction's summary follows. It may be new, or a copy of the one being worked on. */
  summarizedPrompt?: string;
  /** `failureLine` is where a runner says that it failed, in a result that looks like a success. */
  results: (ToolOutcome & { callId: string; failureLine?: string })[];
  /** An earlier turn has the same messages, so a search need not find this one. */
  isRetry?: boolean;
}

export interface ReplyDigest {
  calls: (ToolUse & { callId: string; digest: string })[];
}

export interface RunFields extends Partial<Pick<Run, 'endedAt' | 'exitCode' | 'pid' | 'login' | 'title' | 'branch'>> {
  /** Added to those that are stored. A run that stays on one branch has none. */
  branchChanges?: BranchChange[];
}

/** A turn's `key` is the writer's own name for it, unique in the run. */
export type Change =
  /** For a run that exists, this means that its recorder was started again. `args` is their JSON, for replay. */
  | { op: 'run'; run: RunStart; args?: Piece }
  | { op: 'run-fields'; fields: RunFields }
  | { op: 'turn-start'; key: string; turn: TurnStart; request?: PackedRequest; input: InputDigest }
  | { op: 'turn-progress'; key: string; progress: TurnProgress }
  /** May be repeated with more of the same answer. An imported turn has an `exchange` in place of wire bodies. */
  | {
      op: 'turn-end';
      key: string;
      end: TurnEnd;
      reply: ReplyDigest;
      response?: { head: Piece; body: Piece };
      exchange?: Piece;
    }
  | { op: 'event'; at: number; event: EventData; turnKey?: string; payload?: Piece }
  | { op: 'redacted'; rules: string[] }
  | { op: 'quota'; reading: QuotaReading };

export type ChangeOf<Op extends Change['op']> = Extract<Change, { op: Op }>;
