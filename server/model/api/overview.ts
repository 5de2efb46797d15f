import type { UsageReport, UsageRow } from '../ledger.ts';

/** The totals of a period by model or project, and the same split for each of its days that had a turn. */
export interface SpendReport extends UsageReport {
  days: (UsageRow & { rows: UsageRow[] })[];
}
