import { setImmediate as nextLoop, setTimeout as sleep } from 'node:timers/promises';

const WORK_MS = 100;
/** A writer that waits for SQLite's lock tries again every 100 ms, so it can miss a shorter rest. */
const REST_MS = 105;

/** Gives the pause to take after each commit. It leaves the store to other writers half of the time, if any need it. */
export function pacer(isStoreShared: () => boolean): () => Promise<void> {
  let restedAt = performance.now();
  return async () => {
    if (performance.now() - restedAt < WORK_MS) return nextLoop();
    await (isStoreShared() ? sleep(REST_MS) : nextLoop());
    restedAt = performance.now();
  };
}
