// Finds a pane's agent, and that agent's run, from the pane's foreground processes.

import { basename } from 'node:path';
import { agentById } from '#server/agents/registry.ts';
import type { LiveRun } from '#server/store/runs.ts';
import type { ProcessInfo } from './protocol.ts';

type Process = ProcessInfo['foreground_processes'][number];

const SHELL = /^-?((ba|da|fi|k|tc|z)?sh|nu|pwsh|xonsh|elvish)$/;

/** `shell_pid` can't tell this: the agent may run in a subshell, or be the pane's first process. */
export function isAtPrompt({ foreground_processes: processes }: ProcessInfo): boolean {
  return processes.length > 0 && processes.every(({ name }) => SHELL.test(name));
}

function isAgent({ name, argv: [program = '', script = ''] }: Process, agent: string): boolean {
  return [name, basename(program), /^(node|bun)$/.test(basename(program)) && basename(script, '.js')].includes(agent);
}

function leaderOf({ foreground_processes, foreground_process_group_id }: ProcessInfo): Process | undefined {
  return foreground_processes.find(({ pid }) => pid === foreground_process_group_id);
}

/** The agent itself, among its wrappers and the servers and tools that it has started. */
export function agentProcess(info: ProcessInfo, agent: string): Process | undefined {
  const leader = leaderOf(info);
  return [...(leader ? [leader] : []), ...info.foreground_processes].find((one) => isAgent(one, agent)) ?? leader;
}

/** The arguments of a pane's agent, unless it hides them or only a wrapper of it can be seen. */
export function agentArguments(info: ProcessInfo, agent: string): string[] | undefined {
  if (agentById(agent)?.sessions?.hidesArguments) return undefined;
  const argv = agentProcess(info, agent)?.argv ?? [];
  const at = argv.slice(0, 2).findIndex((word) => basename(word, '.js') === agent);
  return at === -1 ? undefined : argv.slice(at + 1);
}

/**
 * The live run whose agent holds a pane. A process id is the proof: the pane id that a launcher sees goes stale on a
 * move, and is inherited by all that the agent starts. `runs` are oldest first, so a nested launch never comes first.
 */
export function runInForeground(runs: LiveRun[], info: ProcessInfo, agent: string | undefined): LiveRun | undefined {
  const leader = leaderOf(info);
  // An agent that leads the group was started by no launcher, so any run in the group is nested within it.
  const candidates = leader && agent !== undefined && isAgent(leader, agent) ? [leader] : info.foreground_processes;
  return runs.find((run) => candidates.some(({ pid }) => pid === run.pid));
}
