import type { CommandTable } from '../../command-table.ts';

export const FLEET_COMMANDS: CommandTable = {
  top: () => import('./top.ts'),
  status: () => import('./status.ts'),
  context: () => import('./context.ts'),
  cache: () => import('./cache.ts'),
  footprint: () => import('./footprint.ts'),
};
