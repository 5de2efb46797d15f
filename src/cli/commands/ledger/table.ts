import type { CommandTable } from '../../command-table.ts';

export const LEDGER_COMMANDS: CommandTable = {};
