import { Command } from 'commander';
import { STATUS_LINE_AGENT } from '#server/agents/registry.ts';
import { findHome } from '#server/config/home.ts';
import { planStatusLine, planStatusLineRemoval } from '#src/setup/statusline/plan.ts';
import type { CommonFlags } from '#src/terminal/output.ts';
import { examples } from '../../arguments.ts';
import { runPlan } from './run-plan.ts';

export const command = new Command('statusline')
  .description(`read ${STATUS_LINE_AGENT.launcher.label}'s quota from its status line, keeping your own line`)
  .option('--remove', 'put the settings back as they were')
  .addHelpText('after', examples('install statusline', 'install statusline --remove'))
  .action((flags: CommonFlags & { remove?: boolean }) =>
    runPlan(flags, flags.remove ? planStatusLineRemoval(process.env) : planStatusLine(findHome(), process.env)),
  );
