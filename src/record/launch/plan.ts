import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { activeFolder } from '#server/agents/accounts.ts';
import type { Agent } from '#server/agents/agent.ts';
import { FOLDER_VARIABLES, isInOwnWorktree } from '#server/agents/registry.ts';
import { networkOf, proxyExemption } from '#server/agents/routing/network.ts';
import type { LaunchInput, Routing } from '#server/agents/routing/routing.ts';
import { systemProxy } from '#server/agents/routing/system-proxy.ts';
import type { Env, Home } from '#server/config/home.ts';
import { branchOf, checkoutOf } from '#server/config/project.ts';
import { randomHex } from '#server/config/random.ts';
import { codeOf, messageOf } from '#server/model/error.ts';
import type { PaneOrigin, Parent, RunKind } from '#server/model/run.ts';
import type { Network } from '#server/proxy/upstream.ts';
import { type RecorderSpec, scratchDirOf } from '../recorder/spec.ts';
import type { AgentCommand } from './run-agent.ts';

export interface LaunchRequest {
  agent: Agent;
  args: string[];
  cwd: string;
  env: Env;
  home: Home;
  kind?: RunKind;
  parent?: Parent;
  snapshots?: boolean;
}

/** A launch, worked out but not begun. */
export interface Plan {
  baseUrl: string;
  command: AgentCommand;
  /** The part of the command's environment that we set. */
  addedEnv: Env;
  /** Why the agent will not call the recorder, and the remedy. */
  bypass?: string;
  spec: RecorderSpec;
}

/** The rest of the environment is never stored. */
const STORED_ENV = ['TERM', 'LANG', 'LC_ALL', 'TZ', 'SHELL', 'PATH', 'HOME', 'USER', ...FOLDER_VARIABLES];

export function newRunId(): string {
  return `run_${randomHex(6)}`;
}

function paneOf({ HERDR_SOCKET_PATH: socket, HERDR_PANE_ID: paneId }: Env): PaneOrigin | null {
  return socket && paneId ? { socket, paneId } : null;
}

/** A shell that reached the folder through a link, or in another case, tells the agent of it by that name. */
function otherName({ PWD }: Env, workDir: string): Record<string, string> {
  return PWD && PWD !== workDir && existsSync(PWD) && realpathSync.native(PWD) === workDir ? { LINKED_CWD: PWD } : {};
}

/** With settings that cannot be read, nobody knows where the agent's calls should go, so it is left to make them itself. */
async function routeOrBypass(agent: Agent, invocation: LaunchInput): Promise<Routing> {
  const bypassed = (bypass: string): Routing => ({ args: invocation.args, env: {}, routes: [], bypass });
  if (!agent.route) return bypassed(`herdlens reads the sessions of ${agent.title} from its own files.`);
  try {
    return await agent.route(invocation);
  } catch (error) {
    if (codeOf(error) !== 'bad-config') throw error;
    return bypassed(messageOf(error));
  }
}

/** Routes the agent's arguments to a recorder that is already planned. */
export async function routeCommand(
  { agent, args, cwd, env }: LaunchRequest,
  { baseUrl, scratchDir }: Pick<LaunchInput, 'baseUrl' | 'scratchDir'>,
): Promise<Omit<Plan, 'spec'> & { routing: Routing; network: Network }> {
  const routing = await routeOrBypass(agent, { baseUrl, args, env, cwd, scratchDir });
  const [program = '', ...programArgs] = agent.program === null ? routing.args : [agent.program, ...routing.args];
  const agentEnv = { ...env, ...routing.settingsEnv };
  const system = agent.readsSystemProxy && !routing.bypass ? systemProxy(agentEnv) : {};
  const network = { ...networkOf({ ...agentEnv, ...system }, cwd), chatGptBackend: routing.chatGptBackend };
  const addedEnv = { ...system, ...proxyExemption({ ...agentEnv, ...system }), ...routing.env };
  const command = {
    program,
    args: programArgs,
    cwd,
    setUp: routing.setUp,
    env: { ...env, ...addedEnv, HERDLENS_BASE_URL: baseUrl },
  };
  return { baseUrl, routing, network, addedEnv, command, bypass: routing.bypass };
}

/** `origin` is where the agent can reach the recorder. */
export async function planLaunch(request: LaunchRequest, origin: string): Promise<Plan> {
  const { agent, args, cwd, env, home, kind = 'launch', parent = null, snapshots = true } = request;
  const id = newRunId();
  const token = randomHex(16);
  const { routing, network, ...plan } = await routeCommand(request, {
    baseUrl: `${origin}/${token}`,
    scratchDir: scratchDirOf({ home, run: { id } }),
  });
  const isElsewhere = isInOwnWorktree(agent.id, args);
  const askedDir = resolve(cwd, (!isElsewhere && routing.workDir) || '.');
  const workDir = existsSync(askedDir) ? realpathSync.native(askedDir) : askedDir;
  const storedEnv = Object.fromEntries(STORED_ENV.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
  const location = {
    project: checkoutOf(workDir),
    branch: isElsewhere ? null : branchOf(workDir),
    cwd: workDir,
    pane: paneOf(env),
    account: agent.folder ? activeFolder(agent.id, env).account : 'default',
  };
  const alsoCapture = (routing.alsoCapture ?? []).map((path) => resolve(workDir, path));
  const spec: RecorderSpec = {
    home,
    token,
    run: {
      id,
      kind,
      agent: agent.id,
      ...location,
      args,
      env: { ...storedEnv, ...routing.storedEnv, ...otherName(env, workDir) },
      startedAt: Date.now(),
      parent,
    },
    program: agent.program,
    routes: routing.routes,
    network,
    declaredWindow: routing.declaredWindow,
    isDefaultLimitKnown: routing.isDefaultLimitKnown,
    ifEmpty:
      routing.bypass ??
      routing.ifEmpty ??
      'No model call reached the recorder. If the agent made one, `herdlens doctor` shows what bypasses it.',
    snapshots: snapshots && !isElsewhere ? { alsoCapture } : null,
  };
  return { ...plan, spec };
}
