import { accountFolders } from '#server/agents/accounts.ts';
import { agentById } from '#server/agents/registry.ts';
import { findProgram } from '#server/config/find-program.ts';
import { quotaCards } from '#server/ledger/quota.ts';
import { HerdlensError } from '#server/model/error.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatPercent, oneLine } from '#server/model/format.ts';
import type { Run } from '#server/model/run.ts';
import { quotaLeft } from '#server/signals/quota-left.ts';
import { getRun } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { withStore } from '#server/store/with-store.ts';
import { catchUpOnRun } from '#server/transcripts/catch-up.ts';
import { briefOf, RECEIVERS } from '#src/handoff/handoff.ts';
import { describeProfile, readProfiles } from '#src/setup/profiles.ts';
import { type Choice, pick } from '#src/terminal/picker.ts';
import { launchBeside } from '../launch.ts';
import type { Plugin } from '../plugin.ts';
import type { PaneStatus } from '../status.ts';
import { requireAgentAtOrigin } from './agents.ts';

interface Receiver {
  agent: string;
  account: string;
  label: string;
  detail?: string;
  /** The arguments that choose it. */
  args: string[];
}

function installedReceivers({ env, home }: Plugin): Receiver[] {
  const installed = RECEIVERS.filter(({ program }) => program && findProgram(program, env));
  const accounts = installed.flatMap(({ id, title, folder }): Receiver[] => {
    const names = [...new Set(folder ? accountFolders(id, env).map(({ account }) => account) : [])];
    // With one account, the user's shell chooses it, wherever its folder is.
    if (names.length < 2) return [{ agent: id, account: names[0] ?? 'default', label: title, args: ['--to', id] }];
    return names.map((account) => ({
      agent: id,
      account,
      label: `${title} (${account})`,
      args: ['--to', id, `--account=${account}`],
    }));
  });
  const profiles = Object.entries(readProfiles(home))
    .filter(([name, { agent }]) => !agentById(name)?.withPrompt && installed.some(({ id }) => id === agent))
    .map(([label, profile]) => ({
      agent: profile.agent,
      account: profile.account ?? 'default',
      label,
      detail: describeProfile({ ...profile, worktree: false }),
      args: [`--to=${label}`],
    }));
  return [...accounts, ...profiles];
}

/** Those with most quota left come first, then those with no reading, the run's own account, and those that are full. */
function receiverChoices(plugin: Plugin, store: Store, run: Run): Choice<Receiver>[] {
  const cards = quotaCards(store);
  return installedReceivers(plugin)
    .map((receiver) => {
      const { agent, account, label, detail } = receiver;
      const card = cards.find((one) => one.agent === agent && one.account === account);
      const left = card && quotaLeft(card);
      const isSame = agent === run.agent && account === run.account;
      const quota = left === 0 ? 'its quota is used up' : left && `${formatPercent(left)} of its quota left`;
      const rank = left === 0 ? -2 : isSame ? -1 : (left ?? 0);
      return { label, detail: joinFacts(detail, isSame && 'the same account', quota || null), value: receiver, rank };
    })
    .sort((a, b) => b.rank - a.rank);
}

/** Shows the brief, asks who takes over, and starts that agent beside the old one's pane. */
export async function handOffBeside(plugin: Plugin, store: Store, agent: PaneStatus): Promise<undefined> {
  const run = getRun(store, agent.runId ?? '');
  if (!run) {
    throw new HerdlensError(
      'not-recorded',
      `herdlens has no recording or transcript of ${agent.name}, so it has no task to hand over.`,
    );
  }
  const { incomplete } = await catchUpOnRun(store, run.id);
  const lines = [
    ...(incomplete ? [`! ${incomplete}`] : []),
    ...(agent.state === 'working'
      ? ['! It is still at work. Stop it first, or two agents will change the same files.']
      : []),
    'The other agent starts beside it, in the same folder, with this as its first prompt:',
    '',
    ...briefOf(store, run)
      .split('\n')
      .map((line) => `  ${line}`),
  ];
  const receiver = await pick({
    title: `Hand off ${agent.name}: to whom?`,
    lines,
    colourOf: (line) => (line.startsWith('!') ? 'yellow' : line.startsWith(' ') ? 'dim' : undefined),
    items: receiverChoices(plugin, store, run),
  });
  if (!receiver) return;
  const launch = {
    args: ['handoff', run.id, ...receiver.args],
    cwd: run.cwd,
    label: `${receiver.agent}: ${oneLine(run.title ?? agent.name, 40)}`,
  };
  await launchBeside(plugin, agent.pane.paneId, launch);
}

export function handoffPane(plugin: Plugin): Promise<void> {
  return withStore(plugin.home, async (store) =>
    handOffBeside(plugin, store, await requireAgentAtOrigin(plugin, store)),
  );
}
