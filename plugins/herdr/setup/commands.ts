// The `herdlens` commands that set up and check the Herdr plugin.

import { Command, Option } from 'commander';
import { examples } from '#src/cli/arguments.ts';
import { command as statusLineCommand } from '#src/cli/commands/setup/install-statusline.ts';
import { runPlan } from '#src/cli/commands/setup/run-plan.ts';
import { renderChecks, summarize } from '#src/doctor/render.ts';
import { type CommonFlags, report } from '#src/terminal/output.ts';
import { LAYOUT_NAMES, type LayoutName } from '../layouts.ts';
import { pluginFromShell } from '../plugin.ts';
import { doctorWithHerdr } from './doctor.ts';
import { planInstall, planUninstall } from './install.ts';
import { quickStart, quickStartReport } from './quick-start/pane.ts';
import { planSidebar, planSidebarRemoval } from './sidebar.ts';

const sidebarCommand = new Command('sidebar')
  .description("add only the badges to Herdr's sidebar")
  .addOption(new Option('--layout <name>', 'compact takes two rows for each agent').choices(LAYOUT_NAMES))
  .addOption(new Option('--remove', 'take the badges out again').conflicts('layout'))
  .addHelpText('after', examples('install sidebar --layout compact', 'install sidebar --remove'))
  .action(async (flags: CommonFlags & { layout?: LayoutName; remove?: boolean }) => {
    const plugin = pluginFromShell();
    return runPlan(flags, flags.remove ? planSidebarRemoval(plugin) : await planSidebar(plugin, flags.layout));
  });

export const COMMANDS = {
  doctor: new Command('doctor')
    .description('check the whole set-up, and say how to mend each fault')
    .addHelpText('after', examples('doctor', 'doctor --json'))
    .action(async (flags: CommonFlags) => {
      const result = await doctorWithHerdr(pluginFromShell());
      report(flags, result, ({ checks }, terminal) => [...renderChecks(checks, terminal), '', summarize(checks)]);
      if (result.checks.some(({ status }) => status === 'fail')) process.exitCode = 1;
    }),

  install: new Command('install')
    .description('link the plugin into Herdr, and add its sidebar rows and key bindings')
    .option('--no-keys', 'bind no keys')
    .addOption(new Option('--choose', 'open Quick Start, to turn each part on or off').conflicts('keys'))
    .addCommand(sidebarCommand)
    .addCommand(statusLineCommand)
    .addHelpText('after', examples('install', 'install --choose', 'install --no-keys --yes'))
    .action(async (flags: CommonFlags & { keys: boolean; choose?: boolean }) => {
      const plugin = pluginFromShell();
      if (!flags.choose) return runPlan(flags, await planInstall(plugin, flags));
      if (flags.json) report(flags, await quickStartReport(plugin), () => []);
      else await quickStart(plugin);
    }),

  uninstall: new Command('uninstall')
    .description('undo every change that herdlens made to your set-up, and keep the recordings')
    .addHelpText('after', examples('uninstall'))
    .action(async (flags: CommonFlags) => runPlan(flags, await planUninstall(pluginFromShell()))),
};
