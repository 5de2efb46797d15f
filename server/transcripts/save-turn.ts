// Saves a turn in two steps. The first decides all that the totals hold, and never looks at text, so the usage pass and
// a whole import count alike.
import type { Turn } from '#server/model/turn.ts';
import { readReply } from '#server/store/content.ts';
import { findRecordedDuplicate, isComparable, wasRecorded } from '#server/store/duplicate-turns.ts';
import { putTerms } from '#server/store/search-index.ts';
import type { Store } from '#server/store/store.ts';
import { hasTombstone } from '#server/store/tombstones.ts';
import { markedTurn, NO_TURN, putMarks } from '#server/store/transcripts/marks.ts';
import { type PlacedTurn, setEnding, setText } from '#server/store/transcripts/turns.ts';
import { AWAITS_TEXT } from '#server/store/transcripts/unread.ts';
import { getTurn } from '#server/store/turns.ts';
import { setMetering } from '#server/store/write/corrections.ts';
import { turnIdOf } from '#server/store/write/turn.ts';
import { correct } from './correct.ts';
import { addTurns, allMarksOf, placed } from './new-turns.ts';
import type { PreparedTurn } from './prepare.ts';
import { addActivity, runFor, type Saving } from './runs.ts';

export function saveText(store: Store, turn: PlacedTurn, { endedAt, text }: PreparedTurn): void {
  if (!text) return;
  setText(store, turn, endedAt, text);
  putTerms(store, turn, { input: text.inputTerms, reply: text.replyTerms });
}

/** Returns the turn that the marks are to point to. */
function addTurn(saving: Saving, found: PreparedTurn): number {
  const { store } = saving;
  if (!isComparable(found) && wasRecorded(store, found.sessionId, found.startedAt)) return NO_TURN;
  const duplicate = isComparable(found) ? findRecordedDuplicate(store, found) : undefined;
  if (duplicate) return duplicate.id;

  const runId = runFor(saving, found);
  if (runId === undefined) return NO_TURN;
  const sameKey = turnIdOf(store, runId, found.key);
  if (sameKey !== undefined) return sameKey;
  const turn = placed(found, runId, addTurns(saving, runId, [found]));
  saveText(store, turn, found);
  return turn.id;
}

/** The counts are the same, as they are while they are unknown, but more blocks or the end have been written. */
function hasLongerAnswer(store: Store, stored: Turn, found: PreparedTurn): boolean {
  if (stored.sessionId !== found.sessionId) return false;
  const isLater = found.endedAt > (stored.endedAt ?? 0);
  const hasEnded = isLater && found.stopReason !== stored.stopReason;
  // There are no blocks to count yet. A copy may be stamped later, but then its start is too.
  if (stored.seq === AWAITS_TEXT) return hasEnded || (isLater && found.startedAt === stored.startedAt);
  if (!found.text || !stored.hasContent) return false;
  const addedBlocks = found.text.replyBlocks - readReply(store, stored).length;
  return addedBlocks > 0 || (addedBlocks === 0 && hasEnded);
}

/** More of a response may have been written since it was last read, or since a fork copied it. */
function updateTurn(saving: Saving, stored: Turn, found: PreparedTurn): void {
  const { store, counts } = saving;
  const addedOutput = (found.usage?.output ?? -1) - (stored.usage?.output ?? -1);
  if (addedOutput > 0) {
    setMetering(store, stored, found);
    if (!stored.usage) counts.turns++;
  }
  const hasGrown = addedOutput > 0 || (addedOutput === 0 && hasLongerAnswer(store, stored, found));
  if (hasGrown) setEnding(store, stored.id, found);
  // Text that retention has dropped must not come back.
  const takesText = found.text && (stored.seq === AWAITS_TEXT || (hasGrown && stored.hasContent));
  if (takesText) saveText(store, stored, found);
  if (hasGrown || takesText) addActivity(saving, stored.runId, hasGrown ? found.endedAt : 0);
}

export function saveTurn(saving: Saving, found: PreparedTurn): void {
  const { store, sessionIds } = saving;
  const { marks, sessionId } = found;
  sessionIds.add(sessionId);
  if (hasTombstone(store, 'session', sessionId)) return;
  // Only its usage will tell whether the recorder saw it, or it went to a provider that is not recorded.
  if (found.awaitsUsage && wasRecorded(store, sessionId, found.startedAt)) return;
  const turnId = marks.map((mark) => markedTurn(store, mark)).find((id) => id !== undefined);
  if (turnId === undefined) {
    putMarks(store, allMarksOf(found), addTurn(saving, found));
    return;
  }

  const stored = getTurn(store, turnId);
  const corrected = stored?.source === 'transcript' && correct(store, stored, found);
  if (corrected === 'removed') {
    saveTurn(saving, found);
    return;
  }
  // An earlier release stored fewer marks, and a copy needs them all to find this turn.
  const missing =
    found.originalMark === undefined ? allMarksOf(found).filter((mark) => markedTurn(store, mark) === undefined) : [];
  putMarks(store, missing, turnId);
  if (!corrected) return;
  sessionIds.add(corrected.sessionId ?? sessionId);
  updateTurn(saving, corrected, found);
}
