// Named ways to launch an agent: with arguments, in an account, in a new git worktree.
import { existsSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { execa } from 'execa';
import * as z from 'zod';
import { accountFolders, folderAt } from '#server/agents/accounts.ts';
import { findAgent } from '#server/agents/declared.ts';
import { agentById } from '#server/agents/registry.ts';
import { configPath, configSection } from '#server/config/config.ts';
import type { Env, Home } from '#server/config/home.ts';
import { HerdlensError } from '#server/model/error.ts';
import { oneLine, shellQuote } from '#server/model/format.ts';

const profile = z.strictObject({
  agent: z.string().describe("An agent's id, or the name of one of your adapters."),
  args: z.array(z.string()).default([]).describe("The agent's arguments."),
  account: z
    .string()
    .min(1)
    .optional()
    .describe(
      'An account\'s name, such as `"work"`, or the path of its config folder. Without it, the shell\'s account is used.',
    ),
  worktree: z.boolean().default(false).describe('Give each launch a new git worktree, on a new branch.'),
});

type Profile = z.output<typeof profile>;

export const readProfiles = configSection(
  'profiles',
  z.record(z.string(), profile).describe('A way to start an agent, which `herdlens launch NAME` and Quick Start use.'),
);

export function describeProfile({ agent, args, account, worktree }: Profile): string {
  return [shellQuote(agent, ...args), account && `account ${account}`, worktree && 'in a new worktree']
    .filter(Boolean)
    .join(', ');
}

function findProfile(home: Home, name: string): Profile {
  const profiles = new Map(Object.entries(readProfiles(home)));
  const found = profiles.get(name);
  if (found) return found;
  const others = profiles.size > 0 ? `Use one of ${[...profiles.keys()].join(', ')}, or add` : 'Add';
  throw new HerdlensError(
    'unknown-profile',
    `There is no profile "${oneLine(name, 40)}". ${others} it under [profiles] in ${configPath(home)}.`,
  );
}

/** `account` is an alias, such as `work` for `~/.claude-work`, or the path of a folder. */
export function inAccount(agent: string, account: string, env: Env): Env {
  const usual = agentById(agent)?.folder;
  if (!usual || usual.belowVariable)
    throw new HerdlensError('unknown-account', `herdlens knows no accounts of ${agent}. Leave the account out.`);
  const { name, variable } = usual;
  const unset = { ...env, [variable]: undefined };
  // Not the usual folder by name: with its variable set, Claude looks for its login elsewhere.
  if (account === 'default') return unset;
  const known = accountFolders(agent, unset).find((folder) => folder.account === account);
  const { dir } = known ?? folderAt(agent, account.includes('/') ? account : `~/${name}-${account}`, env);
  if (existsSync(dir)) return { ...env, [variable]: dir };
  const signIn = `mkdir ${shellQuote(dir)} && ${variable}=${shellQuote(dir)} ${agent}`;
  throw new HerdlensError(
    'unknown-account',
    `There is no ${agent} account "${account}". Sign in to it first: ${signIn}`,
  );
}

/** A name, a branch and a folder that no worktree has yet. */
export interface WorktreePlan {
  label: string;
  branch: string;
  /** The commit that is checked out. */
  base: string;
  /** The repository's main checkout. */
  repository: string;
  /** Beside the repository. */
  folder: string;
  /** Where the user is within their checkout. */
  subfolder: string;
}

async function git(cwd: string, env: Env, ...args: string[]): Promise<string> {
  const result = await execa('git', args, { cwd, env, extendEnv: false, reject: false });
  if (!result.failed) return result.stdout;
  const cause = oneLine(result.stderr || String(result.shortMessage));
  throw new HerdlensError(
    'no-worktree',
    `No worktree could be made from ${cwd} (${cause}). Launch this profile in a git repository that has a commit.`,
  );
}

export async function planWorktree(name: string, cwd: string, env: Env): Promise<WorktreePlan> {
  const [root = cwd, common = cwd, base = 'HEAD'] = (
    await git(cwd, env, 'rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir', 'HEAD')
  ).split('\n');
  const repository = basename(common) === '.git' ? dirname(common) : root;
  const branches = (await git(cwd, env, 'branch', '--list', '--format=%(refname:lstrip=2)', 'herdlens/*')).split('\n');
  for (let number = 1; ; number++) {
    const label = `${name.replace(/[^\p{L}\p{N}_]+/gu, '-')}-${number}`;
    const [branch, folder] = [`herdlens/${label}`, join(`${repository}.worktrees`, label)];
    if (existsSync(folder) || branches.includes(branch)) continue;
    return { label, branch, base, repository, folder, subfolder: relative(root, cwd) };
  }
}

/** The folder of a new worktree that matches the user's, or its root if git has no such folder. */
export function sameFolderIn(worktree: string, { subfolder }: WorktreePlan): string {
  return existsSync(join(worktree, subfolder)) ? join(worktree, subfolder) : worktree;
}

/** Gives the folder in it that matches `cwd`. */
export async function addWorktree(name: string, cwd: string, env: Env): Promise<string> {
  const plan = await planWorktree(name, cwd, env);
  await git(cwd, env, 'worktree', 'add', '--quiet', '-b', plan.branch, plan.folder, plan.base);
  return sameFolderIn(plan.folder, plan);
}

/** Call it before making a worktree, so that a mistake in the profile leaves nothing behind. */
export function checkProfile(home: Home, name: string, given: Env): Profile & { env: Env } {
  const found = findProfile(home, name);
  const { agent, account } = found;
  findAgent(home, agent);
  return { ...found, env: account === undefined ? given : inAccount(agent, account, given) };
}
