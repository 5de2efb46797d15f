import type { Spend, Totals } from '../cost.ts';
import type { Run } from '../run.ts';
import type { ToolCall } from '../tool.ts';
import type { Turn } from '../turn.ts';

/** `next` is the `after` that gives the following page, and null on the last. */
export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export const PROJECT_FLAGS = ['starred', 'hidden'] as const;
export type ProjectFlag = (typeof PROJECT_FLAGS)[number];

export interface ProjectRow extends Record<ProjectFlag, boolean> {
  project: string;
  runs: number;
  live: number;
  lastActiveAt: number;
}

type RunFields = 'id' | 'kind' | 'agent' | 'project' | 'branch' | 'title' | 'parent' | 'revision';

export interface RunRow extends Spend, Pick<Run, RunFields | 'startedAt' | 'lastActiveAt' | 'endedAt' | 'exitCode'> {
  /** The same as `id`. */
  runId: string;
  live: boolean;
  starred: boolean;
  /** Its project's star keeps it too. */
  projectStarred: boolean;
  /** How many its list of turns has, with those that failed or reported no usage. */
  turns: number;
  /** Without those, as `list`, `usage` and the cards count them. */
  countedTurns: number;
  /** Of the newest main-lane turn that has a context size. */
  model: string | null;
  contextShare: number | null;
  /** How many of its ancestors stand above it in the list. */
  depth: number;
}

export interface ToolTally {
  name: string;
  calls: number;
  failures: number;
}

export interface RunDetail extends RunRow, Pick<Run, 'cwd' | 'sessionId' | 'gaps'> {
  totals: Totals;
  /** A shell command that takes up its newest session again. */
  resume: string | null;
  /** Oldest first, each with its own such command. A run has several after `/clear`. */
  sessions: { id: string; resume: string | null }[];
  /** The numbers of its prompts, in order, and of those that have been undone. */
  prompts: number[];
  undone: number[];
  /** For a fork: the command that brings its work into the user's folder. */
  take: string | null;
  /** A command for each agent that can take the task over. */
  handoffs: { agent: string; command: string }[];
  /** The run that it came from is in the store. */
  hasParent: boolean;
  /** Most used first. */
  tools: ToolTally[];
  /** Its forks and replays. */
  children: RunRow[];
}

export interface TurnRow extends Turn {
  /** The start of what the user typed, if this turn began with that. */
  prompt: string | null;
  promptNumber: number | null;
  /** What became of its context since the turn before in its lane. */
  upset: 'compacted' | 'cache miss' | null;
  calls: (Pick<ToolCall, 'name' | 'kind' | 'summary'> & { failed: boolean })[];
}

/** What the single-file viewer holds. */
export interface SavedRun {
  run: RunRow;
  /** When it was saved, if the run had not ended by then. */
  cutAt: number | null;
  /** What the API would answer, by path. Each list is whole, in one page. */
  answers: Record<string, unknown>;
}
