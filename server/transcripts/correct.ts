// A transcript that is read again by a mended reader may show that a stored turn is wrong.
import { isSameMetering, type Turn } from '#server/model/turn.ts';
import type { Store } from '#server/store/store.ts';
import { markedTurn, moveMarks, removeMarksOf } from '#server/store/transcripts/marks.ts';
import { AWAITS_TEXT } from '#server/store/transcripts/unread.ts';
import { keyOfTurn } from '#server/store/turns.ts';
import { setMetering } from '#server/store/write/corrections.ts';
import { removeImportedTurn } from '#server/store/write/remove-turn.ts';
import type { PreparedTurn } from './prepare.ts';

/** A subagent was taken for a session of its own. */
function isMisplaced(stored: Turn, found: PreparedTurn): boolean {
  return stored.lane.kind === 'main' && stored.sessionId === found.lane.id && stored.sessionId !== found.sessionId;
}

/** A copy may have been made before the call ended, and a copy's time or lane shows that it may lack other facts too. */
function isMismetered(stored: Turn, found: PreparedTurn): boolean {
  const isInPlace =
    stored.sessionId === found.sessionId && stored.lane.id === found.lane.id && stored.startedAt === found.startedAt;
  // A subagent's sum is a part of its parent's.
  const isSumOfSubagent = found.lane.kind === 'subagent' && stored.billing?.summedCalls !== undefined;
  const isWhole = (found.usage?.output ?? -1) === (stored.usage?.output ?? -1) || isSumOfSubagent;
  return isInPlace && isWhole && !isSameMetering(stored, found);
}

/** Gives the imported turn as it is once corrected. A misplaced turn is removed, and left to be added anew. */
export function correct(store: Store, stored: Turn, found: PreparedTurn): Turn | 'removed' {
  const original = found.originalMark === undefined ? undefined : markedTurn(store, found.originalMark);
  const isCopy = original !== undefined && original !== stored.id;
  const needsCorrection = isCopy || isMisplaced(stored, found) || isMismetered(stored, found);
  // Only the very finding that became the turn can correct it, and not a copy of that.
  if (!needsCorrection || keyOfTurn(store, stored.id) !== found.key) return stored;
  if (!isCopy && !isMisplaced(stored, found)) {
    setMetering(store, stored, found);
    const { model, usage, billing, contextTokens, cost } = found;
    return { ...stored, model, usage, billing, contextTokens, cost };
  }
  if (isCopy) moveMarks(store, stored.id, original);
  // Text that retention has dropped must not come back.
  else if (stored.hasContent || stored.seq === AWAITS_TEXT) removeMarksOf(store, stored.id);
  removeImportedTurn(store, stored);
  return 'removed';
}
