import type { UserPrompt } from '../prompt.ts';
import type { Recap, RecapRun } from '../recap.ts';
import type { ToolCall, ToolOutcome } from '../tool.ts';
import type { Turn } from '../turn.ts';

/** A tool call as one line. Its arguments and output are in the detail of its turn. */
export interface CallLine extends Pick<ToolCall, 'callId' | 'name' | 'kind' | 'summary' | 'paths' | 'others'> {
  type: 'call';
  /** `turnId` is that of the request that carried it. */
  result: (Pick<ToolOutcome, 'status' | 'exitCode'> & { turnId: number }) | null;
}

/** What the agent said and did in one model call of a prompt. */
export interface PromptReply extends Pick<Turn, 'seq' | 'outcome' | 'error'> {
  turnId: number;
  parts: (CallLine | { type: 'text' | 'thinking'; text: string })[];
}

export interface PromptDetail extends UserPrompt {
  /** Of the request that carried it. */
  turnId: number | null;
  /** How many model calls it took, in every lane. */
  turns: number;
  /** The events of the requests that the user changed or stopped, up to the next prompt. */
  intercepts: { seq: number; action: 'edited' | 'rejected' }[];
}

/** A line for a shell that works as it stands, or else why there is none. */
export type OfferedCommand = { command: string } | { unavailable: string };

export type PromptCommands = Record<'undo' | 'fork', OfferedCommand>;

export interface RecapPage extends Recap {
  /** `undone` has the numbers of the run's prompts that have been taken back. */
  runs: (RecapRun & { undone: number[] })[];
}
