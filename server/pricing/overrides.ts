import * as z from 'zod';
import { type PriceCard, type Rates, scaled } from './card.ts';
import { canonicalName } from './names.ts';

const amount = z.number().nonnegative().max(1e6);

const RATES = {
  input: amount.describe('The rate of input that is not cached.'),
  output: amount.describe('The rate of output.'),
  cache_read: amount
    .optional()
    .describe('The rate of input that is read from the cache. Without it, the rate of `input` is used.'),
  cache_write_5m: amount
    .optional()
    .describe(
      'The rate of a write to the five-minute cache. Without it, the rate of `input` is used, times 1.25 for a Claude model.',
    ),
  cache_write_1h: amount
    .optional()
    .describe(
      'The rate of a write to the one-hour cache. Without it, the rate of `input` is used, times 2 for a Claude model.',
    ),
};

const override = z.strictObject({
  ...RATES,
  long_context: z
    .strictObject({ above: z.int().positive(), ...RATES })
    .optional()
    .describe('Rates for the whole of a request past a size, such as `{ above = 200_000, input = 4, output = 15 }`.'),
  tiers: z
    .record(z.string(), amount)
    .default({})
    .describe('A factor for each service tier, such as `{ priority = 2 }`.'),
  regions: z.record(z.string(), amount).default({}).describe('A factor for each region, such as `{ us = 1.1 }`.'),
  tools: z
    .record(z.string(), amount)
    .default({})
    .describe("Dollars for each use of a provider's own tool, such as `{ web_search = 0.01 }`."),
});

export const overridesSchema = z.record(z.string(), override);
export type Overrides = z.output<typeof overridesSchema>;

function ratesOf(given: z.output<z.ZodObject<typeof RATES>>, name: string): Rates {
  const isClaude = name.startsWith('claude');
  return {
    input: given.input,
    output: given.output,
    cacheRead: given.cache_read ?? given.input,
    cacheWrite5m: given.cache_write_5m ?? given.input * (isClaude ? 1.25 : 1),
    cacheWrite1h: given.cache_write_1h ?? given.input * (isClaude ? 2 : 1),
  };
}

/** The user's own card for a model: under its name as the agent sends it, else under any spelling of that name. */
export function overrideCard(overrides: Overrides, model: string): PriceCard | null {
  const name = canonicalName(model);
  const entries = Object.entries(overrides);
  const given = (entries.find(([key]) => key === model) ?? entries.find(([key]) => canonicalName(key) === name))?.[1];
  if (!given) return null;
  const long = given.long_context;
  const tariff = {
    rates: ratesOf(given, name),
    longContext: long ? { above: long.above, rates: ratesOf(long, name) } : null,
  };
  return {
    ...tariff,
    tiers: new Map(Object.entries(given.tiers).map(([tier, factor]) => [tier, scaled(tariff, factor)])),
    regions: new Map(Object.entries(given.regions)),
    toolFees: new Map(Object.entries(given.tools)),
  };
}
