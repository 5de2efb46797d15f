// The answers of `usage`, `quota` and `search`.

import type { Spend, Usage } from './cost.ts';
import { oneLine } from './format.ts';
import type { QuotaReading, QuotaWindow } from './quota.ts';
import type { Login } from './run.ts';
import type { LaneKind } from './turn.ts';

export const GROUPINGS = [
  'day',
  'week',
  'month',
  'project',
  'model',
  'session',
  'agent',
  'branch',
  'commit',
  'prompt',
  'account',
] as const;
export type Grouping = (typeof GROUPINGS)[number];

/** One grouping, or two with a comma between them. */
export type UsageBy<One extends Grouping = Grouping> = One | `${One},${One}`;

/** The key of what no commit holds. */
export const UNCOMMITTED = 'uncommitted';

/** From `at` on, a run was on this branch. The first of a run's has 0. */
export interface BranchChange {
  at: number;
  branch: string | null;
}

export interface Figures extends Usage, Spend {
  /** Calls that reported usage. */
  turns: number;
  /** Only when asked for. A login that had no turn is left out. */
  byLogin?: Partial<Record<Login | 'unknown', Spend>>;
}

export interface UsageRow extends Figures {
  /**
   * A date (of its Monday, for a week), `2026-03` for a month, `RUN:p3` for a prompt, a commit's full id, or else a name,
   * which is empty if there is none. With two groupings, both `keys` with a comma between them.
   */
  key: string;
  /** Only with two groupings. */
  keys?: string[];
  /** Only for a session. */
  session?: { runId: string; agent: string; project: string; title: string | null };
  /** Only for a prompt. `n` and `text` are null for a run's turns that belong to none. */
  prompt?: { runId: string; n: number | null; text: string | null };
  /** Only for a commit. */
  commit?: { subject: string; at: number; project: string };
  /** Only by commit: some of its prompts were placed without the content of their changes. */
  inferred?: boolean;
}

export interface UsageReport {
  by: UsageBy;
  totals: Figures;
  /** Periods in order of time; anything else most expensive first. With two groupings, by the first and then the second. */
  rows: UsageRow[];
  unpricedModels: string[];
  /** Some of it ran on a subscription, where a cost is what the API would have charged. */
  apiEquivalent: boolean;
  /** Only by commit: projects whose commits could not be read, so that all their cost is `uncommitted`. */
  unreadProjects?: string[];
}

export function unpricedNote({ unpricedModels }: UsageReport): string | false {
  const models = unpricedModels.map((model) => oneLine(model) || 'an unnamed model').join(', ');
  return models !== '' && `No price is known for ${models}, so the total is incomplete.`;
}

export const HOW_TO_PRICE = 'Add one under [prices] in config.toml, then run `herdlens prices reprice`.';

export interface ForecastWindow extends QuotaWindow {
  /** Its reset time has passed, so `used` tells of an earlier window. */
  hasReset: boolean;
  /** When it fills at the recent rate. Null if it resets first, or the readings show no rate. */
  fullAt: number | null;
}

export interface QuotaCard extends Pick<QuotaReading, 'agent' | 'account' | 'plan' | 'unlimited'> {
  windows: ForecastWindow[];
  /** Both null when there is no reading. */
  readAt: number | null;
  source: QuotaReading['source'] | null;
  /** Why there is no reading, and how to get one. */
  unavailable: string | null;
}

/** `5h`, `week`, `model week`, `overage`. */
export function formatQuotaWindow({ minutes, scope }: Pick<QuotaWindow, 'minutes' | 'scope'>): string {
  if (scope) return scope === 'model' ? `model ${formatQuotaWindow({ minutes })}` : scope;
  if (minutes === 10_080) return 'week';
  if (minutes % 1440 === 0) return `${minutes / 1440}d`;
  return minutes % 60 === 0 ? `${minutes / 60}h` : `${minutes}m`;
}

export interface SearchHit {
  runId: string;
  seq: number;
  /** The number of the prompt that the turn belongs to. */
  prompt: number | null;
  snippet: string;
  turnId: number;
  at: number;
  agent: string;
  project: string;
  /** `input` is a prompt or a tool's result; `reply` is the model's text or a tool's arguments. */
  half: 'input' | 'reply';
  lane: LaneKind;
}

export interface SearchResult {
  /** Newest first. */
  hits: SearchHit[];
  /** Why there may be more: the limit was reached, or time ran out on text that the index cannot narrow down. */
  stopped: 'limit' | 'time' | null;
}
