import type { CommandTable } from '../../command-table.ts';

export const RECORDING_COMMANDS: CommandTable = {
  list: () => import('./list.ts'),
};
