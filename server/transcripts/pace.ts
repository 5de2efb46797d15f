// How an import shares the store with other writers.
import { setImmediate as nextLoop, setTimeout as sleep } from 'node:timers/promises';
import { unendedRuns } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';

export interface Pacer {
  /** Whether the commit in hand should end. */
  isDue(): boolean;
  /** Awaited after each commit. */
  pause(): Promise<void>;
}

/** A badge must not wait long for the store. */
const SHARED_WORK_MS = 100;
/** A commit writes every page that it touched, so few long ones cost far less than many short ones. */
const LONE_WORK_MS = 900;
/** A writer that waits for SQLite's lock tries again every 100 ms, so it can miss a shorter rest. */
const REST_MS = 105;

function pacer(workMs: () => number): Pacer {
  let dueAt = performance.now() + workMs();
  return {
    isDue: () => performance.now() >= dueAt,
    async pause() {
      if (performance.now() < dueAt) return nextLoop();
      await sleep(REST_MS);
      dueAt = performance.now() + workMs();
    },
  };
}

/** Leaves the store to other writers half of the time. */
export function backgroundPacer(): Pacer {
  return pacer(() => SHARED_WORK_MS);
}

/** For a command that the user waits for. It slows down while a recorder needs the store too. */
export function commandPacer(store: Store): Pacer {
  return pacer(() => (unendedRuns(store).length > 0 ? SHARED_WORK_MS : LONE_WORK_MS));
}
