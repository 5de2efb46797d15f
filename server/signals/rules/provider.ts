// Rules about the provider: its errors, its speed and its limits.
import { formatDuration, formatTokens, oneLine } from '#server/model/format.ts';
import type { Signal } from '#server/model/status.ts';
import { budgetRefusalOf, type Turn } from '#server/model/turn.ts';
import { type Facts, idsOf, isRecent, median, streak } from '../rule.ts';

export const LOGIN_LABELS = ['login refused: sign in again', 'login refused'];

const CAUSES: Record<number, string> = { 429: 'rate limited', 503: 'overloaded', 529: 'overloaded' };

function hasFailed({ outcome }: Turn): boolean {
  return outcome === 'error' || outcome === 'reset';
}

/** A call that the user cut short, that the budget refused or that has had no answer yet, says nothing of the provider. */
function showsProviderHealth(turn: Turn): boolean {
  if (budgetRefusalOf(turn)) return false;
  return hasFailed(turn) || turn.outcome === 'done' || turn.phases.length > 0;
}

export function isLoginRefused({ status, error }: Turn): boolean {
  return status === 401 || (status === 403 && /token|api.key|log.?in|authenticat/i.test(error ?? ''));
}

function failureName({ outcome, status }: Turn): { cause: string; code: string } {
  if (outcome === 'reset') return { cause: 'connection lost', code: 'reset' };
  if (status === null || status < 400) return { cause: 'provider error', code: 'error' };
  return { cause: CAUSES[status] ?? 'provider error', code: String(status) };
}

/** Clears as soon as an answer begins to stream. */
export function providerError({ turns, attempts, subagentTurns, thresholds }: Facts): Signal | undefined {
  const relevant = [...turns.slice(-1), ...attempts, ...subagentTurns].filter(showsProviderHealth);
  const failures = streak(
    relevant.sort((a, b) => a.startedAt - b.startedAt),
    hasFailed,
  );
  const [first] = failures;
  const last = failures.at(-1);
  if (!first || !last) return undefined;
  const errorText = last.error ? ` (${oneLine(last.error, 120)})` : '';
  const found = {
    kind: 'provider-error',
    severity: 'severe',
    turnIds: idsOf(failures),
    since: first.startedAt,
  } as const;
  if (isLoginRefused(last)) {
    const reason = `The provider refused the login or key${errorText}. Sign in again.`;
    return { ...found, reason, labels: LOGIN_LABELS };
  }
  if (failures.length < thresholds.provider_errors) return undefined;
  const { cause, code } = failureName(last);
  const times = `×${failures.length}`;
  return {
    ...found,
    reason: `${failures.length} calls in a row failed, the last with ${/\d/.test(code) ? `HTTP ${code}` : cause}${errorText}.`,
    labels: [`${cause} (${code}) ${times}`, `${cause} ${times}`, `API ${code} ${times}`],
  };
}

/** Nobody waits for a title or a suggestion. */
function isAwaited({ lane, source }: Turn): boolean {
  return source === 'wire' && (lane.kind !== 'side' || lane.label === 'compaction');
}

function lastActivityAt(turn: Turn): number {
  return turn.lastByteAt ?? turn.startedAt;
}

/** Only an open call can stall, so a long tool run or a wait for the user never does. Clears with the next byte. */
export function stall({ open, now, thresholds }: Facts): Signal | undefined {
  const [turn] = open.filter(isAwaited).sort((a, b) => lastActivityAt(a) - lastActivityAt(b));
  const limitMs = thresholds.stall_seconds * 1000;
  if (!turn || now - lastActivityAt(turn) < limitMs) return undefined;
  const silentMs = now - lastActivityAt(turn);
  const silence = formatDuration(silentMs);
  const whose = turn.lane.kind === 'subagent' ? "a subagent's" : 'an open';
  return {
    kind: 'stall',
    severity: silentMs >= 2 * limitMs ? 'severe' : 'warning',
    reason: `The provider has sent nothing for ${silence} on ${whose} call.`,
    labels: [`stalled: silent for ${silence}`, `stalled ${silence}`],
    turnIds: [turn.id],
    since: lastActivityAt(turn),
  };
}

const SLOW_TURNS = 3;
const MIN_NORMAL_TURNS = 5;

/**
 * Goes by the first token, since a turn's length depends on how much it had to say.
 * Clears with one prompt answer, or after `recent_minutes`.
 */
export function latency(facts: Facts): Signal | undefined {
  const last = facts.turns.at(-1);
  if (!last || !isRecent(facts, last.endedAt ?? last.startedAt)) return undefined;
  const timed = facts.samples.filter(({ model, firstTokenMs }) => model === last.model && firstTokenMs !== null);
  const waits = timed.flatMap(({ firstTokenMs }) => firstTokenMs ?? []);
  if (waits.length < MIN_NORMAL_TURNS + SLOW_TURNS) return undefined;
  const normal = median(waits.slice(0, -SLOW_TURNS));
  const lately = waits.slice(-SLOW_TURNS);
  const { latency_factor, latency_seconds } = facts.thresholds;
  if (Math.min(...lately) < Math.max(normal * latency_factor, latency_seconds * 1000)) return undefined;
  const [now, usual] = [median(lately), normal].map(formatDuration);
  const slow = timed.slice(-SLOW_TURNS);
  return {
    kind: 'latency',
    severity: 'warning',
    reason: `The last ${SLOW_TURNS} answers took about ${now} to begin, against this run's usual ${usual}.`,
    labels: [`slow: ${now} to answer, usually ${usual}`, `slow: ${now}, was ${usual}`, `slow: ${now}`],
    turnIds: idsOf(slow),
    since: slow[0]?.startedAt ?? last.startedAt,
  };
}

/** Clears with the next whole answer. */
export function truncation({ turns }: Facts): Signal | undefined {
  const last = turns.at(-1);
  if (last?.stopReason !== 'max_tokens') return undefined;
  const after = last.usage ? `, after ${formatTokens(last.usage.output)} tokens` : '';
  return {
    kind: 'context',
    severity: 'warning',
    reason: `The last answer was cut off at the output limit${after}.`,
    labels: ['answer cut off at the limit', 'answer cut off', 'cut off'],
    turnIds: [last.id],
    since: last.endedAt ?? last.startedAt,
  };
}
