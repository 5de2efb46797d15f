import { Command } from 'commander';
import { runDemo } from '#src/demo/demo.ts';
import type { DrawBadge } from '#src/demo/view.ts';
import type { CommonFlags } from '#src/terminal/output.ts';
import { examples } from '../../arguments.ts';
import { demoReplayCommand } from './demo-replay.ts';

export function demoCommand(drawBadge: DrawBadge): Command {
  return new Command('demo')
    .description('watch four scripted agents, with no Herdr, key or network')
    .addCommand(demoReplayCommand())
    .addHelpText('after', examples('demo', 'demo replay'))
    .action(async (flags: CommonFlags) => {
      // Other commands exit at once when their terminal closes, and this one must clean up first.
      process.stdout.removeAllListeners('error');
      await runDemo(drawBadge, flags);
      // A screen that a signal cut short is still waiting for its key.
      process.stdout.write('', () => process.exit());
    });
}
