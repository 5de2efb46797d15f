import { setImmediate } from 'node:timers/promises';
import { countPending, pendingRows, putPendingTerms, type ReadRow, turnHalfOfRow } from '#server/store/search-index.ts';
import { indexTerms } from '#server/store/search-terms.ts';
import { sqliteFault } from '#server/store/sqlite.ts';
import type { Store } from '#server/store/store.ts';
import { getTurn } from '#server/store/turns.ts';
import { searchableText } from './text.ts';

export interface IndexOptions {
  /** Stops it after the batch in hand. */
  signal?: AbortSignal;
  /** Counts a turn's input and its reply apart. */
  onProgress?: (done: number, total: number) => void;
}

const BATCH_ROWS = 1000;
const BATCH_MS = 100;

/** Holds no lock, so that recorders go on writing. */
function readBatch(store: Store): ReadRow[] {
  const deadline = performance.now() + BATCH_MS;
  const batch = [];
  for (const { row, version } of pendingRows(store, BATCH_ROWS)) {
    const { turnId, half } = turnHalfOfRow(row);
    const turn = getTurn(store, turnId);
    const text = turn && searchableText(store, turn, half);
    batch.push({ row, version, terms: text ? indexTerms(text) : null });
    if (performance.now() > deadline) break;
  }
  return batch;
}

/**
 * Adds to the search index the turns that writers have left for later, the newest first. It commits as it goes, and any
 * number of processes may run it. On a store that cannot be written it stops, and a search reads those turns itself.
 */
export async function indexPending(store: Store, { signal, onProgress }: IndexOptions = {}): Promise<void> {
  const total = countPending(store);
  for (let done = 0; done < total && !signal?.aborted; await setImmediate()) {
    const batch = readBatch(store);
    if (batch.length === 0) return;
    try {
      putPendingTerms(store, batch);
    } catch (error) {
      if (sqliteFault(error)) return;
      throw error;
    }
    done += batch.length;
    onProgress?.(Math.min(done, total), total);
  }
}
