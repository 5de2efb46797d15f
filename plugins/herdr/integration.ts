// Herdr's own hooks in each agent, without which it never learns a pane's session id. Only its CLI manages them.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runHerdr } from './cli.ts';
import type { Plugin } from './plugin.ts';

/** Those of `agents` whose integration is not installed, is outdated or needs repair. */
export async function missingIntegrations(plugin: Plugin, agents: string[]): Promise<string[]> {
  const lines = (await runHerdr(plugin.env, ['integration', 'status'])).split('\n');
  return agents.filter((agent) =>
    lines.some((line) => line.startsWith(`${agent}: `) && !line.startsWith(`${agent}: current`)),
  );
}

export async function installIntegration(plugin: Plugin, agent: string): Promise<void> {
  await runHerdr(plugin.env, ['integration', 'install', agent]);
  // Tells an uninstall which ones are ours to take out.
  const folder = join(plugin.paths.pluginState, 'integrations');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, agent), '');
}
