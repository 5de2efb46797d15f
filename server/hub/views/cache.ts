import { setImmediate as yieldTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { cacheReport } from '#server/insights/cache.ts';
import { extraCost, MIN_CACHED_TOKENS, missedTokens } from '#server/insights/cache-miss.ts';
import { sumCosts } from '#server/insights/sums.ts';
import { calendarOf, rangeOf } from '#server/ledger/calendar.ts';
import type { CacheOverview } from '#server/model/api/overview.ts';
import { type Cost, cacheHit, NO_USAGE, promptTokens, spendOfTurn, type Usage, usageBy } from '#server/model/cost.ts';
import type { CacheMiss } from '#server/model/insights.ts';
import type { Run } from '#server/model/run.ts';
import { DAY_MS } from '#server/model/time.ts';
import { readDownloaded } from '#server/pricing/downloaded.ts';
import { loadPrices, type Prices, readOverrides } from '#server/pricing/prices.ts';
import { countRunsIn, possibleMisses } from '#server/store/cache-misses.ts';
import { type Range, type SimilarTurns, similarCachedTurns, totalsIn } from '#server/store/ledger.ts';
import { getRun } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { type DayReader, dayReader } from './kept-days.ts';

export type MissFinder = (run: Run, prices?: Prices) => CacheMiss[];

const REMEMBERED_RUNS = 200;

/** Explaining a miss reads whole requests, so a run's misses are kept until it changes. */
export function missFinder(store: Store): MissFinder {
  const known = new Map<string, { revision: number; misses: CacheMiss[] }>();
  return (run, prices) => {
    const kept = known.get(run.id);
    if (kept?.revision === run.revision) return kept.misses;
    const { misses } = cacheReport(store, run, prices);
    if (known.size >= REMEMBERED_RUNS) known.clear();
    known.set(run.id, { revision: run.revision, misses });
    return misses;
  };
}

/** Prices the average call of a group with the cache and without. */
function savingOf(prices: Prices, group: SimilarTurns): Cost {
  const { model, tier, calls } = group;
  const mean = usageBy((kind) => group[kind] / calls);
  const price = (usage: Usage): Cost =>
    prices.cost({ model, usage, billing: { tier: tier ?? undefined }, at: Date.now() });
  const cached = price(mean);
  const plain = price({ ...NO_USAGE, input: promptTokens(mean), output: mean.output });
  if (cached.confidence === 'unknown' || plain.confidence === 'unknown') return { confidence: 'unknown' };
  return { confidence: 'estimated', usd: (plain.usd - cached.usd) * calls };
}

/** Small, since the hub keeps one for each day. */
interface CacheDay {
  savings: Cost[];
  /** From the figures alone. */
  missed: { turnId: number; runId: string; usd: number }[];
}

function readDay(store: Store, prices: Prices, day: Range): CacheDay {
  const missed = possibleMisses(store, day, MIN_CACHED_TOKENS).flatMap(({ before, turn }) => {
    const tokens = missedTokens(before, turn);
    if (tokens <= 0) return [];
    return { turnId: turn.id, runId: turn.runId, usd: spendOfTurn(extraCost(prices, turn, tokens)).costUsd ?? 0 };
  });
  return { savings: similarCachedTurns(store, day).map((group) => savingOf(prices, group)), missed };
}

function daysSince(since: number): Range[] {
  const length = Math.floor((Date.now() - since) / DAY_MS) + 1;
  return Array.from({ length }, (_, index) => ({ since: since + index * DAY_MS, until: since + (index + 1) * DAY_MS }));
}

interface CacheOptions {
  days: number;
  timezone?: string;
  limit: number;
}

export function cacheReporter(store: Store, missesOf: MissFinder): (options: CacheOptions) => Promise<CacheOverview> {
  let kept: { sources: unknown; readDays: DayReader<CacheDay> } | undefined;
  return async ({ days, timezone, limit }) => {
    const prices = loadPrices(store.home);
    const sources = [readOverrides(store.home), readDownloaded(store.home)];
    if (!kept || !isDeepStrictEqual(kept.sources, sources))
      kept = { sources, readDays: dayReader(store, (day) => readDay(store, prices, day)) };
    const range = rangeOf({ since: `${days}d` }, calendarOf(timezone), Date.now());
    const read = await kept.readDays(daysSince(range.since));
    const saved = sumCosts(read.flatMap(({ savings }) => savings));
    const totals = totalsIn(store, range);
    const missed = read.flatMap((day) => day.missed).sort((left, right) => right.usd - left.usd);
    const misses: CacheOverview['misses'] = [];
    for (const each of missed.slice(0, limit)) {
      await yieldTurn();
      const run = getRun(store, each.runId);
      const miss = run && missesOf(run, prices).find(({ turnId }) => turnId === each.turnId);
      if (miss) misses.push({ ...miss, runId: run.id, title: run.title, parent: run.parent });
    }
    return {
      hitRate: totals?.turns ? cacheHit(totals) : null,
      // Writes that were never read cost more than they saved.
      saved: { ...saved, costUsd: saved.costUsd && Math.max(0, saved.costUsd) },
      runs: countRunsIn(store, range),
      misses,
      moreMisses: Math.max(0, missed.length - limit),
    };
  };
}
