import { existsSync, rmSync } from 'node:fs';
import { askHub, stopHub } from '#server/hub/client.ts';
import { codeOf, HerdlensError } from '#server/model/error.ts';
import { actionStep, joinPlans, type Plan, type Step } from '#src/setup/plan.ts';
import { planShellRemoval, SHELLS } from '#src/setup/shell-init.ts';
import { shimRemovalSteps } from '#src/setup/shim.ts';
import { planStatusLineRemoval } from '#src/setup/statusline/plan.ts';
import { ignoreAbsence } from '../cli.ts';
import { unlessGone } from '../client.ts';
import { installedIntegrations, integrationRemovalSteps } from '../integration.ts';
import type { Plugin } from '../plugin.ts';
import { closePopup, isInPopup, isPopupOpen } from '../popup.ts';
import {
  herdrConfigSteps,
  herdrConfigText,
  oldestVersion,
  ownConfigRestoringSteps,
  restoreToasts,
  toastDelivery,
} from './herdr-config.ts';
import { addKeys, type Binding, bindingsIn, prefixIn, removeKeys } from './keys.ts';
import { linkSteps, unlinkSteps } from './link.ts';
import { addRows, removeRows } from './rows.ts';
import { planSidebar } from './sidebar.ts';
import { removeTabBar } from './tab-bar.ts';

// The uninstall steps that close our screens, stop the hub and delete the plugin's state folder.

/** The title of every screen's process. Herdr forgets in a handoff which panes are ours, so we go by this. */
const SCREEN_PROCESS = 'herdlens-plugin';

function endScreen(pid: number): void {
  try {
    process.kill(pid);
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error;
  }
}

async function closingSteps(plugin: Plugin): Promise<Step[]> {
  const { herdr } = plugin;
  const panes = (await herdr.call('session.snapshot', {}).catch(ignoreAbsence))?.snapshot.panes ?? [];
  async function screensIn(pane_id: string): Promise<number[]> {
    const info = (await unlessGone(herdr.call('pane.process_info', { pane_id })))?.process_info;
    const screens = info?.foreground_processes.filter(({ argv }) => argv[0] === SCREEN_PROCESS) ?? [];
    return screens.map(({ pid }) => pid).filter((pid) => pid !== process.pid);
  }

  const steps: Step[] = [];
  for (const { pane_id, label } of panes.filter((pane) => pane.label)) {
    if ((await screensIn(pane_id)).length === 0) continue;
    // The user may take their time to agree, so the process is looked up again.
    steps.push(actionStep(`Close ${label}`, async () => (await screensIn(pane_id)).forEach(endScreen)));
  }
  if (isPopupOpen(plugin) && !isInPopup(plugin)) steps.push(actionStep('Close the popup', () => closePopup(plugin)));
  return steps;
}

/** The watcher is not among them: it ends by itself once the plugin is unlinked. */
async function stoppingSteps(plugin: Plugin): Promise<Step[]> {
  const hub = await askHub(plugin.home, 'status');
  return [...(await closingSteps(plugin)), ...(hub ? [actionStep('Stop the hub', () => stopHub(plugin.home))] : [])];
}

function stateRemovalSteps({ paths: { pluginState } }: Plugin): Step[] {
  const remove = (): void => rmSync(pluginState, { recursive: true, force: true });
  return existsSync(pluginState) ? [actionStep(`Delete ${pluginState}`, remove)] : [];
}

function describeBinding({ action, title, key }: Binding): string {
  return key ? `${key.padEnd(16)}${title}` : `${'(no free key)'.padEnd(16)}${title}: bind herdlens.${action} yourself`;
}

function keyNotes(plugin: Plugin): string[] {
  const text = herdrConfigText(plugin);
  return [
    `Your prefix is ${prefixIn(text)}. Press it, let go, and then press the key.`,
    ...bindingsIn(addKeys(text)).map(describeBinding),
  ];
}

export function planKeys(plugin: Plugin): Plan {
  return { steps: herdrConfigSteps(plugin, 'Bind keys in Herdr', addKeys), notes: keyNotes(plugin) };
}

export function planKeysRemoval(plugin: Plugin): Plan {
  return { steps: herdrConfigSteps(plugin, 'Take the key bindings out of Herdr', removeKeys), notes: [] };
}

export async function planInstall(plugin: Plugin, { keys }: { keys: boolean }): Promise<Plan> {
  const version = await oldestVersion(plugin);
  const edits = keys
    ? herdrConfigSteps(plugin, 'Add the badges and key bindings to Herdr', (text) => addKeys(addRows(text, version)))
    : (await planSidebar(plugin)).steps;
  const notes = [
    ...(keys ? [...keyNotes(plugin), ''] : []),
    ...(toastDelivery(plugin) === 'off' ? ["Herdr's toasts are off, so no notification will reach you."] : []),
    '`herdlens install --choose` sets up notifications, a compact sidebar and a line in the tab bar.',
    '`herdlens uninstall` undoes all of this.',
  ];
  // The edit is first, as it is the step that may be refused.
  return { steps: [...edits, ...(await linkSteps(plugin))], notes };
}

/** One file that cannot be read must not keep the rest from being undone. */
function unlessUnreadable(plan: () => Step[]): Plan {
  try {
    return { steps: plan(), notes: [] };
  } catch (error) {
    if (!(error instanceof HerdlensError)) throw error;
    return { steps: [], notes: [`Left as it is: ${error.message}`] };
  }
}

export async function planUninstall(plugin: Plugin): Promise<Plan> {
  const { home, env } = plugin;
  const undoAll = (text: string): string => removeRows(removeKeys(removeTabBar(restoreToasts(text))));
  const parts: (() => Step[])[] = [
    () => herdrConfigSteps(plugin, "Undo the changes to Herdr's config", undoAll),
    () => ownConfigRestoringSteps(plugin),
    () => planStatusLineRemoval(env).steps,
    ...SHELLS.map((shell) => () => planShellRemoval(shell, env).steps),
    ...installedIntegrations(plugin).map((agent) => () => integrationRemovalSteps(plugin, agent)),
    () => shimRemovalSteps(home),
  ];
  // The plugin is unlinked late, because Herdr may delete the copy that is running. Our state folder is deleted after
  // that, because hooks write to it until then.
  const steps = [...(await stoppingSteps(plugin)), ...(await unlinkSteps(plugin)), ...stateRemovalSteps(plugin)];
  const last = { steps, notes: [`Your recordings are kept, in ${home.dataDir}.`] };
  return joinPlans(...parts.map(unlessUnreadable), last);
}
