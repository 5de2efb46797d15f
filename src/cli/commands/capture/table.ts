import type { CommandTable } from '../../command-table.ts';

export const CAPTURE_COMMANDS: CommandTable = {};
