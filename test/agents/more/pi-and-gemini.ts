import { startGeminiProvider } from '#test/support/gemini-provider.ts';
import type { ScenarioAgent } from './scenario.ts';

export const PI: ScenarioAgent = {
  id: 'pi',
  headless: ['-p'],
  read: (path) => ({ name: 'read', input: { path } }),
  edit: (path, oldText, newText) => ({ name: 'edit', input: { path, edits: [{ oldText, newText }] } }),
};

export const OLD_PI: ScenarioAgent = { ...PI, setup: 'oldPi' };

export const GEMINI: ScenarioAgent = {
  id: 'gemini',
  headless: ['--yolo', '-p'],
  read: (file_path) => ({ name: 'read_file', input: { file_path } }),
  edit: (file_path, old_string, new_string) => ({
    name: 'replace',
    input: { file_path, old_string, new_string, instruction: 'Change it.' },
  }),
  startProvider: startGeminiProvider,
};
