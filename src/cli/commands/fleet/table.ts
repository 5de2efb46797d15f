import type { CommandTable } from '../../command-table.ts';

export const FLEET_COMMANDS: CommandTable = {};
