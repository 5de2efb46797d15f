import { rangeOf } from '#server/ledger/calendar.ts';
import { queryOf } from '#server/ledger/query.ts';
import { rowsOf } from '#server/ledger/rows.ts';
import { usage } from '#server/ledger/usage.ts';
import type { SpendReport } from '#server/model/api/overview.ts';
import type { Store } from '#server/store/store.ts';
import { totalsBy } from '#server/store/usage.ts';
import { dayReader } from './kept-days.ts';

interface SpendOptions {
  by: 'model' | 'project' | 'branch' | 'agent';
  days: number;
  timezone?: string;
}

export function spendReporter(store: Store): (options: SpendOptions) => Promise<SpendReport> {
  // The store's totals know no branch, so this split reads turns.
  const branchesOf = dayReader(store, (day) => totalsBy(store, ['branch'], day));
  return async ({ by, days, timezone }) => {
    const period = { since: `${days}d`, timezone };
    const query = queryOf(store, { by, ...period });
    const daily = usage(store, { by: 'day', ...period });
    const months = usage(store, { by: 'month', timezone }).rows;
    const ranges = daily.rows.map(({ key }) => rangeOf({ since: key, until: key }, query.calendar, Date.now()));
    const parts = by === 'branch' ? await branchesOf(ranges) : ranges.map((day) => totalsBy(store, [by], day));
    return {
      ...daily,
      by,
      rows: rowsOf(parts.flat(), query),
      days: daily.rows.map((day, index) => ({ ...day, rows: rowsOf(parts[index] ?? [], query) })),
      months,
    };
  };
}
