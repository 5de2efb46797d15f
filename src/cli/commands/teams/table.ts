import type { CommandTable } from '../../command-table.ts';

export const TEAMS_COMMANDS: CommandTable = {
  push: () => import('./push.ts'),
  pull: () => import('./pull.ts'),
  otlp: () => import('./otlp.ts'),
};
