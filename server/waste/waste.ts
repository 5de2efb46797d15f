import { setImmediate as yieldTurn } from 'node:timers/promises';
import { sumBy, sumCosts } from '#server/insights/sums.ts';
import { queryOf, type UsageOptions } from '#server/ledger/query.ts';
import { type Spend, sumSpends } from '#server/model/cost.ts';
import { DAY_MS } from '#server/model/time.ts';
import type { WastePeriod, WasteReport } from '#server/model/waste.ts';
import { currentSettings } from '#server/signals/settings.ts';
import type { Range } from '#server/store/ledger.ts';
import { paidRunsIn } from '#server/store/paid-runs.ts';
import type { Store } from '#server/store/store.ts';
import { dearestFirst, findingOf, type Group, wastefulGroups } from './findings.ts';
import { type RunWaste, wasteOfRun } from './run.ts';
import { savingsOf } from './savings.ts';

/** With no `since`, the period is seven days. */
export type WasteOptions = Pick<UsageOptions, 'since' | 'until' | 'timezone' | 'project' | 'cwd' | 'now'>;

/** The period ends no later than now, since the one before it must be as long. */
function scopeOf(store: Store, { now = Date.now(), ...options }: WasteOptions): [Range, project: string | null] {
  const since = options.since ?? (options.until === undefined ? '7d' : undefined);
  const { range, filter } = queryOf(store, { ...options, since, now });
  const until = Math.max(range.since, Math.min(range.until, now));
  return [{ since: since === undefined ? until - 7 * DAY_MS : range.since, until }, filter.project ?? null];
}

function periodBefore({ since, until }: Range): Range {
  return { since: Math.max(0, 2 * since - until), until: since };
}

/** How far back a report looks. */
export function wasteSince(store: Store, options: WasteOptions): number {
  return periodBefore(scopeOf(store, { ...options, project: undefined })[0]).since;
}

async function wasteOfRuns(store: Store, range: Range, project: string | null): Promise<RunWaste[]> {
  const settings = currentSettings(store.home);
  const runs: RunWaste[] = [];
  for (const run of paidRunsIn(store, range, project)) {
    // The hub and the MCP server have other requests to answer meanwhile.
    await yieldTurn();
    runs.push(wasteOfRun(store, run, range, settings));
  }
  return runs;
}

function totalOf(spends: readonly Spend[]): Spend {
  return spends.length === 0 ? { costUsd: 0, confidence: 'exact' } : sumSpends(spends);
}

function summaryOf(range: Range, runs: readonly RunWaste[], groups: readonly Group[]): WastePeriod {
  const costs = runs.flatMap(({ costs }) => costs);
  return { ...totalOf(groups.map(sumSpends)), ...range, turns: costs.length, spend: sumCosts(costs) };
}

/** Where a period's money went for nothing, and what has been saved since the period before. It only reads. */
export async function waste(store: Store, options: WasteOptions = {}): Promise<WasteReport> {
  const [range, project] = scopeOf(store, options);
  const earlier = periodBefore(range);
  const [runs, earlierRuns] = [await wasteOfRuns(store, range, project), await wasteOfRuns(store, earlier, project)];
  const [groups, earlierGroups] = [wastefulGroups(runs), wastefulGroups(earlierRuns)];
  const savings = savingsOf(earlierGroups, earlierRuns, runs);
  return {
    ...summaryOf(range, runs, groups),
    project,
    findings: groups.map(findingOf).sort(dearestFirst),
    unreadTurns: sumBy(runs, ({ unreadTurns }) => unreadTurns),
    before: earlierRuns.length > 0 ? summaryOf(earlier, earlierRuns, earlierGroups) : null,
    saved: totalOf(savings),
    savings,
  };
}
