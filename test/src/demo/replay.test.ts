import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchUser } from '#test/support/cli.ts';
import { programUser, QUICKSTART, shell } from '../replay/program.ts';

const PROMPT = 'Two tests fail. Find the bug and mend it.';
const SCRIPT = [
  shell('node check.mjs', { text: 'First, what fails?' }),
  shell('cat cart.mjs', { text: 'Both failures have an item with a quantity above one.' }),
  {
    text: 'The sum leaves out the quantity.',
    tool: {
      name: 'edit',
      input: { path: 'cart.mjs', before: 'cents + item.cents', after: 'cents + item.cents * item.quantity' },
    },
  },
  shell('node check.mjs'),
  { text: 'Mended: each price is now multiplied by its quantity, and all four tests pass.' },
];

// After a change to the project or the script, `vitest -u` makes the recording afresh.
test('the bundled recording is what the scripted agent and the stand-in provider say to each other', async () => {
  const user = programUser();
  cpSync(join(QUICKSTART, 'project'), user.cwd, { recursive: true });
  const { requests } = await user.record(SCRIPT, { prompt: PROMPT });

  const calls = requests.map(({ path, body, response }) => ({
    path,
    request: body,
    response: { ...response, created: 0 },
  }));
  const ids = [];
  const numbered = (id) => (ids.includes(id) ? ids.indexOf(id) : ids.push(id) - 1);
  const text = JSON.stringify({ args: ['node', 'agent.mjs', PROMPT], calls }, null, 1).replace(
    /[0-9a-f]{24}/g,
    numbered,
  );
  await expect(`${text}\n`).toMatchFileSnapshot(join(QUICKSTART, 'recording.json'));
});

test('`demo replay` mends its project with no key, says how the recording was made, and overwrites nothing', async () => {
  const user = scratchUser();

  const { stdout, exitCode } = await user.run(['demo', 'replay', '--full']);

  expect(stdout).toMatch(
    /(FAIL .*\n.*){2}[\s\S]*tool\.call[\s\S]*5 requests served, 5 exact · 0 live calls[\s\S]*(\n {3}ok .*){4}\n\nNo real model/,
  );
  expect(exitCode).toBe(0);
  expect(readFileSync(join(user.cwd, 'herdlens-demo/cart.mjs'), 'utf8')).toContain('item.quantity');
  expect(existsSync(user.home.dataDir)).toBe(false);
  expect(await user.json(['demo', 'replay'])).toMatchObject({ error: { code: 'folder-not-empty' } });
});
