// The process that indexes pending turns. It is a process of its own, so that no recorder or watcher holds its memory.
import { spawn } from 'node:child_process';
import { distFile, nodeProgram } from '#server/config/home.ts';
import type { Observer, ObserverContext } from '#server/recording/extension.ts';
import { isLocked } from '#server/store/lock.ts';
import { countPending } from '#server/store/search-index.ts';
import type { Store } from '#server/store/store.ts';

export const INDEXER_LOCK = 'indexer';

/** Fewer are not worth a process: the next search indexes them in about a tenth of a second. */
const ENOUGH_PENDING = 400;
const QUIET_MS = 5000;

export function startIndexerIfDue(store: Store): void {
  if (countPending(store) < ENOUGH_PENDING || isLocked(store.home, INDEXER_LOCK)) return;
  spawn(nodeProgram(), [distFile('indexer.js'), store.home.dataDir], { cwd: '/', detached: true, stdio: 'ignore' })
    .on('error', () => {})
    .unref();
}

/** Starts the indexer when the agent pauses, and when it exits. */
export function indexerObserver({ store }: ObserverContext): Observer {
  let quiet: NodeJS.Timeout | undefined;

  function start(): void {
    clearTimeout(quiet);
    try {
      const open = store();
      if (open) startIndexerIfDue(open);
    } catch {
      // The store's writer reports what is wrong with it, and the next search indexes these turns.
    }
  }

  return {
    turnStarted: () => clearTimeout(quiet),
    turnEnded() {
      clearTimeout(quiet);
      quiet = setTimeout(start, QUIET_MS);
    },
    close: async () => start(),
  };
}
