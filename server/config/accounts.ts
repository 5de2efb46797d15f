import { basename } from 'node:path';

/** `work` for `~/.claude-work` or `~/.codex-work`, `default` for the agent's usual folder, else the folder's name. */
export function accountOf(agent: string, configDir: string): string {
  return basename(configDir).replace(new RegExp(`^\\.?${agent}(?:[-_.]|$)`), '') || 'default';
}
