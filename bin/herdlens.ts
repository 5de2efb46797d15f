#!/usr/bin/env node
import { isatty } from 'node:tty';
import { isLauncher } from '#server/agents/registry.ts';
import type { Home } from '#server/config/home.ts';
import { nameProcess } from '#server/config/process-name.ts';
import { tellConfigMistakes } from '#src/cli/config-notice.ts';
import type { LaunchNotice } from '#src/cli/launcher.ts';

async function findMistakes(home: Home): Promise<string[]> {
  const { configMistakes } = await import('#server/config/config.ts');
  const { CONFIG_SECTIONS } = await import('#src/doctor/config.ts');
  const { notificationSettings, sidebarSettings } = await import('#plugins/herdr/settings.ts');
  return configMistakes(home, [...CONFIG_SECTIONS, sidebarSettings, notificationSettings]);
}

/** The agent does not wait for this. The notice has been printed too, so nothing is lost if Herdr refuses it. */
function announce(notice: LaunchNotice): void {
  if (!process.env.HERDR_PANE_ID || !isatty(1)) return;
  import('#plugins/herdr/notice.ts')
    .then(({ showLaunchNotice }) => showLaunchNotice(process.env, notice))
    .catch(() => {});
}

async function main(args: string[]): Promise<void> {
  const [name = '', ...agentArgs] = args;
  nameProcess(`herdlens ${name}`);
  const mistakes = await tellConfigMistakes(name, findMistakes);
  // Before any parsing, so that `--help` and `--` reach the agent.
  if (isLauncher(name)) {
    const { runLauncher } = await import('#src/cli/launcher.ts');
    return runLauncher(name, agentArgs, { mistakes, announce });
  }
  const { runProgram } = await import('#src/cli/program.ts');
  const { allCommands } = await import('#plugins/herdr/setup/registry.ts');
  const bareCommand = async (): Promise<string> =>
    (await import('#plugins/herdr/setup/bare-command.ts')).bareCommand(process.env);
  return runProgram(allCommands(process.env), args, bareCommand);
}

void main(process.argv.slice(2));
