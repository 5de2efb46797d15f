// Doctor's checks of where Herdr misses an installed agent, or its work.
import { execa } from 'execa';
import { agentsWith } from '#server/agents/registry.ts';
import { findProgram } from '#server/config/find-program.ts';
import type { Env } from '#server/config/home.ts';
import { type Check, ok, warn } from '#src/doctor/check.ts';
import { missingIntegrations } from '../integration.ts';
import type { Plugin } from '../plugin.ts';

/** Of the Node that would run an agent's script, which need not be the one that runs herdlens. */
async function nodeMajorOf(env: Env): Promise<number | undefined> {
  const { stdout } = await execa('node', ['--version'], { env, extendEnv: false, reject: false, timeout: 5000 });
  return Number(/^v(\d+)/.exec(stdout ?? '')?.[1]) || undefined;
}

export async function missedAgentChecks(plugin: Plugin): Promise<Check[]> {
  const { env } = plugin;
  const installed = agentsWith('missedByHerdr').flatMap((agent) => {
    const path = agent.program && findProgram(agent.program, env);
    return path ? [{ agent, path }] : [];
  });
  if (installed.length === 0) return [];
  const ids = installed.map(({ agent }) => agent.id);
  const [missing, nodeMajor] = await Promise.all([missingIntegrations(plugin, ids), nodeMajorOf(env)]);
  return installed.flatMap(({ agent, path }) => {
    const missed = agent.missedByHerdr({ path, env, nodeMajor, lacksIntegration: missing.includes(agent.id) });
    if (!missed) return [];
    return { name: `${agent.id} in Herdr`, ...(missed.remedy ? warn(missed.text, missed.remedy) : ok(missed.text)) };
  });
}
