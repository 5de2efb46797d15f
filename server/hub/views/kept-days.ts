// For reports that read every turn of a period. Only the days that have changed are read again.
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { type Range, totalsIn } from '#server/store/ledger.ts';
import { runRevisions } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';

export type DayReader<Result> = (days: Range[]) => Promise<Result[]>;

const REMEMBERED_DAYS = 1000;

/** `read` may look at a day and at what came before it. The hub answers other requests between two days. */
export function dayReader<Result>(store: Store, read: (day: Range) => Result): DayReader<Result> {
  const known = new Map<string, { version: string; result: Result }>();
  return async (days) => {
    const runs = runRevisions(store);
    const results: Result[] = [];
    if (known.size >= REMEMBERED_DAYS) known.clear();
    for (const day of days) {
      const key = `${day.since} ${day.until}`;
      const begun = runs.filter(({ startedAt }) => startedAt < day.until);
      // The totals also tell of new prices, which change no run's revision.
      const version = JSON.stringify([begun.reduce((sum, { revision }) => sum + revision, 0), totalsIn(store, day)]);
      let kept = known.get(key);
      if (kept?.version !== version) {
        kept = { version, result: read(day) };
        known.set(key, kept);
        await yieldTurn();
      }
      results.push(kept.result);
    }
    return results;
  };
}
