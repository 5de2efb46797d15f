// Every built-in agent. Code outside an agent's folder learns about it only from here.

import { formatLaunchers, joinWords } from '#server/model/format.ts';
import type { Agent, AgentWith } from './agent.ts';
import { claude } from './claude/agent.ts';
import { codex } from './codex/agent.ts';
import { copilot } from './copilot/agent.ts';
import { gemini } from './gemini/agent.ts';
import { exec, genericOpenai, node } from './generic/agent.ts';
import { goose } from './goose/agent.ts';
import { grok } from './grok/agent.ts';
import { grokCli } from './grok-cli/agent.ts';
import { hermes } from './hermes/agent.ts';
import { indexrag } from './indexrag/agent.ts';
import { openclaw } from './openclaw/agent.ts';
import { opencode } from './opencode/agent.ts';
import { pi } from './pi/agent.ts';
import { qwen } from './qwen/agent.ts';
import { hasFlag } from './routing/flags.ts';

/** In the order in which users see them. */
export const AGENTS: readonly Agent[] = [
  claude,
  codex,
  grok,
  opencode,
  pi,
  gemini,
  copilot,
  goose,
  openclaw,
  grokCli,
  qwen,
  hermes,
  indexrag,
  genericOpenai,
  node,
  exec,
];

/** Undefined for an agent that the user declared, or that only a trace names. */
export function agentById(id: string): Agent | undefined {
  return AGENTS.find((agent) => agent.id === id);
}

export function agentsWith<Part extends keyof Agent>(part: Part): AgentWith<Part>[] {
  return AGENTS.filter((agent): agent is AgentWith<Part> => agent[part] !== undefined);
}

/** One part of every agent that has it, for code that does not know which agent it is reading. */
export function partsOf<Part extends keyof Agent>(part: Part): NonNullable<Agent[Part]>[] {
  return AGENTS.flatMap((agent) => (agent[part] ? [agent[part]] : []));
}

/** Asks each in turn, until one gives an answer. */
export function firstAnswer<Each, Answer>(
  all: readonly Each[],
  ask: (each: Each) => Answer | undefined,
): Answer | undefined {
  for (const each of all) {
    const answer = ask(each);
    if (answer !== undefined) return answer;
  }
  return undefined;
}

export const LAUNCHERS = agentsWith('launcher');

export function isLauncher(id: string): boolean {
  return LAUNCHERS.some((agent) => agent.id === id);
}

/** No declared adapter may take these names. Configs may already use those of later launchers. */
export const RESERVED_IDS = [claude.id, codex.id, grok.id];

/** Whether these arguments take the agent to a worktree whose path herdlens does not know. */
export function isInOwnWorktree(id: string, args: readonly string[]): boolean {
  return hasFlag(args, ...(agentById(id)?.worktreeFlags ?? []));
}

/** The variables that move the agents' config folders. */
export const FOLDER_VARIABLES = agentsWith('folder').map(({ folder }) => folder.variable);

/** `herdlens statusline` is not told who runs it, so it can serve only one agent. */
export const STATUS_LINE_AGENT = claude;

/** The id that messages and help use as their example. */
export const EXAMPLE_AGENT = claude.id;

/** The launchers' ids for a sentence, as in "claude, codex or grok". */
export function launcherIds(): string {
  return joinWords(
    LAUNCHERS.map(({ id }) => id),
    'or',
  );
}

/** The launchers' commands for a sentence, as in "`herdlens claude`, `codex` or `grok`". */
export function launcherCommands(): string {
  return formatLaunchers(LAUNCHERS.map(({ id }) => id));
}
