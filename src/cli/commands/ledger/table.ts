import type { CommandTable } from '../../command-table.ts';

export const LEDGER_COMMANDS: CommandTable = {
  import: () => import('./import.ts'),
  usage: () => import('./usage.ts'),
  prices: () => import('./prices.ts'),
  quota: () => import('./quota.ts'),
  search: () => import('./search.ts'),
};
