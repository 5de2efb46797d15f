import { Command } from 'commander';
import { examples } from '../../../../src/cli/arguments.ts';
import { quickStart } from '../quick-start/pane.ts';
import { pluginFromShell } from './from-shell.ts';

export const command = new Command('quick-start')
  .description('see what is set up and what is missing, change it, and launch an agent')
  .addHelpText('after', examples('quick-start'))
  .action(() => quickStart(pluginFromShell()));
