// Which prompts the user has undone, or replaced with a fork's work.
import type { UserPrompt } from '#server/model/prompt.ts';
import type { Store } from '#server/store/store.ts';
import { type Take, takesOf } from '#server/store/takes.ts';
import { undonePrompts } from '#server/store/undone-prompts.ts';
import type { PromptSpan } from './spans.ts';

/** Read once for all of a run's prompts. */
export interface TakenBack {
  undone: number[];
  takes: Take[];
}

export function readTakenBack(store: Store, runId: string): TakenBack {
  return { undone: undonePrompts(store, runId), takes: takesOf(store, runId) };
}

export function takesReplacing(span: PromptSpan, takes: readonly Take[]): Take[] {
  return takes.filter(({ seq, at }) => span.at <= at && span.mainTurns.some((turn) => turn.seq >= seq));
}

export function takenBackMarks(
  span: PromptSpan,
  { undone, takes }: TakenBack,
): Pick<UserPrompt, 'isUndone' | 'isReplaced'> {
  const isReplaced = takesReplacing(span, takes).length > 0;
  return { isUndone: !isReplaced && undone.includes(span.n), isReplaced };
}
