import type { CommandTable } from '../../command-table.ts';

export const KEEPER_COMMANDS: CommandTable = {};
