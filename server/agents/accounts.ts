// Agents' config folders and their account aliases. It imports no library, as launchers and hooks load it.

import { readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type Env, userHome } from '#server/config/home.ts';
import { HerdlensError } from '#server/model/error.ts';
import type { ConfigFolder } from './agent.ts';
import { agentById, agentsWith } from './registry.ts';
import { configDir } from './state-files.ts';

export interface AgentFolder {
  agent: string;
  account: string;
  dir: string;
  /** Its process ids are not this machine's. */
  isSandboxed?: boolean;
}

const BACKUP = /[-._](bak|backup|old|orig)\b/;

export const TRANSCRIPT_AGENTS = agentsWith('transcripts').map(({ id }) => id);

function folderOf(agent: string): ConfigFolder {
  const folder = agentById(agent)?.folder;
  if (!folder) throw new HerdlensError('unknown-account', `herdlens knows no config folder of ${agent}.`);
  return folder;
}

/** `work` for `~/.claude-work` or `~/.codex-work`, `default` for the agent's usual folder, else the folder's name. */
function accountOf(agent: string, dir: string): string {
  const usual = basename(agentById(agent)?.folder?.name ?? agent).replace(/^\./, '');
  return basename(dir).replace(new RegExp(`^\\.?(?:${agent}|${usual})(?:[-_.]|$)`), '') || 'default';
}

export function folderAt(agent: string, dir: string, env: Env): AgentFolder {
  const path = resolve(dir.replace(/^~(?=\/|$)/, () => userHome(env)));
  return { agent, account: accountOf(agent, path), dir: path };
}

/** The folder that the agent uses when it starts with this environment. */
export function activeFolder(agent: string, env: Env): AgentFolder {
  return folderAt(agent, configDir(folderOf(agent), env), env);
}

function usualDirs(agent: string, env: Env): string[] {
  const home = resolve(userHome(env));
  const usual = join(home, folderOf(agent).name);
  const dirs = [usual, join(env.XDG_CONFIG_HOME || join(home, '.config'), agent)];
  try {
    const isAccount = (other: string): boolean => other.startsWith(`${basename(usual)}-`) && !BACKUP.test(other);
    const others = readdirSync(dirname(usual)).filter(isAccount);
    return [...dirs, ...others.map((other) => join(dirname(usual), other))];
  } catch {
    return dirs;
  }
}

/** Those that exist, each once however many links lead to it. */
export function existingFolders(folders: readonly AgentFolder[]): AgentFolder[] {
  const seen = new Set<string>();
  return folders.filter(({ agent, dir }) => {
    try {
      const key = `${agent} ${realpathSync(dir)}`;
      return !seen.has(key) && seen.add(key);
    } catch {
      return false;
    }
  });
}

/** Every account's folder. A variable that points away from the usual places stands alone, as it does for the agent. */
export function accountFolders(agent: string, env: Env): AgentFolder[] {
  const active = activeFolder(agent, env);
  const usual = usualDirs(agent, env);
  return existingFolders(usual.includes(active.dir) ? usual.map((dir) => folderAt(agent, dir, env)) : [active]);
}

/** Like the usual folders, these give way to a variable that points elsewhere. */
export function sandboxedFolders(agent: string, env: Env): AgentFolder[] {
  if (!usualDirs(agent, env).includes(activeFolder(agent, env).dir)) return [];
  return (folderOf(agent).sandboxed?.(env) ?? []).map((folder) => ({ agent, isSandboxed: true, ...folder }));
}
