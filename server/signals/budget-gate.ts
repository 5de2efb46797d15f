import { setTimeout as sleep } from 'node:timers/promises';
import { type Budget, readBudget } from '#server/config/budget.ts';
import { configPath, type Mistake, mayAffect } from '#server/config/config.ts';
import type { Home } from '#server/config/home.ts';
import { formatSpend, formatUsd, type Spend, spendOf } from '#server/model/cost.ts';
import { type Call, type Decision, refusal } from '#server/proxy/call.ts';
import type { Extension, ExtensionContext } from '#server/recording/extension.ts';
import { isDeleted, openStore, type Store } from '#server/store/store.ts';
import { runTotals } from '#server/store/totals.ts';
import { dialectOfCall } from '#server/wire/dialects.ts';
import { spendToday } from './overview.ts';

/**
 * This is the thread that moves the agent's bytes, so it must not wait for a busy store, or long for a stuck worker.
 */
const STORE_WAIT_MS = 50;
const FLUSH_WAIT_MS = 10_000;

const LIMITS = [
  { key: 'run_usd', who: 'This run has' },
  { key: 'day_usd', who: 'Today, all agents have' },
] as const;

type Spends = Record<(typeof LIMITS)[number]['key'], Spend>;

/** A hard stop whose amount cannot be read stops every call: the user asked for a limit, and any guess may pass it. */
function whyUnreadable(budget: Budget, mistakes: readonly Mistake[]): string | undefined {
  const unset = LIMITS.filter(({ key }) => budget[key] === undefined);
  const mistake = mistakes.find((each) => each.keys?.[1] && unset.some(({ key }) => mayAffect(each, 'budget', key)));
  return (
    mistake &&
    `The budget has a hard stop, but its amount cannot be read, so this call was not sent. ${mistake.message}`
  );
}

function whyOverBudget(home: Home, budget: Budget, spends: Spends): string | undefined {
  for (const { key, who } of LIMITS) {
    const limit = budget[key];
    if (limit === undefined || (spends[key].costUsd ?? 0) < limit) continue;
    return (
      `${who} spent ${formatSpend(spends[key])}, and the budget is ${formatUsd(limit)}, so this call was not sent. ` +
      `To go on, raise budget.${key} in ${configPath(home)}.`
    );
  }
  return undefined;
}

export function budgetGate({ spec, flush, record, spentUsd }: ExtensionContext): Extension | undefined {
  const { home } = spec;
  let budget = readBudget.check(home);
  if (!budget.settings.hard_stop && budget.mistakes.length === 0) return undefined;
  let store: Store | undefined;

  /** A raised budget counts from the next call. A mistake made while editing it must not lift the stop. */
  function rereadBudget(): void {
    const latest = readBudget.check(home);
    if (latest.mistakes.length === 0 || budget.mistakes.length > 0) budget = latest;
  }

  function storedSpends(): Spends {
    try {
      if (store && isDeleted(store)) {
        store.close();
        store = undefined;
      }
      store ??= openStore(home, STORE_WAIT_MS);
      return { run_usd: spendOf(runTotals(store, spec.run.id)), day_usd: spendToday(store, Date.now()) };
    } catch {
      const unknown = { costUsd: null, confidence: 'unknown' } as const;
      return { run_usd: unknown, day_usd: unknown };
    }
  }

  /** Includes turns that are missing from the store, because the disk was full or the store was deleted. */
  function spends(): Spends {
    const stored = storedSpends();
    const lostUsd = spentUsd() - (stored.run_usd.costUsd ?? 0);
    if (lostUsd < 1e-6) return stored;
    const withLost = ({ costUsd }: Spend): Spend => ({ costUsd: (costUsd ?? 0) + lostUsd, confidence: 'partial' });
    return { run_usd: withLost(stored.run_usd), day_usd: withLost(stored.day_usd) };
  }

  async function decide(call: Call): Promise<Decision> {
    rereadBudget();
    const { settings, mistakes } = budget;
    if (!settings.hard_stop) return { kind: 'forward', call };
    await Promise.race([flush(), sleep(FLUSH_WAIT_MS, undefined, { ref: false })]);
    const message = whyUnreadable(settings, mistakes) ?? whyOverBudget(home, settings, spends());
    if (message === undefined) return { kind: 'forward', call };
    record({ kind: 'note', rule: 'budget', text: message });
    // An answer is recorded as a failed turn, and so with the prompt, the tools' results and a snapshot of their work.
    return { kind: 'answer', call, answer: refusal(call, message), replayed: false };
  }

  return { gate: { wants: (head) => dialectOfCall(head) !== undefined, decide }, close: () => store?.close() };
}
