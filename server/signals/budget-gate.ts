import { configPath } from '../config/config.ts';
import { formatSpend, formatUsd, spendOf } from '../model/cost.ts';
import { HerdlensError } from '../model/error.ts';
import type { Call, Ruling } from '../proxy/call.ts';
import type { Extension, ExtensionContext } from '../recording/extension.ts';
import { openStore, type Store } from '../store/store.ts';
import { runTotals } from '../store/totals.ts';
import { dialectOfCall } from '../wire/dialects.ts';
import { spendToday } from './overview.ts';
import { type Budget, readBudget } from './settings.ts';

/** This is the thread that moves the agent's bytes, so it must not wait for a busy store. */
const STORE_WAIT_MS = 50;

function whyRefused(store: Store, runId: string, budget: Budget): string | undefined {
  const checks = [
    { key: 'run_usd', who: 'This run has', spend: spendOf(runTotals(store, runId)) },
    { key: 'day_usd', who: 'Today, all agents have', spend: spendToday(store, Date.now()) },
  ] as const;
  for (const { key, who, spend } of checks) {
    const limit = budget[key];
    if (limit === undefined || (spend.costUsd ?? 0) < limit) continue;
    return (
      `${who} spent ${formatSpend(spend)}, and the budget is ${formatUsd(limit)}, so this call was not sent. ` +
      `To go on, raise budget.${key} in ${configPath(store.home)}.`
    );
  }
  return undefined;
}

export function budgetGate({ spec, flush, record }: ExtensionContext): Extension | undefined {
  let budget = readBudget(spec.home);
  if (!budget.hard_stop) return undefined;
  let store: Store | undefined;

  /** A raised budget counts from the next call. A slip while editing it must not lift the stop. */
  function rereadBudget(): void {
    try {
      budget = readBudget(spec.home);
    } catch (error) {
      if (!(error instanceof HerdlensError)) throw error;
    }
  }

  async function rule(call: Call): Promise<Ruling> {
    rereadBudget();
    await flush();
    store ??= openStore(spec.home, STORE_WAIT_MS);
    const message = budget.hard_stop ? whyRefused(store, spec.run.id, budget) : undefined;
    if (message === undefined) return { kind: 'forward', call };
    record({ kind: 'note', rule: 'budget', text: message });
    return { kind: 'refuse', message };
  }

  return { gate: { wants: (head) => dialectOfCall(head) !== undefined, rule }, close: () => store?.close() };
}
