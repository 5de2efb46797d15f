import type { CommandTable } from '../../command-table.ts';

export const CAPTURE_COMMANDS: CommandTable = {
  record: () => import('./record.ts'),
  attach: () => import('./attach.ts'),
  prompt: () => import('./prompt.ts'),
};
