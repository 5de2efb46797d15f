import type { ScenarioAgent } from './scenario.ts';

export const OPENCODE: ScenarioAgent = {
  id: 'opencode',
  headless: ['run'],
  asSent: (prompt) => `"${prompt.replaceAll('"', '\\"')}"`,
  read: (filePath) => ({ name: 'read', input: { filePath } }),
  edit: (filePath, oldString, newString) => ({ name: 'edit', input: { filePath, oldString, newString } }),
};

export const subagentCall = (prompt: string) => ({
  tool: { name: 'task', input: { description: 'Child task', prompt, subagent_type: 'general' } },
});
