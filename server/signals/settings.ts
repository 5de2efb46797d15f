import { statSync } from 'node:fs';
import * as z from 'zod';
import { type Budget, readBudget } from '#server/config/budget.ts';
import { configMistakes, configPath, configSection } from '#server/config/config.ts';
import type { Home } from '#server/config/home.ts';
import { messageOf } from '#server/model/error.ts';
import { loadPrices, type Prices, pricesFrom, readOverrides } from '#server/pricing/prices.ts';

const percent = z.number().positive().max(100);
const amount = z.number().positive();
/** A rule sees only a run's recent past, so a longer streak than this could never be counted. */
const count = z.int().min(1).max(20);

const thresholds = z.strictObject({
  context_percent: percent.default(80).describe('Warn when the context fills this much of the window.'),
  context_turns_left: count.default(3).describe('Warn when compaction is this many turns away at the recent pace.'),
  provider_errors: count.default(2).describe('Report the provider when this many calls in a row fail.'),
  stall_seconds: amount.default(90).describe('Report a stall when an open call has been silent for this long.'),
  loop_repeats: count
    .min(2)
    .default(4)
    .describe('Report a loop when one tool call fails in the same way this many times.'),
  tool_failure_percent: percent.default(70).describe('Warn when this much of the last ten tool results are failures.'),
  latency_factor: z
    .number()
    .gt(1)
    .default(3)
    .describe("An answer is slow if it takes this many times the run's median to begin."),
  latency_seconds: amount.default(5).describe('An answer that begins sooner than this is never slow.'),
  cache_tokens: amount.default(10_000).describe('Report a cache miss when this many cached tokens are paid for again.'),
  cache_usd: z
    .number()
    .nonnegative()
    .default(0.1)
    .describe('A cache miss is a warning from this many dollars, and a cheaper expiry is not announced.'),
  cache_cold_minutes: amount.default(3).describe("Say so this long before a waiting agent's cache expires."),
  quota_minutes: amount
    .default(24 * 60)
    .describe('Warn when a quota would fill within this time, and before it resets.'),
  conflict_minutes: amount.default(15).describe('Warn when two live agents edit one file within this time.'),
  recent_minutes: amount
    .default(5)
    .describe('How long a compaction, a cache miss, slow answers or a gap stay on show.'),
  snooze_minutes: amount.default(30).describe('How long a snooze lasts.'),
});

type Thresholds = z.infer<typeof thresholds>;

export interface Settings {
  thresholds: Thresholds;
  budget: Budget;
  prices: Prices;
  /** The first thing that is wrong with these settings. */
  problem: string | null;
}

export const readThresholds = configSection(
  'signals',
  thresholds.describe('When a badge and Mission Control report trouble. A change applies at once.'),
);

function readSettings(home: Home): Settings {
  const [problem = null] = configMistakes(home, [readThresholds, readBudget, readOverrides]);
  const limits = { thresholds: readThresholds(home), budget: readBudget(home) };
  try {
    return { ...limits, prices: loadPrices(home), problem };
  } catch (error) {
    const prices = pricesFrom({ overrides: readOverrides(home), downloaded: null });
    return { ...limits, prices, problem: messageOf(error) };
  }
}

let latest: { stamp: string; settings: Settings } | undefined;

/** Follows edits to the config file. A damaged file must not blank every badge, so it never throws for one. */
export function currentSettings(home: Home): Settings {
  const file = statSync(configPath(home), { throwIfNoEntry: false });
  const stamp = `${home.configDir} ${file?.mtimeMs} ${file?.size}`;
  if (latest?.stamp !== stamp) latest = { stamp, settings: readSettings(home) };
  return latest.settings;
}
