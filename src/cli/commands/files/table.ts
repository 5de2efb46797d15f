import type { CommandTable } from '../../command-table.ts';

export const FILES_COMMANDS: CommandTable = {};
