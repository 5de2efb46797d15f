import type { CommandTable } from '../../command-table.ts';

export const SETUP_COMMANDS: CommandTable = {
  launch: () => import('./launch.ts'),
  'shell-init': () => import('./shell-init.ts'),
  'setup-statusline': () => import('./setup-statusline.ts'),
  statusline: () => import('./statusline.ts'),
  completion: () => import('./completion.ts'),
};
