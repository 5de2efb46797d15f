// What two turns' figures say about the prompt cache, without reading either request.

import { type Cost, NO_USAGE, promptTokens, type Usage } from '#server/model/cost.ts';
import { formatDuration } from '#server/model/format.ts';
import type { CacheMiss } from '#server/model/insights.ts';
import type { Turn } from '#server/model/turn.ts';
import { canonicalName, providerOf } from '#server/pricing/names.ts';
import type { Prices } from '#server/pricing/prices.ts';

export type Explanation = Pick<CacheMiss, 'cause' | 'detail'>;

const FIVE_MINUTES = 300_000;
const HOUR = 3_600_000;
/** Providers cache nothing shorter. */
export const MIN_CACHED_TOKENS = 1024;
/** The end of a prompt is often left out of the cache. Losing less than this share of it is no miss. */
const MISSED_SHARE = 0.2;
const COMPACTION_DROP = 0.15;

function isAnthropic({ dialect, model }: Turn): boolean {
  return dialect === 'messages' || providerOf(canonicalName(model ?? '')) === 'anthropic';
}

/** Anthropic caches what it is told to. The others cache a whole prompt, if they show that they cache at all. */
function leftInCache(turn: Turn): number {
  const usage = turn.usage ?? NO_USAGE;
  const cached = promptTokens(usage) - usage.input;
  return cached > 0 && !isAnthropic(turn) ? promptTokens(usage) : cached;
}

/** How much of what the turn before left in the cache had to be paid for again. */
export function missedTokens(before: Turn, turn: Turn): number {
  if (!turn.usage || turn.replayed) return 0;
  // A sum over several calls hides what each one read.
  if (before.billing?.summedCalls || turn.billing?.summedCalls) return 0;
  // Nearly every turn reads the whole prompt before it, and then there is no need to ask whose cache it is.
  if (promptTokens(before.usage ?? NO_USAGE) - turn.usage.cacheRead < MIN_CACHED_TOKENS) return 0;
  const expected = Math.min(leftInCache(before), promptTokens(turn.usage));
  const missed = expected - turn.usage.cacheRead;
  return missed >= Math.max(MIN_CACHED_TOKENS, expected * MISSED_SHARE) ? missed : 0;
}

/** Only Anthropic's cache has a stated lifetime, which the newest write shows. */
export function cacheLifetime(turns: readonly Turn[]): number | null {
  const last = turns.at(-1);
  if (!last || !isAnthropic(last)) return null;
  const written = turns.findLast(({ usage }) => usage && usage.cacheWrite5m + usage.cacheWrite1h > 0);
  if (!written?.usage) return null;
  return written.usage.cacheWrite1h > 0 ? HOUR : FIVE_MINUTES;
}

/**
 * `announced` are the times of the run's compaction events. Without one, a sharp drop in size counts as a compaction.
 */
export function isCompaction(before: Turn, turn: Turn, announced: readonly number[]): boolean {
  if (announced.some((at) => at > before.startedAt && at <= turn.startedAt)) return true;
  if (before.contextTokens === null || turn.contextTokens === null || turn.window === null) return false;
  const hasFewerMessages = (turn.messageCount ?? 0) < (before.messageCount ?? Number.POSITIVE_INFINITY);
  return hasFewerMessages && before.contextTokens - turn.contextTokens > turn.window.tokens * COMPACTION_DROP;
}

function differ(before: string | null, after: string | null): boolean {
  return before !== null && after !== null && before !== after;
}

/**
 * Every cause that the figures show, the most decisive first. `earlier` are the turns before it in its lane. A cache
 * holds tools, then system prompt, then messages.
 */
export function evidentCauses(earlier: readonly Turn[], turn: Turn, compactions: readonly number[]): Explanation[] {
  const before = earlier.at(-1) ?? turn;
  const idleMs = turn.startedAt - before.startedAt;
  const lifetimeMs = cacheLifetime(earlier);
  const idle = `idle for ${formatDuration(idleMs)}`;
  if (isCompaction(before, turn, compactions))
    return [{ cause: 'compaction', detail: 'the conversation was compacted' }];
  const causes: Explanation[] = [];
  if (differ(before.model, turn.model))
    causes.push({ cause: 'model', detail: `the model changed from ${before.model} to ${turn.model}` });
  if (lifetimeMs && idleMs > lifetimeMs)
    causes.push({ cause: 'idle', detail: `${idle}, past the cache's ${formatDuration(lifetimeMs)}` });
  if (differ(before.toolsHash, turn.toolsHash)) causes.push({ cause: 'tools', detail: 'the tools changed' });
  if (differ(before.systemHash, turn.systemHash)) causes.push({ cause: 'system', detail: 'the system prompt changed' });
  if (causes.length === 0 && !lifetimeMs && idleMs > FIVE_MINUTES)
    causes.push({ cause: 'idle', detail: `${idle}, so it probably expired` });
  return causes;
}

/** The first gives the cause, and the detail names them all. */
export function joinCauses(causes: readonly Explanation[], ifNone = 'no cause is evident'): Explanation {
  return { cause: causes[0]?.cause ?? 'unknown', detail: causes.map(({ detail }) => detail).join('; and ') || ifNone };
}

function costGap(prices: Prices, { model, billing, startedAt: at }: Turn, costlier: Usage, cheaper: Usage): Cost {
  // The provider's own figure prices only what happened, so both sides come from the price list.
  const terms = { model, at, billing: { tier: billing?.tier, region: billing?.region } };
  const high = prices.cost({ ...terms, usage: costlier });
  const low = prices.cost({ ...terms, usage: cheaper });
  if (high.confidence === 'unknown' || low.confidence === 'unknown') return { confidence: 'unknown' };
  return { confidence: high.confidence, usd: Math.max(0, high.usd - low.usd) };
}

/** What the turn cost beyond what it would have, had the missed tokens been read from the cache. */
export function extraCost(prices: Prices, turn: Turn, missed: number): Cost {
  const usage = turn.usage ?? NO_USAGE;
  const hit = { ...usage, cacheRead: usage.cacheRead + missed };
  let left = missed;
  for (const kind of ['cacheWrite1h', 'cacheWrite5m', 'input'] as const) {
    hit[kind] = Math.max(0, usage[kind] - left);
    left -= usage[kind] - hit[kind];
  }
  return costGap(prices, turn, usage, hit);
}

/** What it will cost to write this turn's prompt to the cache again, rather than read it. */
export function coldCost(prices: Prices, turn: Turn, lifetimeMs: number): Cost {
  const tokens = leftInCache(turn);
  const rewritten = { ...NO_USAGE, [lifetimeMs === HOUR ? 'cacheWrite1h' : 'cacheWrite5m']: tokens };
  return costGap(prices, turn, rewritten, { ...NO_USAGE, cacheRead: tokens });
}
