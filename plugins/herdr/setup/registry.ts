// Adds the commands that know Herdr to the rest, without loading them.
import type { Env } from '#server/config/home.ts';
import { COMMAND_GROUPS, type CommandGroups, commandsIn } from '#src/cli/commands/registry.ts';

export function allCommands(env: Env): CommandGroups {
  const setUp = {
    ...commandsIn(() => import('./commands.ts'), 'install', 'uninstall', 'doctor'),
    demo: () => import('./demo-command.ts'),
    ...COMMAND_GROUPS['Set up'],
    ...(env.HERDR_PANE_ID && { launch: () => import('./launch-command.ts') }),
  };
  return { ...COMMAND_GROUPS, 'Set up': setUp };
}
