import type { CommandTable } from '../../command-table.ts';

export const REPLAY_COMMANDS: CommandTable = {};
