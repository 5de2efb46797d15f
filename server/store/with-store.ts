import type { Home } from '#server/config/home.ts';
import { isRecording } from './lock.ts';
import { newCheckouts } from './projects.ts';
import { liveRuns } from './runs.ts';
import { listSpools } from './spool-files.ts';
import { sqliteFault } from './sqlite.ts';
import { explainStoreError, openStore, type Store } from './store.ts';

function needsRecovery(store: Store): boolean {
  const isAbandoned = liveRuns(store).some(({ id }) => !isRecording(store.home, id));
  return isAbandoned || listSpools(store.home).length > 0 || newCheckouts(store).length > 0;
}

/** Opens the store for the length of one job. */
export async function withStore<Result>(
  home: Home,
  work: (store: Store) => Result | Promise<Result>,
  open: (home: Home) => Store = openStore,
): Promise<Result> {
  const store = open(home);
  if (store.setAside)
    process.emitWarning(`The store was damaged. It is kept as ${store.setAside}, and a new one was begun.`);
  try {
    // Most commands only read, and need not load the code that writes.
    if (needsRecovery(store)) (await import('./recover.ts')).recoverRuns(store);
    return await work(store);
  } catch (error) {
    throw sqliteFault(error) ? explainStoreError(home, error) : error;
  } finally {
    store.close();
  }
}
