import { setStar } from '../flags.ts';
import { forgetUnusedCheckouts, setBranch } from '../projects.ts';
import { putReadMark } from '../read-marks.ts';
import { unindexTurn } from '../search-index.ts';
import { rebuildSession } from '../sessions.ts';
import type { Store } from '../store.ts';
import { forgetTakes } from '../takes.ts';
import { addTombstone } from '../tombstones.ts';
import { forgetUndos } from '../undone-prompts.ts';
import { touchRun } from '../write/run.ts';
import { inBatches } from './batches.ts';
import { forgetPacking } from './pack-runs.ts';
import { PIECE_COLUMNS } from './references.ts';

/** If this process is killed, the next `gc` or `rm` finishes the removal. Importers skip the run's sessions from now on. */
export function markForRemoval(store: Store, runId: string): void {
  // A replay or a trace borrows the sessions of another run.
  const sessions = `SELECT DISTINCT turns.session_id FROM turns JOIN runs ON runs.id = run_id
    WHERE run_id = ? AND turns.session_id IS NOT NULL AND NOT replayed AND kind NOT IN ('replay', 'trace')`;
  store.transaction(() => {
    addTombstone(store, 'run', runId);
    for (const sessionId of store.column<string>(sessions, runId)) addTombstone(store, 'session', sessionId);
  });
}

export function runsMarkedForRemoval(store: Store): string[] {
  return store.column<string>("SELECT value FROM tombstones WHERE kind = 'run'");
}

function deleteRunRow(store: Store, runId: string): void {
  const sessions = store.column<string>('SELECT id FROM sessions WHERE run_id = ?', runId);
  for (const sessionId of sessions) rebuildSession(store, sessionId);
  // The highest revision must not fall, or a run imported again under this id could pass for the one that readers saw.
  const other = store.value<string>('SELECT id FROM runs WHERE id != ? ORDER BY revision DESC LIMIT 1', runId);
  if (other) touchRun(store, other);
  for (const table of ['redactions', 'run_totals']) store.run(`DELETE FROM ${table} WHERE run_id = ?`, runId);
  store.run('DELETE FROM slot_totals WHERE turns = 0');
  store.run('DELETE FROM runs WHERE id = ?', runId);
  setStar(store, runId, false);
  setBranch(store, runId, undefined);
  putReadMark(store, runId, undefined);
  forgetUndos(store, runId);
  forgetTakes(store, runId);
  forgetPacking(store, runId);
  forgetUnusedCheckouts(store);
  // So that its own trace can be imported again.
  store.run("DELETE FROM tombstones WHERE kind = 'run' AND value = ?", runId);
}

/** Takes a run out of the store and the totals, from its end, so that what is left can always be read. */
export async function deleteRun(store: Store, runId: string): Promise<void> {
  await inBatches(store, store.column('SELECT seq FROM events WHERE run_id = ? ORDER BY seq DESC', runId), (seq) => {
    for (const table of ['events', 'tool_calls'])
      store.run(`DELETE FROM ${table} WHERE run_id = ? AND seq = ?`, runId, seq);
  });
  await inBatches(store, store.column('SELECT id FROM turns WHERE run_id = ? ORDER BY id DESC', runId), (turnId) => {
    unindexTurn(store, turnId);
    store.run('DELETE FROM turns WHERE id = ?', turnId);
  });
  store.transaction(() => deleteRunRow(store, runId));
}

const CLEAR_BODIES = ['request_tail', 'request_marks', ...PIECE_COLUMNS].map((column) => `${column} = NULL`);

/** Leaves runs with their timelines and their ledger. The bytes go with the next `sweep`. */
export async function dropBodies(store: Store, runIds: readonly string[]): Promise<void> {
  // The newest first: a turn on a WebSocket cannot be read without those before it.
  const turns = `SELECT id FROM turns WHERE run_id = ? AND coalesce(${PIECE_COLUMNS}) IS NOT NULL ORDER BY id DESC`;
  const turnIds = runIds.flatMap((runId) => store.column(turns, runId));
  await inBatches(store, turnIds, (turnId) => {
    unindexTurn(store, turnId);
    store.run(`UPDATE turns SET ${CLEAR_BODIES} WHERE id = ?`, turnId);
  });
  await inBatches(store, runIds, (runId) => {
    store.run('UPDATE events SET payload = NULL WHERE run_id = ? AND payload IS NOT NULL', runId);
    touchRun(store, runId);
  });
}
