import type { Spend } from '../cost.ts';
import type { ImportProgress } from '../import-progress.ts';
import type { CacheMiss } from '../insights.ts';
import type { UsageReport, UsageRow } from '../ledger.ts';
import type { Run } from '../run.ts';
import type { AgentStatus } from '../status.ts';

/** The totals of a period by model, project, branch or agent, and the same split for each of its days that had a turn. */
export interface SpendReport extends UsageReport {
  days: (UsageRow & { rows: UsageRow[] })[];
  /** Whole months, whatever the period: every one that had a turn. */
  months: UsageRow[];
}

export interface FleetReport {
  /** In attention order. */
  agents: RunStatus[];
  today: Spend;
  perHour: Spend;
  /** Set while a long history is being read. */
  importing?: ImportProgress;
  /** The ids of the agents that have a command of their own. */
  launchers: string[];
}

export interface RunStatus extends AgentStatus {
  /** When its prompt cache runs out, where the provider states a lifetime. */
  cacheColdAt: number | null;
}

export interface CacheOverview {
  /** The share of all prompt tokens that was read from the cache. */
  hitRate: number | null;
  /** Against sending every prompt uncached. */
  saved: Spend;
  /** How many runs were active in the period. All were searched for misses. */
  runs: number;
  /** Most expensive first. */
  misses: (CacheMiss & { runId: string } & Pick<Run, 'title' | 'parent'>)[];
  /** How many cheaper ones are left out. */
  moreMisses: number;
}
