export type PromptPart = 'system' | 'tools';

/** One wording of a system prompt, or one set of tools, as one agent sent it to one model. */
export interface PromptVersion {
  hash: string;
  agent: string;
  model: string | null;
  /** `main`, or the kind and name of another lane. */
  lane: string;
  firstAt: number;
  lastAt: number;
  turns: number;
  runs: number;
  /** The newest turn that has it, and that turn's run. */
  turnId: number;
  runId: string;
}
