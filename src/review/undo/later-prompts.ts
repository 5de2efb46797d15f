// Whose later work an undo is in conflict with.
import { oneLine } from '#server/model/format.ts';
import { promptName } from '#server/model/prompt.ts';
import type { Run } from '#server/model/run.ts';
import { changesToShow, readFileHistory } from '#server/prompts/files.ts';
import { type PromptSpan, promptSpans } from '#server/prompts/spans.ts';
import { readTakenBack, takenBackMarks } from '#server/prompts/taken-back.ts';
import { NO_WORDS } from '#server/spells/prompt.ts';
import type { Store } from '#server/store/store.ts';
import { takesOf } from '#server/store/takes.ts';
import { otherRunsIn } from './authors.ts';

interface LaterPrompt {
  run: Run;
  span: PromptSpan;
  /** Its last change to a file in conflict. */
  change: { path: string; at: number; shared?: boolean };
}

const MOST_NAMED = 5;

function promptsChanging(store: Store, run: Run, root: string, paths: readonly string[]): LaterPrompt[] {
  const history = readFileHistory(store, run, -1);
  if (history?.root !== root) return [];
  const takenBack = readTakenBack(store, run.id);
  return promptSpans(store, run.id).flatMap((span) => {
    const { isUndone, isReplaced } = takenBackMarks(span, takenBack);
    const own = isUndone || isReplaced ? [] : (changesToShow(store, run, span, history)?.own ?? []);
    const change = own.findLast(({ path, from = path }) => paths.includes(path) || paths.includes(from));
    return change ? { run, span, change } : [];
  });
}

function describe({ run, span, change }: LaterPrompt): string {
  const words = span.text === NO_WORDS ? '' : `, “${oneLine(span.text, 40)}”,`;
  const what = `${change.shared ? 'may have changed' : 'changed'} ${oneLine(change.path)} later`;
  return `${promptName(span.n)} of ${run.agent}${words} ${what}. To undo that first: herdlens undo ${run.id} ${promptName(span.n)}`;
}

function takesChanging(store: Store, run: Run, paths: readonly string[]): { at: number; sentence: string }[] {
  return takesOf(store, run.id).flatMap(({ at, forkIds, undoIds, paths: written }) => {
    const path = written.find((one) => paths.includes(one));
    if (path === undefined) return [];
    const what = `You took the fork ${forkIds[0]} later, which changed ${oneLine(path)}.`;
    return { at, sentence: `${what} To undo that first: herdlens undo ${undoIds.at(-1)}` };
  });
}

/** A sentence for each take, and each prompt of any agent in the folder, that changed one of the files after `span` did, newest first. */
export function explainConflicts(store: Store, run: Run, span: PromptSpan, root: string, paths: string[]): string[] {
  if (paths.length === 0) return [];
  const own = promptsChanging(store, run, root, paths);
  const since = own.find((one) => one.span.n === span.n)?.change.at ?? span.at;
  const others = otherRunsIn(store, run, root, since).flatMap((other) => promptsChanging(store, other, root, paths));
  const prompts = [...own.filter((one) => one.span.n > span.n), ...others.filter(({ change }) => change.at > since)];
  // A fork can be taken long after its original has ended.
  const takes = [run, ...otherRunsIn(store, run, root, 0)].flatMap((one) => takesChanging(store, one, paths));
  return [
    ...prompts.map((one) => ({ at: one.change.at, sentence: describe(one) })),
    ...takes.filter(({ at }) => at > since),
  ]
    .sort((a, b) => b.at - a.at)
    .slice(0, MOST_NAMED)
    .map(({ sentence }) => sentence);
}
