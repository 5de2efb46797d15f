// How each agent's session is reported, and taken up again.

import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { type AgentFolder, accountFolders, activeFolder } from '#server/agents/accounts.ts';
import type { HerdrIntegration } from '#server/agents/agent.ts';
import { agentById } from '#server/agents/registry.ts';
import { type Resume, resumeLaunch } from '#server/agents/resume.ts';
import { distFile, type Env, nodeProgram } from '#server/config/home.ts';
import { shellQuote } from '#server/model/format.ts';
import { asString } from '#server/model/json.ts';
import type { Run } from '#server/model/run.ts';
import { runOfSession } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import type { Launch } from './launch.ts';
import type { HerdrPane } from './protocol.ts';

const AWAIT_UNLOCK = 'await-unlock.js';

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** Whether herdlens can read this agent's transcripts and resume its sessions. */
export function hasSessions(agent: string): boolean {
  return agentById(agent)?.sessions !== undefined;
}

export function reportsOf(agent: string): HerdrIntegration['reports'] | undefined {
  return agentById(agent)?.herdr?.reports;
}

/** The id of the session that Herdr shows for a pane, whether it has that as an id or as a path. */
export function reportedSession({ agent, agent_session: report }: HerdrPane): string | undefined {
  if (!report || report.agent !== agent) return undefined;
  if (report.kind === 'path') return agentById(report.agent)?.herdr?.sessionAt?.(report.value);
  return report.kind === 'id' ? report.value : undefined;
}

/** Gives the session that an agent's process says it is in, if it names just one. Make one for each look at the panes. */
export function sessionRegistry(env: Env): (agent: string, pid: number | undefined) => string | undefined {
  const folders: Record<string, AgentFolder[]> = {};
  return (agent, pid) => {
    const openIn = agentById(agent)?.sessions?.openIn;
    if (!openIn || pid === undefined) return undefined;
    folders[agent] ??= accountFolders(agent, env);
    const ids = folders[agent].flatMap(({ dir }) => openIn(dir, pid)).flatMap((id) => asString(id) ?? []);
    return ids.length === 1 ? ids[0] : undefined;
  };
}

/** The session that a command line took up, such as `claude --resume ID`. */
export function resumedSession(agent: string, argv: string[]): string | undefined {
  const sessions = agentById(agent)?.sessions;
  if (!sessions) return undefined;
  const at = argv.indexOf(sessions.resume);
  const id = argv[at + 1] ?? '';
  const isId = (sessions.idPattern ?? UUID).test(id);
  return at > 0 && isId && !argv.some((arg) => arg === sessions.copyFlag) ? id : undefined;
}

/** How a launch goes on in `sessionId`. If that has no conversation yet, as after `/clear`, the agent starts empty. */
export function resumeOfLaunch(store: Store, run: Run, sessionId: string, env: Env): Resume | undefined {
  const { agent, args } = run;
  const hasConversation = runOfSession(store, sessionId) || resumedSession(agent, [agent, ...args]) === sessionId;
  return resumeLaunch({ agent, sessionId: hasConversation ? sessionId : null, run, args }, env);
}

/** The command that waits until a `resumeLaunch` can have its session, if that is still locked. */
export function unlockWait({ args, env: own }: Launch, env: Env): string[] {
  const [agent = '', sessionId = ''] = [args[0], args.at(-1)];
  const lock = agentById(agent)?.sessions?.lockFile?.(activeFolder(agent, { ...env, ...own }).dir, sessionId);
  if (!lock || !existsSync(lock)) return [];
  // With HERDR_AGENT, the pane keeps its place in Herdr's sidebar meanwhile.
  const command = ['env', `HERDR_AGENT=${agent}`, nodeProgram(), distFile(AWAIT_UNLOCK), lock];
  return [shellQuote(...command)];
}

/** The session that a process is waiting for, if it is an `unlockWait`. */
export function awaitedSession([, script = '', lock = '']: string[]): string | undefined {
  return basename(script) === AWAIT_UNLOCK ? basename(lock, '.lock') : undefined;
}
