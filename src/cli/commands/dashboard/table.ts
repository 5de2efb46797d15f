import type { CommandTable } from '../../command-table.ts';

export const DASHBOARD_COMMANDS: CommandTable = {
  open: () => import('./open.ts'),
  hub: () => import('./hub.ts'),
};
