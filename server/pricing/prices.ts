import type { Provider } from '@pydantic/genai-prices';
import { configSection } from '#server/config/config.ts';
import type { Home } from '#server/config/home.ts';
import { type Billing, type Cost, type Usage, usageBy } from '#server/model/cost.ts';
import { DAY_MS } from '#server/model/time.ts';
import { NEWEST_PRICED, STAND_INS, TABLE, TABLE_SINCE } from './built-in-prices.ts';
import { charge } from './card.ts';
import { catalogEntry, type Entry } from './catalog.ts';
import { readDownloaded } from './downloaded.ts';
import { canonicalName, lineageOf } from './names.ts';
import { type Overrides, overrideCard, overridesSchema } from './overrides.ts';

interface PriceSources {
  overrides: Overrides;
  /** The catalog that `prices update` saved. */
  downloaded: Provider[] | null;
}

export interface Listing extends Entry {
  source: 'override' | 'downloaded' | 'built-in';
}

function published(name: string, at: number, downloaded: Provider[] | null): Listing | null {
  const card = TABLE.get(name);
  const fresh = downloaded && catalogEntry(name, at, downloaded);
  if (fresh) {
    // The catalog has no rates for Claude's fast mode.
    const tiers = new Map([...(card?.tiers ?? []), ...fresh.card.tiers]);
    return { ...fresh, card: { ...fresh.card, tiers }, source: 'downloaded' };
  }
  const own = card && { card, pricedAs: null };
  const entry = own && at >= TABLE_SINCE ? own : (catalogEntry(name, at) ?? own);
  return entry ? { ...entry, source: 'built-in' } : null;
}

function estimated(name: string, at: number, downloaded: Provider[] | null): Listing | null {
  const [pattern, replacement = ''] = STAND_INS.find(([each]) => each.test(name)) ?? [];
  if (pattern) {
    const standIn = name.replace(pattern, replacement);
    const listing = published(standIn, at, downloaded) ?? estimated(standIn, at, downloaded);
    return listing && { ...listing, pricedAs: listing.pricedAs ?? standIn };
  }
  const { line, version } = lineageOf(name);
  const older = NEWEST_PRICED.find((each) => lineageOf(each).line === line && lineageOf(each).version < version);
  const listing = older === undefined ? null : published(older, at, downloaded);
  return listing && { ...listing, pricedAs: older ?? null };
}

/** What a model cost on the day of `at`, or null where nothing says. */
function lookUp({ overrides, downloaded }: PriceSources, model: string, at: number): Listing | null {
  const card = overrideCard(overrides, model);
  if (card) return { card, source: 'override', pricedAs: null };
  const name = canonicalName(model);
  return published(name, at, downloaded) ?? estimated(name, at, downloaded);
}

export interface Call {
  model: string | null;
  usage: Usage | null;
  billing: Billing | null;
  at: number;
}

export interface Prices {
  cost(call: Call): Cost;
  listing(model: string, at: number): Listing | null;
}

const UNKNOWN: Cost = { confidence: 'unknown' };

export const readOverrides = configSection(
  'prices',
  overridesSchema.describe(
    'Your own rates for the model NAME, in dollars per million tokens. They replace all of its listed rates.',
  ),
);

function sumOf(costs: Cost[]): Cost {
  let usd = 0;
  for (const cost of costs) {
    if (cost.confidence === 'unknown') return UNKNOWN;
    usd += cost.usd;
  }
  return { confidence: costs.every((cost) => cost.confidence === 'exact') ? 'exact' : 'estimated', usd };
}

export function pricesFrom(sources: PriceSources): Prices {
  const listings = new Map<string, Listing | null>();

  function listing(model: string, at: number): Listing | null {
    const key = `${Math.floor(at / DAY_MS)} ${model}`;
    if (!listings.has(key)) listings.set(key, lookUp(sources, model, at));
    return listings.get(key) ?? null;
  }

  function listCost(model: string | null, usage: Usage, billing: Billing, at: number): Cost {
    const found = model === null ? null : listing(model, at);
    if (!found) return UNKNOWN;
    const cost = charge(found.card, usage, billing);
    return found.pricedAs === null ? cost : { ...cost, confidence: 'estimated' };
  }

  function cost({ model, usage, billing, at }: Call): Cost {
    if (billing?.reportedUsd !== undefined) return { confidence: 'exact', usd: billing.reportedUsd };
    if (!usage) return UNKNOWN;
    const inner = billing?.innerCalls ?? [];
    const own = usageBy((kind) => inner.reduce((rest, call) => Math.max(0, rest - call.usage[kind]), usage[kind]));
    return sumOf([
      listCost(model, own, billing ?? {}, at),
      ...inner.map((call) => listCost(call.model ?? model, call.usage, { region: billing?.region }, at)),
    ]);
  }

  return { cost, listing };
}

/** The user's overrides come first, then a downloaded catalog, our own table and the bundled catalog. */
export function loadPrices(home: Home): Prices {
  return pricesFrom({ overrides: readOverrides(home), downloaded: readDownloaded(home) });
}
