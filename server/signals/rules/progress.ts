// Rules about whether the agent's tool calls get the work done.

import { basename, relative } from 'node:path';
import type { Unverified } from '#server/claims/verdict.ts';
import { oneLine } from '#server/model/format.ts';
import type { Signal } from '#server/model/status.ts';
import type { LaneCall } from '#server/store/history.ts';
import { type Facts, hasPromptSince, MINUTE, streak } from '../rule.ts';

/** With this many other calls since, the agent has moved on. */
const MOVED_ON_CALLS = 8;

/** The tries of this call, up to its latest, that failed in the same way. Tries within one turn count once. */
export function sameFailures<Call extends LaneCall>(calls: Call[], { digest, laneId }: Call): Call[] {
  const tries = calls.filter((call) => call.digest === digest && call.laneId === laneId);
  const latest = tries.at(-1)?.result;
  if (latest?.status !== 'failed') return [];
  return streak(tries, ({ result }) => result?.digest === latest.digest).filter(
    (call, index, same) => call.turnId !== same[index - 1]?.turnId,
  );
}

/** Clears when the call gives another result, the agent moves on, or the user steps in. */
export function loop(facts: Facts): Signal | undefined {
  const calls = facts.calls.filter(({ result }) => result !== null);
  const repeats = calls
    .slice(-MOVED_ON_CALLS)
    .map((call) => sameFailures(calls, call))
    .findLast(({ length }) => length >= facts.thresholds.loop_repeats);
  const last = repeats?.at(-1);
  if (!repeats || !last?.result || hasPromptSince(facts, last.result.at)) return undefined;
  const what = last.kind === 'shell' ? last.summary : `${last.name} ${last.summary}`;
  const times = repeats.length;
  return {
    kind: 'loop',
    severity: 'severe',
    reason: `${oneLine(what, 80)} failed ${times} times in the same way: ${oneLine(last.result.summary, 120)}`,
    labels: [
      `${oneLine(what, 40)} failed ${times}× the same`,
      `loop: ${oneLine(what, 22)} ×${times}`,
      `loop: ${oneLine(what, 11)} ×${times}`,
      `loop ×${times}`,
    ],
    turnIds: repeats.map(({ turnId }) => turnId),
    since: repeats[0]?.at ?? last.at,
  };
}

const SAMPLE = 10;

/**
 * Only a result paired with its call is evidence, and one that cannot be read counts as no failure.
 * Clears when the rate falls, or the user steps in.
 */
export function toolFailures(facts: Facts): Signal | undefined {
  const sample = facts.calls.filter(({ result }) => result !== null).slice(-SAMPLE);
  const failed = sample.filter(({ result }) => result?.status === 'failed');
  const last = failed.at(-1);
  const isHigh = sample.length === SAMPLE && failed.length * 100 >= SAMPLE * facts.thresholds.tool_failure_percent;
  if (!isHigh || !last?.result || hasPromptSince(facts, last.result.at)) return undefined;
  return {
    kind: 'tool-failures',
    severity: failed.length === SAMPLE ? 'severe' : 'warning',
    reason: `${failed.length} of the last ${SAMPLE} tool calls failed, lately ${last.name}: ${last.result.summary}`,
    labels: [
      `${failed.length} of ${SAMPLE} tool calls failed`,
      `${failed.length}/${SAMPLE} tools failed`,
      `${failed.length}/${SAMPLE} failed`,
    ],
    turnIds: [...new Set(failed.map(({ turnId }) => turnId))],
    since: failed[0]?.at ?? last.at,
  };
}

const CLAIM_LABELS: Record<Unverified['why'], string[]> = {
  failed: ['says pass, failed'],
  changed: ['says pass, edited since', 'says pass, edited'],
  'not-run': ['says pass, not run'],
};

/** Clears when the user sends a prompt, or the agent goes on by itself. */
export function unverifiedClaim(facts: Facts): Signal | undefined {
  const { unverified, turns } = facts;
  const answer = turns.at(-1);
  if (!unverified || !answer) return undefined;
  const since = answer.endedAt ?? answer.startedAt;
  if (hasPromptSince(facts, since)) return undefined;
  return {
    kind: 'unverified',
    severity: 'severe',
    reason: unverified.reason,
    labels: CLAIM_LABELS[unverified.why],
    turnIds: unverified.turnId === null ? [answer.id] : [unverified.turnId, answer.id],
    since,
  };
}

/** Worktrees have paths of their own, so never conflict. Clears when either agent ends or leaves the file alone. */
export function conflict({ edits, editors, run, now, thresholds }: Facts): Signal | undefined {
  const isFresh = ({ at }: { at: number }): boolean => now - at < thresholds.conflict_minutes * MINUTE;
  const clashes = edits.filter(isFresh).flatMap((mine) => {
    const theirs = editors.get(mine.path)?.findLast((edit) => edit.runId !== run.id && isFresh(edit));
    return theirs ? { mine, theirs } : [];
  });
  const latest = clashes.at(-1);
  if (!latest) return undefined;
  const { mine, theirs } = latest;
  const path = oneLine(mine.path.startsWith(`${run.checkout}/`) ? relative(run.checkout, mine.path) : mine.path);
  const other = oneLine(theirs.name, 30);
  const more = clashes.length > 1 ? ` (and ${clashes.length - 1} more)` : '';
  return {
    kind: 'conflict',
    severity: 'warning',
    reason: `It is editing ${path}${more}, and so is ${other}, in the same checkout.`,
    labels: [`edits ${path}, as does ${other}`, `conflict: ${basename(path)}`, 'edit conflict'],
    turnIds: [...new Set(clashes.map((clash) => clash.mine.turnId))],
    since: Math.max(mine.at, theirs.at),
  };
}
