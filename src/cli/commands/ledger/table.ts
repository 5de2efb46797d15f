import type { CommandTable } from '../../command-table.ts';

export const LEDGER_COMMANDS: CommandTable = {
  usage: () => import('./usage.ts'),
  quota: () => import('./quota.ts'),
  search: () => import('./search.ts'),
};
