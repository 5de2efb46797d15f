// Herdr's own hooks in each agent, without which it never learns a pane's session id. Only its CLI manages them.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { HerdlensError } from '../../server/model/error.ts';
import type { Plugin } from './plugin.ts';

async function integration({ env }: Plugin, ...args: string[]): Promise<string> {
  // After an upgrade, the path that the running server gives may be gone.
  const herdr = env.HERDR_BIN_PATH && existsSync(env.HERDR_BIN_PATH) ? env.HERDR_BIN_PATH : 'herdr';
  const result = await execa(herdr, ['integration', ...args], {
    env,
    extendEnv: false,
    reject: false,
    timeout: 30_000,
  });
  if (!result.failed) return result.stdout;
  const cause = result.stderr || result.shortMessage;
  throw new HerdlensError(
    'herdr-cli-failed',
    `\`herdr integration ${args.join(' ')}\` failed: ${cause}\nRun it in a shell to see more.`,
  );
}

/** Those of `agents` whose integration is not installed, is outdated or needs repair. */
export async function missingIntegrations(plugin: Plugin, agents: string[]): Promise<string[]> {
  const lines = (await integration(plugin, 'status')).split('\n');
  return agents.filter((agent) =>
    lines.some((line) => line.startsWith(`${agent}: `) && !line.startsWith(`${agent}: current`)),
  );
}

export async function installIntegration(plugin: Plugin, agent: string): Promise<void> {
  await integration(plugin, 'install', agent);
  // Tells an uninstall which ones are ours to take out.
  const folder = join(plugin.paths.pluginState, 'integrations');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, agent), '');
}
