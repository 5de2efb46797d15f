import { test } from 'vitest';
import { GEMINI } from './pi-and-gemini.ts';
import { checkUnrecordedTask } from './scenario.ts';

test("Gemini CLI's task is read from its own files", async () => {
  await checkUnrecordedTask(GEMINI);
});
