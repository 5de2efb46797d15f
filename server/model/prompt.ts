import type { Spend } from './cost.ts';
import { oneLine, plural } from './format.ts';

export type PromptOutcome = 'running' | 'answered' | 'interrupted' | 'error';

export interface PromptFile {
  /** From the root of the run's snapshots, or of its project. Absolute for a file outside it. */
  path: string;
  /** Null for a binary file, and when only an edit call tells of the change. */
  insertions: number | null;
  deletions: number | null;
  /** Another run was live in the folder, and no call of this one names the file. */
  shared: boolean;
}

/** What the user typed, with all that the agent did until it stopped. */
export interface UserPrompt extends Spend {
  /** Its number in the run, from 1. It never changes. */
  n: number;
  /** The seq of its first request, which is also that of the checkpoint at which it arrived. */
  seq: number;
  at: number;
  /** When its last answer ended. Null while it is running. */
  endedAt: number | null;
  text: string;
  /** The agent's last words. Null if it has said nothing, or retention has dropped them. */
  reply: string | null;
  outcome: PromptOutcome;
  /** What the provider said, when the outcome is `error`. */
  error: string | null;
  files: PromptFile[];
  /** It ran commands that no snapshot saw, so `files` lacks whatever those wrote. */
  hasUnseenCommands: boolean;
  /** Why the snapshots of an unrecorded pane may show more or less than it did. */
  filesCaveat: string | null;
  /** The last test run. `passed` is null when its result does not tell. */
  tests: { command: string; passed: boolean | null } | null;
  /** Why a claim in `reply` is not borne out. */
  unverified: string | null;
  /** The user has taken back what it changed. `files` and `reply` still say what it did. */
  isUndone: boolean;
  /** The user has taken a fork's work in place of some or all of its own. */
  isReplaced: boolean;
}

/** A place in a run: an event's seq, or a prompt such as `p3`. */
export type Position = number | `p${number}`;

export function promptName(n: number): `p${number}` {
  return `p${n}`;
}

/** Undefined for text that is neither a seq nor a prompt's name. */
export function readPosition(text: string): Position | undefined {
  const [, prefix, digits] = /^(p?)(\d{1,15})$/i.exec(text.trim()) ?? [];
  if (digits === undefined) return undefined;
  return prefix ? promptName(Number(digits)) : Number(digits);
}

/** Why a prompt's work may no longer be in the files. */
export function takenBackWord({ isUndone, isReplaced }: Pick<UserPrompt, 'isUndone' | 'isReplaced'>): string | null {
  if (isReplaced) return 'replaced by a fork';
  return isUndone ? 'undone' : null;
}

/** `2 files +18 −4`. The lines are left out unless some file has a count. */
export function formatFiles({ files, hasUnseenCommands }: UserPrompt): string {
  if (files.length === 0) return hasUnseenCommands ? 'files unknown' : 'no change';
  const total = (count: 'insertions' | 'deletions'): number => files.reduce((sum, file) => sum + (file[count] ?? 0), 0);
  const isCounted = files.some(({ insertions }) => insertions !== null);
  return plural(files.length, 'file') + (isCounted ? ` +${total('insertions')} −${total('deletions')}` : '');
}

const BRIEF_OPENING = /^Take over from [^:\n]+(?:: (.*))?(?=\n\nAnother agent was working on this task)/;

/** A prompt as one line, for a title or a row. Of a hand-off's brief, that is only its heading. */
export function promptLine(text: string, limit?: number): string {
  return oneLine(BRIEF_OPENING.exec(text)?.[0] ?? text, limit);
}

/** What a prompt asks for. A hand-off's brief names that in its heading, if any of the task is left. */
export function subjectOf(text: string): string {
  const brief = BRIEF_OPENING.exec(text);
  return brief ? (brief[1] ?? '') : text;
}
