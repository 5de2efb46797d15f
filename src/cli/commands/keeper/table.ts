import type { CommandTable } from '../../command-table.ts';

export const KEEPER_COMMANDS: CommandTable = {
  gc: () => import('./gc.ts'),
  rm: () => import('./rm.ts'),
  scrub: () => import('./scrub.ts'),
};
