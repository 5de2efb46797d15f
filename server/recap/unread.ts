// What the user has read, and so how far back a recap looks.
import { type ProjectScope, startOf } from '#server/ledger/scope.ts';
import type { UserPrompt } from '#server/model/prompt.ts';
import type { Recap } from '#server/model/recap.ts';
import { DAY_MS } from '#server/model/time.ts';
import { putReadMark, putUnreadSince, readMarkOf, unreadSince } from '#server/store/read-marks.ts';
import type { Store } from '#server/store/store.ts';

export interface RecapOptions extends ProjectScope {
  /** A date or an age, as `usage` takes. Prompts that were marked read are then included. */
  since?: string;
  /** Marks all that the recap holds as read. */
  markRead?: boolean;
}

/** An ended run that was never marked read counts for a day, so that a first recap is not the user's whole history. */
export function oldestUnread(store: Store, now: number): number {
  return unreadSince(store) ?? now - DAY_MS;
}

/** As much of a recap as says what was read. */
interface ReadPrompts {
  at: number;
  runs: { runId: string; prompts: Pick<UserPrompt, 'n' | 'outcome'>[] }[];
}

/** A prompt that is still running stays unread, since its answer is yet to come. */
export function markRead(store: Store, { at, runs }: ReadPrompts): void {
  store.transaction(() => {
    // From the first mark on, nothing drops out of the recap unread.
    putUnreadSince(store, oldestUnread(store, at));
    for (const { runId, prompts } of runs) {
      const newest = prompts.at(-1);
      if (!newest) continue;
      const prompt = newest.outcome === 'running' ? newest.n - 1 : newest.n;
      putReadMark(store, runId, { at, prompt: Math.max(prompt, readMarkOf(store, runId)?.prompt ?? 0) });
    }
  });
}

/** How far back a recap looks, other than for live agents. */
export function recapSince(store: Store, options: Pick<RecapOptions, 'since'>, now = Date.now()): number {
  return startOf(options.since, now) ?? oldestUnread(store, now);
}

export function markIfAsked(store: Store, recap: Recap, options: RecapOptions): Recap {
  if (!options.markRead) return recap;
  markRead(store, recap);
  // Nothing older is unread now, so the next recap need not look there.
  if (options.since === undefined && recap.otherRuns === 0) putUnreadSince(store, recap.at);
  return recap;
}
