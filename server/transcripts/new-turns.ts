// In a first import, nearly every batch holds only turns that nothing has seen before. Asking about them all at once,
// and adding them together, takes half the time of saving each one alone.
import { mayBeRecorded } from '#server/store/duplicate-turns.ts';
import type { Store } from '#server/store/store.ts';
import { hasTombstone } from '#server/store/tombstones.ts';
import { addNewMarks, hasAnyMark } from '#server/store/transcripts/marks.ts';
import { addUsage, hasAnyKey, type PlacedTurn } from '#server/store/transcripts/turns.ts';
import { AWAITS_TEXT } from '#server/store/transcripts/unread.ts';
import type { PreparedTurn } from './prepare.ts';
import { addActivity, runFor, type Saving } from './runs.ts';

export function allMarksOf({ marks, markForCopies }: PreparedTurn): number[] {
  return markForCopies === undefined ? marks : [...marks, markForCopies];
}

function areUnseen(store: Store, turns: readonly PreparedTurn[]): boolean {
  const marks = turns.flatMap(allMarksOf);
  const isRepeated = new Set(marks).size < marks.length || new Set(turns.map(({ key }) => key)).size < turns.length;
  return !isRepeated && !hasAnyMark(store, marks) && !mayBeRecorded(store, turns);
}

/** Stores the usage of turns that are known to be new. Returns the first one's id, from which the others' count up. */
export function addTurns(saving: Saving, runId: string, turns: readonly PreparedTurn[]): number {
  for (const found of turns) {
    if (found.usage) saving.counts.turns++;
    addActivity(saving, runId, found.endedAt, found);
  }
  return addUsage(saving.store, runId, turns);
}

export function placed({ sessionId, lane, startedAt, model }: PreparedTurn, runId: string, id: number): PlacedTurn {
  return { id, runId, seq: AWAITS_TEXT, sessionId, lane, startedAt, model };
}

/** Adds none, unless all are of one session and `saveTurn` would surely add each of them. */
export function addIfAllNew(saving: Saving, turns: readonly PreparedTurn[]): Map<PreparedTurn, PlacedTurn> | undefined {
  const { store } = saving;
  const [first] = turns;
  if (!first || turns.some(({ sessionId }) => sessionId !== first.sessionId)) return undefined;
  if (hasTombstone(store, 'session', first.sessionId) || !areUnseen(store, turns)) return undefined;
  const runId = runFor(saving, first);
  if (runId === undefined || hasAnyKey(store, runId, turns)) return undefined;
  saving.sessionIds.add(first.sessionId);
  const firstId = addTurns(saving, runId, turns);
  const marks: [number, number][] = [];
  for (const [index, found] of turns.entries())
    for (const mark of allMarksOf(found)) marks.push([mark, firstId + index]);
  addNewMarks(store, marks);
  return new Map(turns.map((found, index) => [found, placed(found, runId, firstId + index)]));
}
