// Adds the parts of the usage up into a report's rows. Each part goes into exactly one, so they add up to the total.
import { groupBy } from '#server/insights/sums.ts';
import { addTotals, NO_TOTALS, spendOf, type Totals } from '#server/model/cost.ts';
import type { Figures, Grouping, UsageRow } from '#server/model/ledger.ts';
import type { UsageGroup } from '#server/store/usage.ts';
import { isPeriod, type UsageQuery } from './query.ts';

/** Turns that are alike in all that the query asks about. */
export interface UsagePart extends UsageGroup, Partial<Record<Grouping, string>> {
  details?: Pick<UsageRow, 'prompt' | 'commit' | 'inferred'>;
}

function sumOf(parts: readonly UsagePart[]): Totals {
  return parts.length > 0 ? (parts as Totals[]).reduce(addTotals) : NO_TOTALS;
}

export function figuresOf(parts: readonly UsagePart[], { byLogin }: UsageQuery): Figures {
  const totals = sumOf(parts);
  const { turns, input, output, reasoning, cacheRead, cacheWrite5m, cacheWrite1h } = totals;
  const { costUsd, confidence } = spendOf(totals);
  const figures = { turns, input, output, reasoning, cacheRead, cacheWrite5m, cacheWrite1h, costUsd, confidence };
  if (!byLogin) return figures;
  const logins = [...groupBy(parts, ({ login }) => login ?? 'unknown')];
  return { byLogin: Object.fromEntries(logins.map(([login, own]) => [login, spendOf(sumOf(own))])), ...figures };
}

function rowOf(keys: string[], parts: readonly UsagePart[], query: UsageQuery): UsageRow {
  const { runId = '', agent = '', project = '', title = null, details } = parts[0] ?? {};
  const row: UsageRow = { key: keys.join(), ...figuresOf(parts, query) };
  if (keys.length > 1) row.keys = keys;
  if (query.by.includes('session')) row.session = { runId, agent, project, title };
  if (query.by.includes('prompt')) row.prompt = details?.prompt;
  if (query.by.includes('commit')) {
    row.commit = details?.commit;
    row.inferred = parts.some((part) => part.details?.inferred);
  }
  return row;
}

/** `keys` are those of the groupings that the parts already share. */
export function rowsOf(parts: readonly UsagePart[], query: UsageQuery, keys: string[] = []): UsageRow[] {
  const grouping = query.by[keys.length];
  if (!grouping) return [rowOf(keys, parts, query)];
  const groups = Array.from(
    groupBy(parts, (part) => part[grouping] ?? ''),
    ([key, own]) => ({ key, own, usd: isPeriod(grouping) ? 0 : sumOf(own).usd }),
  );
  return groups
    .sort((a, b) => b.usd - a.usd || (a.key < b.key ? -1 : 1))
    .flatMap(({ key, own }) => rowsOf(own, query, [...keys, key]));
}
