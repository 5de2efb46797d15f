export type PromptPart = 'system' | 'tools';

/**
 * One wording of a system prompt, or one set of tools, from when an agent began to send it to a model in a project until
 * it changed. A wording that comes back is a new version.
 */
export interface PromptVersion {
  /** Empty if the requests had none. */
  hash: string;
  agent: string;
  project: string;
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
  /** No two versions of a list share it. */
  firstTurnId: number;
  /** From 1, among those of its agent, project, lane and model. */
  number: number;
  /** What it took the place of. The first version for a model follows the last for another model, if the two differ. */
  previous: Pick<PromptVersion, 'firstTurnId' | 'model'> | null;
}
