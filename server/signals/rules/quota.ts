import { formatDuration, formatPercent } from '#server/model/format.ts';
import { type ForecastWindow, formatQuotaWindow } from '#server/model/ledger.ts';
import type { Signal } from '#server/model/status.ts';
import { offerHandoff } from '../quota-left.ts';
import { type Facts, idsOf, isRecent, MINUTE } from '../rule.ts';

/** The windows of the run's account that are still open, and when they were read. A plan does not limit an API key. */
function openWindows({ run, quotas, progress, attempts, now }: Facts): { windows: ForecastWindow[]; readAt: number } {
  const card = quotas.find(({ agent, account }) => agent === run.agent && account === run.account);
  const windows = run.login === 'api-key' ? [] : (card?.windows ?? []);
  // A limit beside the plan's may be another model's, so it counts only for an agent that was refused.
  const isRefused = progress?.phase === 'failed' && attempts.at(-1)?.status === 429;
  return {
    windows: windows.filter(({ hasReset, resetsAt, scope }) => !hasReset && resetsAt !== null && (!scope || isRefused)),
    readAt: card?.readAt ?? now,
  };
}

/** Shown on the agents that it stopped, or that drew on the account as it filled. Clears when the window resets. */
export function fullQuota(facts: Facts): Signal | undefined {
  const { run, state, progress, turns, now } = facts;
  const { windows, readAt } = openWindows(facts);
  const [last] = windows.filter(({ used }) => used >= 1).sort((a, b) => Number(b.resetsAt) - Number(a.resetsAt));
  const isAffected =
    state === 'working' || progress?.phase === 'failed' || isRecent({ ...facts, now: readAt }, run.lastActiveAt);
  // A transcript may not name its login. An answer after the plan was full shows that the agent does not draw on it.
  const isOffPlan = run.login === null && progress?.phase !== 'failed' && (turns.at(-1)?.startedAt ?? 0) > readAt;
  if (!last || !isAffected || isOffPlan) return undefined;
  const name = `${formatQuotaWindow(last)} quota`;
  const reset = formatDuration(Number(last.resetsAt) - now);
  return {
    kind: 'quota',
    severity: 'severe',
    reason: `The ${name} is used up, and resets in ${reset}. ${offerHandoff(run, facts.quotas)}`,
    labels: [`${name} full, resets in ${reset}`, `${name} full`, 'quota full'],
    turnIds: idsOf(turns.slice(-1)),
    since: readAt,
  };
}

/** Shown on the agents that are drawing on the account. Clears when the pace drops or the window resets. */
export function quota(facts: Facts): Signal | undefined {
  const { run, state, turns, now, thresholds } = facts;
  const { windows, readAt } = openWindows(facts);
  if (!(state === 'working' || isRecent(facts, run.lastActiveAt)) || windows.some(({ used }) => used >= 1))
    return undefined;
  const [soonest] = windows
    .map((window) => ({ ...window, leftMs: (window.fullAt ?? Number.POSITIVE_INFINITY) - now }))
    .sort((a, b) => a.leftMs - b.leftMs);
  if (!soonest || soonest.leftMs > thresholds.quota_minutes * MINUTE) return undefined;
  const name = `${formatQuotaWindow(soonest)} quota`;
  const reset = formatDuration(Number(soonest.resetsAt) - now);
  const left = formatDuration(soonest.leftMs);
  return {
    kind: 'quota',
    severity: 'warning',
    reason: `The ${name} is at ${formatPercent(soonest.used)}. At this pace it fills in ${left}, and resets only in ${reset}.`,
    labels: [`${name} fills in ${left}`, `quota full in ${left}`, `quota ${formatPercent(soonest.used)}`],
    turnIds: idsOf(turns.slice(-1)),
    since: readAt,
  };
}
