import { setTimeout } from 'node:timers/promises';
import { HerdlensError } from '#server/model/error.ts';
import { RETENTION_LOCK, tryLock } from '../lock.ts';
import type { Store } from '../store.ts';

const BATCH_MS = 50;
/** A writer that waits for the lock only polls, so it needs a gap to find it free. */
const PAUSE_MS = 15;

/** Commits as it goes. `onBegin` runs first in each transaction. */
export async function inBatches<Item>(
  store: Store,
  items: readonly Item[],
  work: (item: Item) => void,
  onBegin?: () => void,
): Promise<void> {
  for (let next = 0; next < items.length; ) {
    if (next > 0) await setTimeout(PAUSE_MS);
    store.transaction(() => {
      onBegin?.();
      const deadline = performance.now() + BATCH_MS;
      do work(items[next++] as Item);
      while (next < items.length && performance.now() < deadline);
    });
  }
}

export function overwriteWhatIsFreed(store: Store): void {
  store.exec('PRAGMA secure_delete = ON');
}

/** Runs a job that deletes or rewrites. There is one at a time, and what it frees is overwritten. */
export async function asRetentionJob<Result>(store: Store, job: () => Promise<Result>): Promise<Result> {
  const lock = tryLock(store.home, RETENTION_LOCK, 1000);
  if (!lock) throw new HerdlensError('store-busy', 'Another gc, rm or scrub is running. Try again when it has ended.');
  try {
    overwriteWhatIsFreed(store);
    return await job();
  } finally {
    lock.release();
  }
}
