// The items that Quick Start lists: parts of the set-up to turn on and off, and agents to launch.
import { existsSync } from 'node:fs';
import { activeFolder } from '#server/agents/accounts.ts';
import { agentsWith, isLauncher, launcherIds, STATUS_LINE_AGENT } from '#server/agents/registry.ts';
import { findProgram } from '#server/config/find-program.ts';
import { snapshotSettings } from '#server/snapshots/settings.ts';
import { type FoundAgent, findAgents } from '#src/setup/agents.ts';
import type { Plan } from '#src/setup/plan.ts';
import { outcomeLines } from '#src/setup/preview.ts';
import { describeProfile, readProfiles } from '#src/setup/profiles.ts';
import { hasShellInit, knownShell, planShellInit, planShellRemoval } from '#src/setup/shell-init.ts';
import { hasStatusLine, planStatusLine, planStatusLineRemoval } from '#src/setup/statusline/plan.ts';
import { type Choice, pick } from '#src/terminal/picker.ts';
import { integrationRemovalSteps, missingIntegrations, planIntegrations, RESUME_WARNING } from '../../integration.ts';
import { launchInTab } from '../../launch.ts';
import type { Plugin } from '../../plugin.ts';
import { launchProfile } from '../../profiles.ts';
import { type NotificationMode, notificationSettings } from '../../settings.ts';
import { paneShell } from '../../shell-env.ts';
import { herdrConfigText, planAllPanes, planNotifications, toastDelivery } from '../herdr-config.ts';
import { planKeys, planKeysRemoval } from '../install.ts';
import { addKeys } from '../keys.ts';
import { linkSteps, registryEntry } from '../link.ts';
import { review } from '../review.ts';
import { layoutIn, listsLackingRows } from '../rows.ts';
import { planSidebar, planSidebarRemoval, planTabBar, planTabBarRemoval } from '../sidebar.ts';
import { hasTabBar } from '../tab-bar.ts';

/** What Quick Start shows above its list afterwards, or `leave` to close it. */
export type ChoiceResult = string[] | 'leave';

export interface Item {
  label: string;
  detail: string;
  /** The selection goes from one such item to the next, so that Enter alone leads to a first badge. */
  isNextStep?: boolean;
  choose(): Promise<ChoiceResult>;
}

function switchLabel(isOn: boolean, name: string): string {
  return `[${isOn ? 'x' : ' '}] ${name}`;
}

function switchItem(
  name: string,
  isOn: boolean,
  detail: string,
  plan: () => Plan | Promise<Plan>,
  warning?: string[],
): Item {
  const title = `${name}: turn ${isOn ? 'off' : 'on'}`;
  return {
    label: switchLabel(isOn, name),
    detail,
    choose: async () => outcomeLines(await review(title, await plan(), 'agree', warning)),
  };
}

/** The plugin can be unlinked only when Quick Start was typed in a shell, and not opened by Herdr. */
async function linkItems(plugin: Plugin): Promise<Item[]> {
  if (plugin.env.HERDR_PLUGIN_ID || (await registryEntry(plugin))?.enabled) return [];
  const plan = async (): Promise<Plan> => ({ steps: await linkSteps(plugin), notes: [] });
  return [{ ...switchItem('Herdr plugin', false, 'link herdlens into Herdr', plan), isNextStep: true }];
}

function herdrConfigItems(plugin: Plugin): Item[] {
  const text = herdrConfigText(plugin);
  const hasRows = listsLackingRows(text).length === 0;
  const hasKeys = addKeys(text) === text;
  const rows = switchItem('Sidebar badges', hasRows, "each agent's context, cost and trouble", () =>
    hasRows ? planSidebarRemoval(plugin) : planSidebar(plugin),
  );
  const keys = switchItem('Key bindings', hasKeys, 'to launch, to open Mission Control, to fork', () =>
    hasKeys ? planKeysRemoval(plugin) : planKeys(plugin),
  );
  const isCompact = layoutIn(text) === 'compact';
  const hasLine = hasTabBar(text);
  return [
    { ...rows, isNextStep: !hasRows },
    switchItem('Compact sidebar', isCompact, 'two rows for each agent, so that twice as many fit', () =>
      planSidebar(plugin, isCompact ? 'full' : 'compact'),
    ),
    switchItem('Tab bar line', hasLine, '"2 need you · today $3.06", even with the sidebar collapsed', () =>
      hasLine ? planTabBarRemoval(plugin) : planTabBar(plugin),
    ),
    { ...keys, isNextStep: !hasKeys },
  ];
}

function shellItems({ home, env }: Plugin): Item[] {
  const shell = knownShell({ SHELL: paneShell(env) });
  if (!shell) return [];
  const isOn = hasShellInit(shell, env);
  const plan = (): Plan => (isOn ? planShellRemoval(shell, env) : planShellInit(shell, home, env));
  return [switchItem('Record typed agents', isOn, `a ${launcherIds()} typed in ${shell}`, plan)];
}

function snapshotItems(plugin: Plugin): Item[] {
  const { enabled, all_panes: isOn } = snapshotSettings(plugin.home);
  const detail = 'diff and undo for any agent, recorded or not';
  return enabled ? [switchItem('Snapshots for every pane', isOn, detail, () => planAllPanes(plugin, !isOn))] : [];
}

