import type { CommandTable } from '../../command-table.ts';

export const DASHBOARD_COMMANDS: CommandTable = {};
