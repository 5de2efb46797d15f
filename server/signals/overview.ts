import { quotaCards } from '#server/ledger/quota.ts';
import { type Spend, spendOf, type Totals } from '#server/model/cost.ts';
import type { ImportProgress } from '#server/model/import-progress.ts';
import type { QuotaCard } from '#server/model/ledger.ts';
import type { Store } from '#server/store/store.ts';
import { SLOT_MS, totalsSince } from '#server/store/totals.ts';
import { importProgress } from '#server/store/transcripts/unread.ts';

const HOUR = 3_600_000;
const PACE_MS = 2 * SLOT_MS;

/** The figures that head a view of all agents. */
export interface Overview {
  /** Since local midnight. */
  today: Spend;
  /** At the pace of the last 30 minutes. */
  perHour: Spend;
  /** The accounts that have a reading. */
  quotas: QuotaCard[];
  /** Set while a long history is being read. */
  importing?: ImportProgress;
}

export function startOfDay(now: number): number {
  return new Date(now).setHours(0, 0, 0, 0);
}

/** A period with no turns costs exactly zero. */
function spendOver(totals: Totals): Spend {
  return totals.turns === 0 ? { costUsd: 0, confidence: 'exact' } : spendOf(totals);
}

export function spendToday(store: Store, now: number): Spend {
  return spendOver(totalsSince(store, startOfDay(now)));
}

/** Totals are kept by the quarter of an hour, so the oldest quarter counts by how much of it is in the period. */
function spendPerHour(store: Store, now: number): Spend {
  const since = now - PACE_MS;
  const oldestSlot = since - (since % SLOT_MS);
  const all = totalsSince(store, oldestSlot);
  const oldestUsd = all.usd - totalsSince(store, oldestSlot + SLOT_MS).usd;
  const usd = all.usd - (oldestUsd * (since - oldestSlot)) / SLOT_MS;
  return spendOver({ ...all, usd: (usd * HOUR) / PACE_MS });
}

export function overview(store: Store, now = Date.now(), midnight = startOfDay(now)): Overview {
  return {
    today: spendOver(totalsSince(store, midnight)),
    perHour: spendPerHour(store, now),
    quotas: quotaCards(store, now).filter(({ readAt }) => readAt !== null),
    importing: importProgress(store) ?? undefined,
  };
}
