import type { CommandTable } from '../../command-table.ts';

export const REPLAY_COMMANDS: CommandTable = {
  replay: () => import('./replay.ts'),
  fork: () => import('./fork.ts'),
  compare: () => import('./compare.ts'),
  setup: () => import('./setup.ts'),
  models: () => import('./models.ts'),
  quickstart: () => import('./quickstart.ts'),
};
