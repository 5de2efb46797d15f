import type { Exchange, Message, ToolResultBlock } from '../conversation.ts';
import type { FileChange } from '../events/files.ts';
import type { Header } from '../http.ts';
import type { StepsByCall, ToolCall } from '../tool.ts';
import type { Turn } from '../turn.ts';

export interface TurnDetail {
  turn: Turn;
  /** The turn before it in its lane. */
  previous: Turn | null;
  /** Null once retention has dropped the text. */
  exchange: Exchange | null;
  /** What the user typed, without what the agent added around it. */
  typed: string | null;
  /** The calls that its reply made, and those that its input answers. */
  calls: ToolCall[];
  /** What came of its own calls, taken from later turns. */
  results: ToolResultBlock[];
  /** The real tools that each of `calls` ran. */
  steps: StepsByCall;
  /** Its run is live and its lane has not gone on, so a call with no result may still get one. */
  isAwaited: boolean;
  /** If it was edited while held: the event whose payload is the agent's own version. */
  originalSeq: number | null;
}

/** A message of a request's history, with the real tools behind its calls and results. */
export type HistoryMessage = Message & { steps: StepsByCall };

export interface RawMessage {
  /** `POST /v1/messages`, or `HTTP 200`. */
  line: string;
  headers: Header[];
  body: string;
}

/** What changed in the folder between this turn's answer and the next one. */
export interface TurnFiles {
  changes: FileChange[];
  /** A unified diff. Null when it is too large, binary, or no longer kept. */
  patch: string | null;
  /** Why it is not known what changed. */
  unavailable: string | null;
}
