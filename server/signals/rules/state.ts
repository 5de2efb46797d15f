// Signals for an agent whose state alone would read as fine.
import { formatDuration, oneLine } from '#server/model/format.ts';
import { asObject, asString, parseJson } from '#server/model/json.ts';
import { isRerun } from '#server/model/run.ts';
import type { Signal } from '#server/model/status.ts';
import { budgetRefusalOf } from '#server/model/turn.ts';
import { offerHandoff } from '../quota-left.ts';
import { type Facts, idsOf } from '../rule.ts';
import { isLoginRefused, LOGIN_LABELS } from './provider.ts';
import { fullQuota } from './quota.ts';

const LIMIT_LABELS = ['rate or usage limit: wait or hand off', 'rate limited: hand off', 'rate limited'];
/** Codex's own files give an error's words, and not its status. */
const LIMIT_WORDS = /\b(?:rate|usage)[ _]limit|Too Many Requests/i;

/** An agent may quote the provider's whole JSON body, or put the status and the error's type before its message. */
function messageIn(words: string): string {
  const message = asString(asObject(asObject(parseJson(words)).error).message) ?? words;
  return oneLine(message.replace(/^(API error \(status [^)]*\): )?(\w+_error: )?/, ''));
}

/** A full quota has its own signal, which makes the offer. */
function describeLimit(facts: Facts, message: string): string {
  const status = facts.attempts.at(-1)?.status === 429 ? ' (HTTP 429)' : '';
  const cause = `A rate or usage limit${status} stopped it${message && `: ${message.replace(/\.$/, '')}`}.`;
  return fullQuota(facts) ? cause : `${cause} ${offerHandoff(facts.run, facts.quotas)}`;
}

/** An error has ended the agent's work, and it will not try again. Clears with the next prompt. */
export function stopped(facts: Facts): Signal | undefined {
  const { run, progress, attempts } = facts;
  if (progress?.phase !== 'failed') return undefined;
  const last = attempts.at(-1);
  const found = {
    kind: 'stopped',
    severity: 'severe',
    turnIds: idsOf(attempts.slice(-1)),
    since: progress.at,
  } as const;
  const refusal = last && budgetRefusalOf(last);
  if (refusal) return { ...found, reason: refusal, labels: ['stopped by the budget', 'stopped: budget', 'budget'] };
  const message = messageIn(progress.words ?? last?.error ?? '');
  // A fork or a replay cannot be handed over.
  if ((last?.status === 429 || LIMIT_WORDS.test(message)) && !isRerun(run))
    return { ...found, reason: describeLimit(facts, message), labels: LIMIT_LABELS };
  const quotes = message ? [message, oneLine(message, 60), oneLine(message, 30)] : [];
  const labels = [...new Set(quotes.map((quote) => `stopped: ${quote}`)), 'stopped by an error', 'stopped'];
  return {
    ...found,
    reason: message ? `An error stopped it: ${message}` : 'An error stopped it.',
    labels: last && isLoginRefused(last) ? LOGIN_LABELS : labels,
  };
}

/** Without a screen to read, some dialogs cannot be told from work or rest. Clears when the agent moves on. */
export function unseenDialog({ progress, hasPane, now, thresholds }: Facts): Signal | undefined {
  if (hasPane || !progress?.mayBeWaiting || now - progress.at < thresholds.stall_seconds * 1000) return undefined;
  const age = formatDuration(now - progress.at);
  const silence =
    progress.phase === 'working' ? `A tool call has been open for ${age}` : `It has had no prompt in ${age}`;
  return {
    kind: 'stall',
    severity: 'warning',
    reason: `${silence}. It may be waiting at a dialog, which herdlens can see only in Herdr.`,
    labels: [`may be at a dialog: silent for ${age}`, 'may be at a dialog', 'dialog?'],
    turnIds: [],
    since: progress.at,
  };
}
