import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { recordingUser } from '#test/support/capture.ts';

const AGENT = `import { randomUUID } from 'node:crypto';
import { release } from 'node:os';
const ask = (body) => fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', {
  method: 'POST',
  body: JSON.stringify({ model: 'vendor/' + process.argv.at(-1), messages: [{ role: 'user', content: 'Hi' }], ...body }),
});
await ask({ system: 'Write a title.' });
await ask({
  system: ['You work in', process.cwd(), 'on', release(), randomUUID(), new Date().toISOString().slice(0, 10)].join(' '),
  tools: [{ name: 'save', description: 'Saves under ' + process.env.HOME + '/notes', input_schema: {} }],
});`;

test('the prompt that comes with tools is saved by model, without machine details, provider call or run', async () => {
  const user = await recordingUser();
  const agent = user.write('agent.mjs', AGENT);

  const { prompts } = await user.result([
    'system-prompt',
    'exec',
    '--model',
    'big',
    '--out',
    'saved',
    '--',
    'node',
    agent,
  ]);

  const systemPath = join(user.cwd, 'saved/exec/vendor_big/headless.md');
  expect(prompts).toMatchObject([{ mode: 'headless', model: 'vendor/big', tools: 1, systemPath }]);
  expect(readFileSync(systemPath, 'utf8')).toBe('You work in {{CWD}} on {{OS_BUILD}} {{UUID}} {{DATE}}\n');
  expect(JSON.parse(readFileSync(prompts[0].toolsPath))).toMatchObject([{ description: 'Saves under {{HOME}}/notes' }]);
  expect(user.provider.requests).toEqual([]);
  expect((await user.json(['list', '--all'])).runs).toEqual([]);
});

test('an agent that calls no model is quoted', async () => {
  const user = await recordingUser();
  const { error } = await user.result(['system-prompt', 'exec', '--', 'sh', '-c', 'echo Log in first; exit 2']);
  expect(error).toEqual({ code: 'no-prompt', message: expect.stringMatching(/exited with 2 .* Log in first$/) });
});
