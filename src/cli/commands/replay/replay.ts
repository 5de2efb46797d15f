// The commands that run an agent again: live from a checkpoint, or from its recording.
import { Command, Option } from 'commander';
import { fork } from '#src/replay/fork/fork.ts';
import { replay } from '#src/replay/replay.ts';
import { notice, report } from '#src/terminal/output.ts';
import { examples, runArgument } from '../../arguments.ts';
import { finish, OPTIONS, type RerunFlags, withAgentOutput } from './options.ts';
import { renderFork, renderReplay } from './render.ts';

/** A replay is free, so whoever typed `replay` may not expect a bill. */
const COST_WARNING = 'With --from, --model or --prompt, a replay is a fork: it calls the model, and will spend money.';

async function forkAction(run: string, flags: RerunFlags, warnsOfCost: boolean): Promise<void> {
  const { from, now, model, prompt } = flags;
  const terminal = Boolean(process.stdin.isTTY && process.stdout.isTTY && !flags.json && !flags.quiet);
  // A script is not asked, and neither is a user who gave --yes, but both are told.
  if (warnsOfCost && (flags.yes || !process.stdin.isTTY)) notice(COST_WARNING);
  const warning = warnsOfCost ? COST_WARNING : undefined;
  const result = await fork({ ...withAgentOutput(run, flags), from, now, model, prompt, terminal, warning });
  report(flags, result, renderFork);
  await finish(result, flags);
}

const forkCommand = new Command('fork')
  .description('go on from a checkpoint of a run, live, in a folder of its own')
  .addArgument(runArgument())
  .addOption(new Option('--now', "after a live run's last answer, with its files as they are now").conflicts('from'))
  .addHelpText(
    'after',
    examples('checkpoints last', 'fork last --from p3 --model gpt-5.5', 'fork last --prompt "Now add a test"'),
  )
  .action((run: string, flags: RerunFlags) => forkAction(run, flags, false));

interface ReplayFlags extends RerunFlags {
  inPlace?: boolean;
  loose?: boolean;
  strict?: boolean;
  trace: boolean;
}

const FORKING = ['from', 'model', 'prompt'] as const;

function notInForks(flags: string, description: string): Option {
  return new Option(flags, description).conflicts([...FORKING]);
}

const replayCommand = new Command('replay')
  .description("run an agent again offline, with the model's answers served from its recording")
  .addArgument(runArgument())
  .addOption(new Option('--worktree').conflicts('inPlace').hideHelp())
  .addOption(notInForks('--in-place', 'run in your own files, as they are now'))
  .addOption(notInForks('--loose', 'send a request that has no match to the provider'))
  .addOption(notInForks('--strict', 'fail on any divergence'))
  .addOption(notInForks('--no-trace', 'keep no run of the replay'))
  .addHelpText('after', examples('replay last', 'replay last --strict --yes'))
  .action(async (run: string, flags: ReplayFlags) => {
    if (FORKING.some((name) => flags[name] !== undefined)) return forkAction(run, flags, true);
    const { inPlace, loose, strict, trace } = flags;
    const result = await replay({ ...withAgentOutput(run, flags), inPlace, loose, strict, trace });
    report(flags, result, renderReplay);
    await finish(result, flags);
  });

for (const option of Object.values(OPTIONS)) {
  // `replay --from` is the old way to say `fork --from`.
  replayCommand.addOption(option().hideHelp(FORKING.some((name) => option === OPTIONS[name])));
  forkCommand.addOption(option());
}

export const COMMANDS = { replay: replayCommand, fork: forkCommand };
