// What a shell offers from the store: runs, and the prompts of the run that was typed.
import { projectOf } from '#server/config/project.ts';
import { HerdlensError } from '#server/model/error.ts';
import { formatTime, oneLine } from '#server/model/format.ts';
import { promptName } from '#server/model/prompt.ts';
import { promptEvents } from '#server/store/prompt-events.ts';
import { resolveRun } from '#server/store/resolve-run.ts';
import { newestRuns } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import type { StoredValues, Word } from './outline.ts';

const MOST_RUNS = 30;
const LONGEST_DESCRIPTION = 60;
/** A run's id or a pane's, among the other words of a command line. */
const RUN_REFERENCE = /^(last|run_\w*|w\w+:p\w+)$/;

function runWords(store: Store, cwd: string): Word[] {
  const runs = newestRuns(store, projectOf(cwd), MOST_RUNS).map(({ id, agent, startedAt, title }) => ({
    word: id,
    description: oneLine(`${formatTime(startedAt)} ${agent} ${title ?? ''}`, LONGEST_DESCRIPTION),
  }));
  // Bash expands what it is offered, and an imported run's id is somebody else's text.
  return [{ word: 'last', description: 'the newest' }, ...runs.filter(({ word }) => /^\w+$/.test(word))];
}

function promptWords(store: Store, reference: string, cwd: string): Word[] {
  try {
    return promptEvents(store, resolveRun(store, reference, cwd).id).map(({ n, text }) => ({
      word: promptName(n),
      description: oneLine(text, LONGEST_DESCRIPTION),
    }));
  } catch (error) {
    // No run or several fit, which the command itself will explain.
    if (error instanceof HerdlensError) return [];
    throw error;
  }
}

export function storedWords(store: Store, kind: StoredValues, typed: string[], cwd: string): Word[] {
  if (kind === 'runs') return runWords(store, cwd);
  const reference = typed.find((word) => RUN_REFERENCE.test(word));
  const prompts = promptWords(store, reference ?? 'last', cwd);
  return kind === 'prompts' || reference ? prompts : [...prompts, ...runWords(store, cwd)];
}
