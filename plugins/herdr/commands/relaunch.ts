// Asks the user's agreement to a relaunch. The watcher carries it out.
import { HerdlensError } from '../../../server/model/error.ts';
import { plural } from '../../../server/model/format.ts';
import { withStore } from '../../../server/store/settle.ts';
import type { Store } from '../../../server/store/store.ts';
import { pick } from '../../../src/tui/picker.ts';
import { installIntegration, missingIntegrations } from '../integration.ts';
import type { Plugin } from '../plugin.ts';
import { isAtRest, requestRelaunch } from '../relaunch.ts';
import { hasSessions } from '../sessions.ts';
import type { PaneStatus } from '../status.ts';
import { agentsHere, requireAgentAtOrigin } from './agents.ts';

function confirm(title: string, lines: string[], yes: string): Promise<boolean | undefined> {
  const items = [
    { label: yes, value: true },
    { label: 'Cancel', value: false },
  ];
  return pick({ title, lines, items });
}

function whyUnlinked({ name, pane: { link } }: PaneStatus): string[] {
  return link.kind === 'none' ? [`${name} is not linked. ${link.reason} ${link.remedy}`] : [];
}

/** With no session to resume, the most that can be done is to have Herdr report the next one. */
async function offerIntegrations(plugin: Plugin, unlinked: PaneStatus[]): Promise<string | undefined> {
  const reasons = unlinked.flatMap(whyUnlinked);
  const missing = await missingIntegrations(
    plugin,
    [...new Set(unlinked.map(({ agent }) => agent))].filter(hasSessions),
  );
  if (missing.length === 0) throw new HerdlensError('not-linked', reasons.join('\n'));

  const effect =
    "Herdr's integration adds a hook to the agent's settings, which tells Herdr each session that starts from then on.";
  if (
    !(await confirm(
      "Install Herdr's integration?",
      [...reasons, '', effect],
      `Install it for ${missing.join(' and ')}`,
    ))
  )
    return undefined;
  for (const agent of missing) await installIntegration(plugin, agent);
  return 'Installed. Restart the agent, and it is linked.';
}

/** Gives a line that says what will happen, or nothing if the user declined. */
export async function offerRelaunch(plugin: Plugin, store: Store, agents: PaneStatus[]): Promise<string | undefined> {
  const resumable = agents.filter(({ link }) => link === 'transcript');
  const unlinked = agents.filter(({ link }) => link === 'none');
  if (resumable.length === 0 && unlinked.length > 0) return offerIntegrations(plugin, unlinked);
  if (resumable.length === 0) {
    const why = agents.length === 1 ? `${agents[0]?.name} is being recorded` : 'no agent here is unrecorded';
    throw new HerdlensError('all-recorded', `There is nothing to relaunch: ${why}.`);
  }

  const lines = [
    ...resumable.map(
      ({ name, agent, pane }) => `${name} (${agent}, ${pane.paneId}): ${isAtRest(pane) ? 'now' : 'once it is idle'}`,
    ),
    ...unlinked.map(({ name, pane }) => `${name} (${pane.paneId}): left alone, as it is not linked`),
    '',
    'Each agent quits, and resumes its conversation under the recorder.',
    'A prompt that you were typing, background tasks and its command-line flags are lost.',
  ];
  const count = plural(resumable.length, 'agent');
  if (!(await confirm('Relaunch under the recorder?', lines, `Relaunch ${count}`))) return undefined;
  for (const { pane } of resumable) requestRelaunch(store, pane);
  return `${count} will be relaunched once idle.`;
}

export function relaunchPane(plugin: Plugin): Promise<unknown> {
  return withStore(plugin.home, async (store) =>
    offerRelaunch(plugin, store, [await requireAgentAtOrigin(plugin, store)]),
  );
}

export function relaunchAllPane(plugin: Plugin): Promise<unknown> {
  return withStore(plugin.home, async (store) => offerRelaunch(plugin, store, await agentsHere(plugin, store)));
}
