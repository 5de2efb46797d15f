import type { CommandTable } from '../../command-table.ts';

export const SETUP_COMMANDS: CommandTable = {};
