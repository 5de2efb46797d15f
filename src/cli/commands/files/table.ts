import type { CommandTable } from '../../command-table.ts';

export const FILES_COMMANDS: CommandTable = {
  checkpoints: () => import('./checkpoints.ts'),
  diff: () => import('./diff.ts'),
  blame: () => import('./blame.ts'),
};
