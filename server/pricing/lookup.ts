import type { Provider } from '@pydantic/genai-prices';
import type { PriceCard } from './card.ts';
import { catalogCard } from './catalog.ts';
import { canonicalName, lineageOf } from './names.ts';
import { type Overrides, overrideCard } from './overrides.ts';
import { NEWEST_PRICED, TABLE, TABLE_SINCE, UNPUBLISHED } from './table.ts';

export interface PriceSources {
  overrides: Overrides;
  /** The catalog that `prices update` saved. */
  downloaded: Provider[] | null;
}

export interface Listing {
  card: PriceCard;
  source: 'override' | 'downloaded' | 'built-in';
  /** The older model whose rates stand in for unpublished ones, which makes every cost an estimate. */
  pricedAs: string | null;
}

function published(name: string, at: number, downloaded: Provider[] | null): Listing | null {
  const own = TABLE.get(name);
  const fresh = downloaded && catalogCard(name, at, downloaded);
  // The catalog has no rates for Claude's fast mode.
  if (fresh)
    return {
      card: { ...fresh, tiers: new Map([...(own?.tiers ?? []), ...fresh.tiers]) },
      source: 'downloaded',
      pricedAs: null,
    };
  if (UNPUBLISHED.has(name)) return null;
  const card = own && at >= TABLE_SINCE ? own : (catalogCard(name, at) ?? own);
  return card ? { card, source: 'built-in', pricedAs: null } : null;
}

function estimated(name: string, at: number, downloaded: Provider[] | null): Listing | null {
  const { line, version } = lineageOf(name);
  const older = NEWEST_PRICED.find((each) => lineageOf(each).line === line && lineageOf(each).version < version);
  const listing = older === undefined ? null : published(older, at, downloaded);
  return listing && { ...listing, pricedAs: older ?? null };
}

/** What a model cost on the day of `at`, or null where nothing says. */
export function lookUp({ overrides, downloaded }: PriceSources, model: string, at: number): Listing | null {
  const card = overrideCard(overrides, model);
  if (card) return { card, source: 'override', pricedAs: null };
  const name = canonicalName(model);
  return published(name, at, downloaded) ?? estimated(name, at, downloaded);
}
