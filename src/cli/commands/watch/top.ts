import { Command } from 'commander';
import { findHome } from '#server/config/home.ts';
import { askWatcher } from '#server/signals/ask-watcher.ts';
import type { CommonFlags } from '#src/terminal/output.ts';
import { hasTerminal } from '#src/terminal/screen.ts';
import { examples } from '../../arguments.ts';

export const command = new Command('top')
  .description('watch every live agent in Mission Control')
  .addHelpText('after', '\nPress ? in it for the keys. With --json, or in a pipe, it prints what `status` does.')
  .addHelpText('after', examples('top', 'top --json'))
  .action(async (flags: CommonFlags) => {
    if (flags.json || !hasTerminal()) return (await import('./status.ts')).printStatus(flags);
    // Asked before the rest of the code is loaded, so that the watcher works meanwhile.
    const fromWatcher = await askWatcher(findHome(), 'fleet');
    await (await import('./top-screen.ts')).showTop(fromWatcher);
  });
