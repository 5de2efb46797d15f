// Writes a batch to the store, inside a transaction. Saving the same one again changes nothing.
import type { FoundEvent } from '#server/agents/transcript/format.ts';
import { canonicalName } from '#server/pricing/names.ts';
import { windowOf } from '#server/pricing/windows.ts';
import type { Change } from '#server/store/change.ts';
import { wasRecorded } from '#server/store/duplicate-turns.ts';
import { putQuota } from '#server/store/quota.ts';
import type { Store } from '#server/store/store.ts';
import { saveSkipped, writeCursor } from '#server/store/transcripts/cursors.ts';
import { hashMark, markedTurn, NO_TURN, putMarks, removeMark } from '#server/store/transcripts/marks.ts';
import { placeWithoutText } from '#server/store/transcripts/turns.ts';
import {
  isTextUnreadFor,
  turnsAwaitingText,
  type UnreadText,
  unreadText,
  writeUnreadText,
} from '#server/store/transcripts/unread.ts';
import { getTurn, recentTurns } from '#server/store/turns.ts';
import { applyChanges } from '#server/store/write/apply.ts';
import { setWindow } from '#server/store/write/corrections.ts';
import { removeImportedTurn } from '#server/store/write/remove-turn.ts';
import { runExists, touchRun } from '#server/store/write/run.ts';
import type { Batch, Failure } from './batches.ts';
import type { ImportResult } from './import.ts';
import type { Job, Transcript } from './jobs.ts';
import { addIfAllNew } from './new-turns.ts';
import type { Prepared } from './prepare.ts';
import { importedRunId, noteActivity, type Saving } from './runs.ts';
import { saveText, saveTurn } from './save-turn.ts';

/** Only a turn starts a run, so a session that was recorded throughout gets none. */
function amendRun({ store, folder }: Saving, sessionId: string, change: Change): void {
  const runId = importedRunId(folder.agent, sessionId);
  if (runExists(store, runId)) applyChanges(store, runId, [change]);
}

function saveEvent(saving: Saving, { marks, sessionId, at, event }: FoundEvent): void {
  const { store } = saving;
  const hashes = marks.map(hashMark);
  if (hashes.some((hash) => markedTurn(store, hash) !== undefined)) return;
  putMarks(store, hashes, NO_TURN);
  if (!wasRecorded(store, sessionId, at)) amendRun(saving, sessionId, { op: 'event', at, event });
}

function widenWindows({ store, folder: { agent } }: Saving, sessionId: string, model: string): void {
  const window = windowOf({ agent, model, promptTokens: null });
  if (window?.source !== 'declared') return;
  for (const turn of recentTurns(store, importedRunId(agent, sessionId), 'main')) {
    const isSameModel = canonicalName(turn.model ?? '') === canonicalName(model);
    if (isSameModel && turn.window?.source !== 'declared') setWindow(store, turn, window);
  }
}

function saveFinding(saving: Saving, found: Prepared): void {
  const { agent, account } = saving.folder;
  if (found.kind === 'turn') saveTurn(saving, found);
  else if (found.kind === 'event') saveEvent(saving, found);
  else if (found.kind === 'requested-model') widenWindows(saving, found.sessionId, found.model);
  else if (found.kind === 'fields') amendRun(saving, found.sessionId, { op: 'run-fields', fields: found.fields });
  else putQuota(saving.store, { agent, account, at: found.at, source: 'transcript', ...found.quota });
}

function saveFindings(saving: Saving, findings: readonly Prepared[]): void {
  const added = addIfAllNew(
    saving,
    findings.filter((found) => found.kind === 'turn'),
  );
  for (const found of findings) {
    const turn = found.kind === 'turn' && added?.get(found);
    if (turn) saveText(saving.store, turn, found);
    else saveFinding(saving, found);
  }
}

/** The transcript has grown, so the messages that ended it unanswered will be found again, perhaps with an answer. */
function dropAbandoned(store: Store, mark: number): void {
  const turnId = markedTurn(store, mark);
  if (turnId === undefined) return;
  const turn = getTurn(store, turnId);
  if (turn) removeImportedTurn(store, turn);
  removeMark(store, mark);
}

/** Turns that no transcript is left to give a text are put on their timeline without one. */
function endUnreadText(store: Store, { transcript, sessionIds }: UnreadText<Transcript>): void {
  writeUnreadText(store, transcript.path, undefined);
  for (const sessionId of sessionIds) {
    const turnIds = turnsAwaitingText(store, sessionId);
    if (turnIds.length === 0 || isTextUnreadFor(store, sessionId)) continue;
    for (const turn of turnIds.flatMap((id) => getTurn(store, id) ?? [])) {
      placeWithoutText(store, turn);
      touchRun(store, turn.runId);
    }
  }
}

export function saveBatch(store: Store, counts: ImportResult, job: Job, batch: Batch): void {
  const { transcript, pass } = job;
  const { path, folder } = transcript;
  const unread = unreadText<Transcript>(store, path);
  const sessionIds = new Set(unread?.sessionIds);
  const saving: Saving = {
    store,
    counts,
    folder,
    sessionIds,
    runIds: new Map(),
    activity: new Map(),
    notes: batch.notes,
  };
  if (batch.abandonedMark !== undefined && !batch.isPostponed) dropAbandoned(store, batch.abandonedMark);
  saveFindings(saving, batch.findings);
  noteActivity(saving);
  counts.skipped += saveSkipped(store, path, batch.lines, batch.skipped);

  if (pass === 'usage') {
    const countedAt = unread?.countedAt ?? performance.timeOrigin + performance.now();
    writeUnreadText(store, path, { transcript, sessionIds: [...sessionIds], countedAt });
  } else if (unread) {
    // Until all of its text is in, the cursor stays where the usage pass left it, which may be further on by now.
    const hasAllText = batch.isLast && !batch.isPostponed && !job.cursor;
    if (!hasAllText || unread.transcript.modifiedAt > transcript.modifiedAt) return;
    endUnreadText(store, unread);
  }
  writeCursor(store, path, batch.fingerprint, batch.cursor);
}

export function saveFailure(store: Store, result: ImportResult, { transcript: { path } }: Job, failure: Failure): void {
  const unread = unreadText<Transcript>(store, path);
  if (failure.reason !== null) result.unreadable.push({ path, reason: failure.reason });
  else if (unread) endUnreadText(store, unread);
}
