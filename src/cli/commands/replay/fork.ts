import { Command } from 'commander';
import { examples, runArgument } from '../../arguments.ts';
import { forkAction, OPTIONS } from './shared.ts';

export const command = new Command('fork')
  .description('go on from a checkpoint of a run, live, in a folder of its own')
  .addArgument(runArgument())
  .addHelpText(
    'after',
    examples('checkpoints last', 'fork last --from 12 --model gpt-5.5', 'fork last --prompt "Now add a test"'),
  )
  .action(forkAction);

for (const option of Object.values(OPTIONS)) command.addOption(option());
