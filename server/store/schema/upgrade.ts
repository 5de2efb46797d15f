import { isLocked, isRecording, RETENTION_LOCK } from '../lock.ts';
import { liveRuns } from '../runs.ts';
import { readState, writeState } from '../state.ts';
import type { Store } from '../store.ts';
import { applyMigrations, SCHEMA_VERSION, schemaVersion } from './migrations.ts';

/** The key in `state` of the runs that were live when an upgrade was first wanted. */
const AWAITED_RUNS = 'upgrade-awaits';

/**
 * Brings the store to the newest schema, and says whether it has that now. An earlier release refuses such a store, and
 * its recorders can then only spool. So this waits for the runs that they may be recording to end, and for a `gc`,
 * which might be one that cannot tell what a packed run takes up.
 */
export function upgradeWhenSafe(store: Store): boolean {
  if (schemaVersion(store) === SCHEMA_VERSION) return true;
  return store.transaction(() => {
    const runIds = readState<string[]>(store, AWAITED_RUNS) ?? liveRuns(store).map(({ id }) => id);
    const mustWait = runIds.some((id) => isRecording(store.home, id)) || isLocked(store.home, RETENTION_LOCK);
    writeState(store, AWAITED_RUNS, mustWait ? runIds : undefined);
    if (!mustWait) applyMigrations(store);
    return !mustWait;
  });
}
