// A run as its user thinks of it: what they asked, what they were told, and what changed.

import { ownReport } from '#server/agents/own-report.ts';
import { textOf } from '#server/model/conversation.ts';
import { addTotals, NO_TOTALS, type Spend, spendOf, type Totals } from '#server/model/cost.ts';
import type { Progress } from '#server/model/progress.ts';
import type { PromptOutcome, UserPrompt } from '#server/model/prompt.ts';
import { type Run, TRANSCRIPT_QUIET_MS } from '#server/model/run.ts';
import type { Turn } from '#server/model/turn.ts';
import { readReply } from '#server/store/content.ts';
import { isRejectedAfter } from '#server/store/events.ts';
import { wholeTextOf } from '#server/store/prompt-events.ts';
import type { Store } from '#server/store/store.ts';
import { lastTestRun, unverifiedIn } from './checks.ts';
import { type FileHistory, fileEventsAfter, filesOfPrompt, readFileHistory } from './files.ts';
import { type PromptFilter, type PromptSpan, promptSpans } from './spans.ts';
import { readTakenBack, takenBackMarks } from './taken-back.ts';

const TURNS_SEARCHED_FOR_WORDS = 20;
const STOPPED: Progress['phase'][] = ['interrupted', 'failed', 'resting'];

export function isLive({ kind, endedAt, lastActiveAt }: Run): boolean {
  if (kind === 'transcript') return Date.now() - lastActiveAt < TRANSCRIPT_QUIET_MS;
  return kind !== 'trace' && endedAt === null;
}

/** An Esc during a tool call, a No and a rejected request all make no turn. */
function isStoppedAfter(store: Store, run: Run, { seq, sessionId, startedAt, endedAt }: Turn): boolean {
  if (isRejectedAfter(store, run.id, seq)) return true;
  // Whether it waits at a dialog does not matter here, so no report need infer that.
  const report = ownReport(run.agent, run, { sessionId, pid: run.pid, isInPane: true, now: Date.now() });
  return report !== undefined && STOPPED.includes(report.phase) && report.at >= (endedAt ?? startedAt);
}

function outcomeOf(store: Store, run: Run, span: PromptSpan, last: Turn | undefined): PromptOutcome {
  // Only a spell that has ended is stored, and nothing tells how it did.
  if (run.kind === 'pane') return 'answered';
  if (last?.outcome === 'error' || last?.outcome === 'reset') return 'error';
  if (last?.outcome === 'aborted' || last?.outcome === 'interrupted') return 'interrupted';
  if (last?.outcome === 'done' && !span.calls.some(({ turnId }) => turnId === last.id)) return 'answered';
  if (!span.isLast || !isLive(run)) return 'interrupted';
  return last?.outcome === 'done' && isStoppedAfter(store, run, last) ? 'interrupted' : 'running';
}

/** Counted as the run's own total is. */
function spendOfTurns(turns: readonly Turn[]): Spend {
  const totals = turns
    .filter(({ usage, replayed }) => usage && !replayed)
    .map(({ cost }): Partial<Totals> => {
      if (cost.confidence === 'unknown') return { unpricedTurns: 1 };
      return { usd: cost.usd, ...(cost.confidence === 'estimated' && { estimatedTurns: 1, estimatedUsd: cost.usd }) };
    });
  return spendOf(totals.reduce<Totals>((sum, turn) => addTotals(sum, { ...NO_TOTALS, turns: 1, ...turn }), NO_TOTALS));
}

function lastWords(store: Store, turns: readonly Turn[]): string | null {
  for (const turn of turns.slice(-TURNS_SEARCHED_FOR_WORDS).reverse()) {
    const words = textOf(readReply(store, turn)).trim();
    if (words) return words;
  }
  return null;
}

export function describePrompt(
  store: Store,
  run: Run,
  span: PromptSpan,
  history: FileHistory | undefined,
  takenBack = readTakenBack(store, run.id),
): UserPrompt {
  const turns = span.mainTurns;
  const [first, last] = [turns[0], turns.at(-1)];
  const outcome = outcomeOf(store, run, span, last);
  const spellEnd = history?.snapshots.findLast(({ inPrompt }) => inPrompt === span.n);
  return {
    n: span.n,
    seq: first?.seq ?? span.seq,
    at: span.at,
    endedAt: outcome === 'running' ? null : (last?.endedAt ?? last?.startedAt ?? spellEnd?.at ?? span.at),
    text: wholeTextOf(store, span),
    reply: lastWords(store, turns),
    outcome,
    error: outcome === 'error' ? (last?.error ?? null) : null,
    ...spendOfTurns(span.turns),
    ...filesOfPrompt(store, run, span, history),
    tests: lastTestRun(store, run, span.calls),
    unverified: outcome === 'answered' ? (unverifiedIn(store, run, last)?.reason ?? null) : null,
    ...takenBackMarks(span, takenBack),
  };
}

/** Oldest first. */
export function promptsOf(store: Store, run: Run, filter: PromptFilter = {}): UserPrompt[] {
  return store.reading(() => {
    const spans = promptSpans(store, run.id, filter);
    const afterSeq = spans[0]?.seq;
    if (afterSeq === undefined) return [];
    const events = fileEventsAfter(store, run, afterSeq);
    // The search for an earlier snapshot would read all of a run that has none.
    const history = events.length > 0 ? readFileHistory(store, run, afterSeq, events) : undefined;
    const takenBack = readTakenBack(store, run.id);
    return spans.map((span) => describePrompt(store, run, span, history, takenBack));
  });
}
