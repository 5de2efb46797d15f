// The plugin's entry in Herdr's registry. Herdr's command line manages it with or without a server.
import { realpathSync } from 'node:fs';
import * as z from 'zod';
import { packageRoot } from '#server/config/home.ts';
import { actionStep, type Step } from '#src/setup/plan.ts';
import { ignoreAbsence, runHerdr } from '../cli.ts';
import type { Plugin } from '../plugin.ts';
import { PLUGIN_ID } from '../protocol.ts';

const entry = z.object({
  plugin_root: z.string(),
  version: z.string(),
  enabled: z.boolean(),
  source: z.object({ kind: z.string() }),
  warnings: z.array(z.string()).default([]),
});
const listing = z.object({ result: z.object({ plugins: z.array(entry) }) });

export async function registryEntry({ env }: Plugin): Promise<z.output<typeof entry> | undefined> {
  const printed = await runHerdr(env, ['plugin', 'list', '--plugin', PLUGIN_ID, '--json']);
  return listing.parse(JSON.parse(printed)).result.plugins[0];
}

/** Herdr runs no plugin command on `link` or `enable`, so we ask for a refresh to give open panes their badges. */
async function activate({ env, herdr }: Plugin, args: string[]): Promise<void> {
  await runHerdr(env, ['plugin', ...args]);
  await herdr.call('plugin.action.invoke', { plugin_id: PLUGIN_ID, action_id: 'refresh' }).catch(ignoreAbsence);
}

export async function linkSteps(plugin: Plugin): Promise<Step[]> {
  const root = realpathSync(packageRoot());
  const found = await registryEntry(plugin);
  // A copy that Herdr installed is Herdr's to update.
  if (!found || (found.source.kind === 'local' && found.plugin_root !== root)) {
    const summary = `Link ${root} into Herdr${found ? `, in place of ${found.plugin_root}` : ''}`;
    return [actionStep(summary, () => activate(plugin, ['link', root]))];
  }
  if (found.enabled) return [];
  return [actionStep('Enable the plugin in Herdr', () => activate(plugin, ['enable', PLUGIN_ID]))];
}

export async function unlinkSteps(plugin: Plugin): Promise<Step[]> {
  const found = await registryEntry(plugin).catch(ignoreAbsence);
  if (!found) return [];
  const summary =
    found.source.kind === 'local'
      ? 'Unlink the plugin from Herdr'
      : 'Uninstall the plugin, and delete the copy that Herdr made of it';
  // Not `unlink`, which needs a running server. This deletes only a copy that Herdr made itself.
  return [actionStep(summary, () => runHerdr(plugin.env, ['plugin', 'uninstall', PLUGIN_ID]))];
}
