// The Quick Start screen, which sets herdlens up, launches a first agent, and uninstalls.
import { messageOf } from '#server/model/error.ts';
import { outcomeLines } from '#src/setup/preview.ts';
import { pick } from '#src/terminal/picker.ts';
import type { Plugin } from '../../plugin.ts';
import { doctorPane } from '../doctor-pane.ts';
import { planUninstall } from '../install.ts';
import { review, showResult } from '../review.ts';
import { type ChoiceResult, type Item, SECTIONS } from './items.ts';

interface Chosen {
  item: Item;
  index: number;
}

const PROBLEM = '✗ ';

async function uninstall(plugin: Plugin): Promise<ChoiceResult> {
  const outcome = await review('Uninstall herdlens', await planUninstall(plugin), 'decline');
  if (!outcome.applied) return outcomeLines(outcome);
  await showResult('Uninstalled', outcomeLines(outcome));
  return 'leave';
}

function toolItems(plugin: Plugin): Item[] {
  // Both run on this screen, since Herdr has room for one popup.
  const panes: Item[] = [
    {
      label: 'Mission Control',
      detail: 'which agent needs you, and why; ? lists all that you can do with one',
      choose: async () =>
        (await import('../../commands/mission-control.ts')).missionControlPane(plugin).then(() => 'leave'),
    },
    {
      label: 'Capability Footprint',
      detail: 'what MCP servers and skills cost',
      choose: async () => (await import('../../commands/footprint.ts')).footprintPane(plugin).then(() => []),
    },
  ];
  return [
    ...(plugin.env.HERDR_ENV ? panes : []),
    { label: 'Doctor', detail: 'check everything', choose: () => doctorPane(plugin).then(() => []) },
    { label: 'Uninstall', detail: 'undo all of the above, and keep the recordings', choose: () => uninstall(plugin) },
  ];
}

/** If a file can't be read, only the items that need it are left out. */
async function listItems(plugin: Plugin): Promise<{ items: Item[]; problems: string[] }> {
  const results = await Promise.allSettled([...SECTIONS, toolItems].map(async (section) => section(plugin)));
  const problems = results.flatMap((result) =>
    result.status === 'rejected' ? [PROBLEM + messageOf(result.reason)] : [],
  );
  return {
    items: results.flatMap((result) => (result.status === 'fulfilled' ? result.value : [])),
    problems: [...new Set(problems)],
  };
}

function colourOf(line: string): 'red' | 'green' | undefined {
  if (line.startsWith(PROBLEM)) return 'red';
  return line.startsWith('✓') ? 'green' : undefined;
}

/** Selects the next set-up step. If the user last chose some other item, the selection stays there. */
function selectionAfter(last: Chosen | undefined, items: Item[]): number {
  const from = Math.min(last?.index ?? 0, items.length - 1);
  if (last && !last.item.isNextStep) return from;
  const nextStep = items.findIndex(({ isNextStep }, index) => isNextStep && index >= from);
  return Math.max(from, nextStep);
}

/** What the pane would list, for a script. */
export async function quickStartReport(
  plugin: Plugin,
): Promise<{ items: Pick<Item, 'label' | 'detail'>[]; problems: string[] }> {
  const { items, problems } = await listItems(plugin);
  return { items: items.map(({ label, detail }) => ({ label, detail })), problems };
}

export async function quickStart(plugin: Plugin): Promise<void> {
  let result: ChoiceResult = [`Agents start in ${plugin.origin.cwd}. Each change is shown first, and can be undone.`];
  let last: Chosen | undefined;
  while (result !== 'leave') {
    const { items, problems } = await listItems(plugin);
    const initial = selectionAfter(last, items);
    last = await pick({
      title: 'herdlens Quick Start',
      lines: [...problems, ...result],
      colourOf,
      items: items.map((item, index) => ({ ...item, value: { item, index } })),
      wrapsDetails: true,
      initial,
    });
    result = last ? await last.item.choose().catch((error) => [PROBLEM + messageOf(error)]) : 'leave';
  }
}
