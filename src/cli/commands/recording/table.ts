import type { CommandTable } from '../../command-table.ts';

export const RECORDING_COMMANDS: CommandTable = {
  list: () => import('./list.ts'),
  show: () => import('./show.ts'),
  events: () => import('./events.ts'),
};
