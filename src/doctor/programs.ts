// The programs that herdlens runs, and whether an agent that it launched would really go through the recorder.

import { execa } from 'execa';
import { isLauncher } from '#server/agents/registry.ts';
import { findProgram } from '#server/config/find-program.ts';
import { type Env, isTurnedOff, OLDEST_NODE } from '#server/config/home.ts';
import { oneLine } from '#server/model/format.ts';
import { INSTALL_DEVELOPER_TOOLS, isPlaceholderGit, NO_DEVELOPER_TOOLS } from '#server/snapshots/git.ts';
import { type FoundAgent, findAgents } from '#src/setup/agents.ts';
import { type Check, causeAndRemedy, check, type DoctorContext, type Finding, fail, ok, warn } from './check.ts';

export function checkNode(version: string): Finding {
  if (version.localeCompare(OLDEST_NODE, 'en', { numeric: true }) >= 0) return ok(`${version} at ${process.execPath}`);
  return fail(`Node ${version} is too old.`, `Install Node ${OLDEST_NODE} or later, and put it first on your PATH.`);
}

async function versionOf(path: string, env: Env): Promise<string> {
  const result = await execa(path, ['--version'], {
    env,
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
    timeout: 20_000,
    // Herdr takes any agent in a pane's foreground process group for that pane's agent.
    detached: true,
  });
  if (!result.failed) return oneLine(result.stdout, 60);
  // This is how a script fails on a Node that is too old for it, which installing it again would not mend.
  const remedy = result.stderr.includes('SyntaxError') ? 'Check whether it needs a newer Node.' : 'Install it again.';
  throw new Error(`\`${path} --version\` failed (${oneLine(result.stderr || String(result.shortMessage))}). ${remedy}`);
}

export async function checkGit(env: Env): Promise<Finding> {
  const path = findProgram('git', env);
  if (isPlaceholderGit(env)) return warn(`${NO_DEVELOPER_TOOLS} Runs get no snapshots.`, INSTALL_DEVELOPER_TOOLS);
  if (path) return ok(await versionOf(path, env));
  return warn('There is no git on the PATH, so runs get no snapshots of their files.', 'Install git.');
}

async function checkAgent({ path, isDeclared, howToInstall }: FoundAgent, env: Env): Promise<Finding> {
  if (!path) return warn('It is in your config, but not installed.', howToInstall);
  // A program of the user's own may take `--version` for a task.
  return ok(isDeclared ? path : `${await versionOf(path, env)} at ${path}`);
}

async function checkRouting({ agent }: FoundAgent, { home, env, cwd }: DoctorContext): Promise<Finding> {
  if (!agent.route) return ok('it is not recorded, and its sessions are read from its own files');
  const launch = { baseUrl: 'http://127.0.0.1', args: [], env, cwd, scratchDir: home.dataDir };
  const { bypass, isBypassUsual } = await agent.route(launch);
  if (bypass && isBypassUsual) return ok(`it is not recorded. ${bypass}`);
  if (bypass)
    return fail(...causeAndRemedy(bypass, 'Change that setting, or count its sessions with `herdlens import`.'));
  if (isLauncher(agent.id) && isTurnedOff(env))
    return warn('HERDLENS_OFF is set, so no launch is recorded.', 'Unset it, or take it out of your rc file.');
  return ok('no setting bypasses the recorder');
}

function checkAny(agents: FoundAgent[]): Finding {
  const titles = (some: FoundAgent[]): string => some.map(({ agent }) => agent.title).join(', ');
  const [installed, missing] = [agents.filter(({ path }) => path), agents.filter(({ path }) => !path)];
  if (installed.length === 0)
    return warn('No coding agent is on the PATH.', missing[0]?.howToInstall ?? 'Install one.');
  return ok(missing.length === 0 ? titles(installed) : `${titles(installed)} (not installed: ${titles(missing)})`);
}

function checksOf(found: FoundAgent, context: DoctorContext): Promise<Check>[] {
  const { agent, path, isDeclared } = found;
  if (!path && !isDeclared) return [];
  const program = check(agent.id, () => checkAgent(found, context.env));
  if (!path) return [program];
  const checks = [program, check(`${agent.id} routing`, () => checkRouting(found, context))];
  const differences = agent.differences?.map(({ text }) => text).join(' ');
  return differences
    ? [...checks, check(`${agent.id} differences`, () => ok(`When recorded: ${differences}`))]
    : checks;
}

export async function agentChecks(context: DoctorContext): Promise<Check[]> {
  let agents: FoundAgent[] = [];
  const any = await check('agents', () => {
    agents = findAgents(context.home, context.env);
    return checkAny(agents);
  });
  return [any, ...(await Promise.all(agents.flatMap((agent) => checksOf(agent, context))))];
}
