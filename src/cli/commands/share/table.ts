import type { CommandTable } from '../../command-table.ts';

export const SHARE_COMMANDS: CommandTable = {
  graph: () => import('./graph.ts'),
  export: () => import('./export.ts'),
  mcp: () => import('./mcp.ts'),
};
