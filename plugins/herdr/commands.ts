// The manifest's actions and panes, by id. Each loads its code only when it runs.
import { once } from 'node:events';
import type { Env } from '../../server/config/home.ts';
import { HerdlensError, messageOf } from '../../server/model/error.ts';
import { oneLine } from '../../server/model/format.ts';
import { launchInTab } from './launch.ts';
import { loadPlugin, openPane, type Plugin } from './plugin.ts';
import { learnPlaces } from './shell-env.ts';
import { wakeWatcher } from './wake.ts';

type Command = (plugin: Plugin) => Promise<unknown>;

function launch(agent: string): Command {
  return async (plugin) => {
    await launchInTab(plugin, { args: [agent], label: agent });
    // The new shell reads the rc files as they are now, and they may name another store than the watcher has open.
    await learnPlaces(process.env);
  };
}

/** An action that is not here opens the pane of the same id. */
const ACTIONS: Record<string, Command> = {
  'launch-claude': launch('claude'),
  'launch-codex': launch('codex'),
  'launch-grok': launch('grok'),
};

const PANES: Record<string, Command> = {
  message: ({ env }) => showUntilKey(env.HERDLENS_MESSAGE ?? ''),
};

/** A pane closes with its command, text and all. */
async function showUntilKey(message: string): Promise<void> {
  const lines = message.split('\n').map((line) => oneLine(line, 2000));
  process.stdout.write(`\n${lines.join('\n')}\n\nPress any key to close.`);
  process.stdin.setRawMode?.(true);
  await once(process.stdin.resume(), 'data');
  process.stdin.pause();
}

async function runPane(id: string, given: Env): Promise<void> {
  try {
    const pane = PANES[id];
    if (!pane) throw new HerdlensError('no-such-pane', `This build of herdlens has no pane "${id}". Install it again.`);
    await Promise.all([wakeWatcher(given), pane(await loadPlugin(given))]);
  } catch (error) {
    process.exitCode = 1;
    await showUntilKey(messageOf(error));
  }
}

async function runAction(id: string, given: Env): Promise<void> {
  const plugin = await loadPlugin(given);
  try {
    await (ACTIONS[id]?.(plugin) ?? openPane(plugin, id));
  } catch (error) {
    // An action's output reaches nobody, and toasts are off by default.
    process.exitCode = 1;
    console.error(messageOf(error));
    await openPane(plugin, 'message', { HERDLENS_MESSAGE: messageOf(error) });
  } finally {
    await wakeWatcher(given);
  }
}

/** Runs the pane or the action that Herdr names in the environment. */
export function runPluginCommand(given: Env): Promise<void> {
  const { HERDR_PLUGIN_ENTRYPOINT_ID: pane, HERDR_PLUGIN_ACTION_ID: action = '' } = given;
  return pane ? runPane(pane, given) : runAction(action, given);
}