function statusLineItems({ home, env }: Plugin): Item[] {
  if (!findProgram(STATUS_LINE_AGENT.id, env)) return [];
  const isOn = hasStatusLine(env);
  const plan = (): Plan => (isOn ? planStatusLineRemoval(env) : planStatusLine(home, env));
  const name = `${STATUS_LINE_AGENT.launcher.label}'s quota`;
  return [switchItem(name, isOn, 'from its status line, in unrecorded panes too', plan)];
}

/** Without its integration Herdr learns no session id, and so resumes no agent by itself. */
async function integrationItems(plugin: Plugin): Promise<Item[]> {
  const installed = agentsWith('herdr')
    .map(({ id }) => id)
    // Herdr refuses an agent that has never run, and so has no folder.
    .filter((agent) => findProgram(agent, plugin.env) && existsSync(activeFolder(agent, plugin.env).dir));
  const missing = await missingIntegrations(plugin, installed);
  if (installed.length === 0) return [];
  const isOn = missing.length === 0;
  const plan = (): Plan =>
    isOn
      ? { steps: installed.flatMap((agent) => integrationRemovalSteps(plugin, agent)), notes: [] }
      : planIntegrations(plugin, missing);
  const warning = isOn ? [] : RESUME_WARNING;
  return [switchItem("Herdr's integrations", isOn, 'Herdr resumes agents itself, unrecorded', plan, warning)];
}

const DELIVERIES: Choice<string>[] = [
  { value: 'herdr', label: 'In Herdr', detail: 'a toast in its window' },
  { value: 'system', label: 'On the desktop', detail: "your system's notifications" },
  { value: 'terminal', label: 'Through the terminal', detail: 'also works over SSH, if the terminal supports it' },
  { value: 'off', label: 'Nowhere', detail: 'no toasts, from Herdr or from herdlens' },
];

const MODES: Choice<NotificationMode>[] = [
  { value: 'signals', label: 'Only trouble', detail: 'a loop, a stall, errors, a budget; nothing comes twice' },
  { value: 'all', label: 'Everything', detail: 'also done and blocked, with the reason and the cost' },
  { value: 'blocked', label: 'Only blocked', detail: 'with what the agent is asking for' },
  { value: 'off', label: 'Nothing', detail: "Herdr's own toasts alone" },
];

function indexOf(choices: Choice<string>[], value: string): number {
  const index = choices.findIndex((choice) => choice.value === value);
  return Math.max(0, index);
}

async function chooseNotifications(
  plugin: Plugin,
  oldDelivery: string,
  oldMode: NotificationMode,
): Promise<ChoiceResult> {
  const isOff = oldDelivery === 'off';
  const delivery = await pick({
    title: 'Where should notifications appear?',
    lines: ["herdlens notifies you through Herdr's toasts, which are off by default."],
    items: DELIVERIES,
    wrapsDetails: true,
    initial: isOff ? 0 : indexOf(DELIVERIES, oldDelivery),
  });
  if (delivery === undefined) return [];
  const question = {
    title: 'What should herdlens announce?',
    lines: [
      'With toasts on, Herdr itself announces a background agent that is done or blocked. If herdlens does too, you get two toasts, and only ours says why.',
    ],
    items: MODES,
    wrapsDetails: true,
    initial: isOff ? 0 : indexOf(MODES, oldMode),
  };
  const mode = delivery === 'off' ? oldMode : await pick(question);
  return mode === undefined
    ? []
    : outcomeLines(await review('Notifications', planNotifications(plugin, delivery, mode)));
}

function notificationItems(plugin: Plugin): Item[] {
  const [delivery, { mode }] = [toastDelivery(plugin), notificationSettings(plugin.home)];
  const detail =
    delivery === 'off' ? "Herdr's toasts are off, so none reaches you" : `toasts: ${delivery}, mode: ${mode}`;
  const label = switchLabel(delivery !== 'off' && mode !== 'off', 'Notifications');
  return [{ label, detail, isNextStep: delivery === 'off', choose: () => chooseNotifications(plugin, delivery, mode) }];
}

async function launch(plugin: Plugin, args: string[], start: () => Promise<unknown>): Promise<ChoiceResult> {
  if (!plugin.env.HERDR_ENV)
    return [`This terminal is not in Herdr. Close this screen, and run \`herdlens ${args.join(' ')}\`.`];
  await start();
  return 'leave';
}

function agentItem(plugin: Plugin, { agent: { id: name, title, route }, path, howToInstall }: FoundAgent): Item {
  const label = `Launch ${title}`;
  if (!path)
    return { label, detail: 'not installed', choose: async () => [`${title} is not installed. ${howToInstall}`] };
  const args = isLauncher(name) ? [name] : ['record', name];
  const choose = (): Promise<ChoiceResult> => launch(plugin, args, () => launchInTab(plugin, { args, label: name }));
  const detail = `${route ? 'recorded' : 'read from its own files'}, in a new tab`;
  return { label, detail, isNextStep: true, choose };
}

function launchItems(plugin: Plugin): Item[] {
  const profiles = Object.entries(readProfiles(plugin.home)).map(([name, profile]) => ({
    label: `Launch profile ${name}`,
    detail: describeProfile(profile),
    choose: () => launch(plugin, ['launch', '--', name], () => launchProfile(plugin, name)),
  }));
  return [...findAgents(plugin.home, plugin.env).map((agent) => agentItem(plugin, agent)), ...profiles];
}

export const SECTIONS = [
  linkItems,
  herdrConfigItems,
  notificationItems,
  shellItems,
  snapshotItems,
  statusLineItems,
  integrationItems,
  launchItems,
];
