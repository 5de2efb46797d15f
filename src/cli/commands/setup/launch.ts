import { isatty } from 'node:tty';
import { Command } from 'commander';
import { findAgent } from '#server/agents/declared.ts';
import { findHome } from '#server/config/home.ts';
import { exitLike } from '#src/record/launch/run-agent.ts';
import { record } from '#src/record/record.ts';
import { addWorktree, checkProfile } from '#src/setup/profiles.ts';
import { type CommonFlags, notice, report } from '#src/terminal/output.ts';
import { examples } from '../../arguments.ts';
import { runUnrecorded } from '../record/finish.ts';

/** What the multiplexer that the command was typed in can do for a profile. */
export interface ProfileHost {
  /** Starts it in a new worktree that has its own workspace. Gives the folder, or undefined if it cannot. */
  launchInWorktree(name: string): Promise<string | undefined>;
  /** Names this pane, and gives the function that takes the name off. Neither fails. */
  namePane(name: string): Promise<() => Promise<unknown>>;
}

type Flags = CommonFlags & { worktree: boolean };

async function launch(name: string, more: string[], flags: Flags, host?: ProfileHost): Promise<void> {
  const home = findHome();
  const { agent, args, env, worktree } = checkProfile(home, name, process.env);
  const needsWorktree = worktree && flags.worktree;

  // With arguments or `--json` it may be a script's launch, which needs the agent's output and exit code.
  const elsewhere = needsWorktree && more.length === 0 && !flags.json && (await host?.launchInWorktree(name));
  if (elsewhere) return notice(`herdlens: ${name} is starting in its own workspace, in ${elsewhere}.`);

  const cwd = needsWorktree ? await addWorktree(name, process.cwd(), process.env) : process.cwd();
  if (needsWorktree) notice(`herdlens: working in ${cwd}, which stays until you \`git worktree remove\` it.`);
  // The agent does not wait for its name.
  const naming = host?.namePane(name);
  const request = { home, cwd, agent, args: [...args, ...more], env: { ...env, PWD: cwd } };
  const unname = async (): Promise<unknown> => (await naming)?.();
  const found = findAgent(home, agent);
  if (found.program && !found.route)
    return runUnrecorded(found, { ...request, program: found.program }, flags, { cleanUp: unname });
  const recording = record({ ...request, forwardsSignals: true, stdio: [0, flags.json ? 2 : 1, 2] });
  const recorded = await recording.finally(unname);
  const { runId, turns, exitCode, notices } = recorded;
  for (const text of notices) notice(`herdlens: ${text}`);
  report(flags, { runId, turns, exitCode, cwd, notices }, () => []);
  exitLike(recorded);
}

export function launchCommand(host?: ProfileHost): Command {
  return new Command('launch')
    .description('start an agent, recorded, as a profile in your config describes it')
    .argument('<profile>', 'the NAME of a [profiles.NAME] table')
    .argument('[args...]', 'more arguments for the agent, after --')
    .option('--no-worktree', 'run in this folder, even if the profile asks for a new worktree')
    .addHelpText('after', examples('launch review', 'launch review -- "Look at the parser"'))
    .action((name: string, more: string[], flags: Flags) =>
      launch(name, more, flags, isatty(0) && isatty(1) ? host : undefined),
    );
}

export const command = launchCommand();
