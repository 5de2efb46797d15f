import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { homeAt } from '#server/config/home.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';
import { button, createWorld, eventually, region, rowsOf, shows } from './world.ts';

const PATCH = '*** Begin Patch\n*** Add File: cart.js\n+throw new Error();\n*** End Patch';
const SCRIPT = `text(await tools.apply_patch(${JSON.stringify(PATCH)}));
text(await tools.exec_command({ cmd: 'node --test | tail -8' }));`;

test.each([true, false])(
  "a Codex script's calls have a card each, and its claim is checked (recorded: %s)",
  async (recorded) => {
    const world = await createWorld();
    onTestFinished(world.close);
    writeFileSync(join(world.cwd, 'cart.test.js'), "require('./cart.js');");
    const steps = [{ tool: { name: 'exec', input: SCRIPT } }, { text: 'All tests pass.' }];
    await world.runAgent('codex', 'Fix the cart.', steps, { recorded });
    if (!recorded) await world.herdlens('import');

    const { runId, prompts } = await world.herdlens('show', 'last');
    expect(prompts).toMatchObject([
      {
        files: [{ path: 'cart.js' }],
        tests: { passed: false },
        unverified: expect.stringContaining('| tail -8` failed'),
      },
    ]);

    const page = await world.open();
    await page.goto(new URL(`#/sessions?run=${runId}`, page.url()).href);
    await shows(region(page, 'Conversation'), 'p1', 'tail -8 failed', 'All tests pass.', '✗ node --test', 'cart.js');
    await page.locator('.call', { hasText: 'with apply_patch cart.js' }).click();
    await eventually(() => page.locator('.tool').allInnerTexts()).toEqual([
      expect.stringMatching(/^apply_patch\s+cart\.js\s+ok\s.*\+throw new Error/s),
      expect.stringMatching(/^exec_command\s+node --test \| tail -8\s.*\sfailed\s.*^. fail 1$/ms),
    ]);
  },
);

test.each([true, false])(
  "Grok's failed edit is marked, and its turns are all counted (recorded: %s)",
  async (recorded) => {
    const world = await createWorld();
    onTestFinished(world.close);
    writeFileSync(join(world.cwd, 'cart.js'), 'one\n');
    const input = { file_path: 'cart.js', old_string: 'not there', new_string: 'x' };
    const todos = { todos: [{ id: '1', content: 'Feed the wombat', status: 'pending' }] };
    const steps = [
      { tool: { name: 'search_replace', input } },
      { tool: { name: 'todo_write', input: todos } },
      { text: 'Done.' },
    ];
    await world.runAgent('grok', 'Fix the cart.', steps, { recorded });
    const { runId } = await world.herdlens('show', 'last');

    const page = await world.open();
    await page.goto(new URL(`#/sessions?run=${runId}`, page.url()).href);
    await shows(region(page, 'Conversation'), 'no change');
    await button(page, 'Summary').click();
    await shows(region(page, 'Tools'), 'search_replace 1 failed');
    // Grok's own files give one usage for a whole prompt.
    if (!recorded) await shows(region(page, 'Session'), '1 with usage');
    await button(page, 'Model calls').click();
    const turns = rowsOf(page, 'Turns');
    await shows(turns, 'Reply');
    await shows(rowsOf(page, 'Sessions'), `${await turns.count()} turns`);
    await turns.filter({ hasText: 'failed' }).click();
    await shows(page.locator('.tool.failed'), 'not found');
    await turns.filter({ hasText: 'todo_write' }).click();
    await shows(page.locator('.arguments'), 'content: Feed the wombat');
  },
);

test('a call that the user declined is no failure, in the dashboard or in `events --failed`', async () => {
  const world = await createWorld();
  onTestFinished(world.close);
  const run = seedRun(scratchStore(homeAt(world.lens)), { cwd: world.cwd });
  const content = [{ type: 'text', text: "The user doesn't want to proceed with this tool use." }];
  run.turn({ reply: [{ type: 'tool-call', id: 'c', name: 'Bash', input: { command: 'make' } }] });
  run.turn({ input: [{ role: 'user', blocks: [{ type: 'tool-result', callId: 'c', isError: true, content }] }] });
  run.end();
  expect((await world.herdlens('events', run.id, '--failed')).events).toEqual([]);

  const page = await world.open();
  await page.goto(new URL(`#/sessions?run=${run.id}&part=calls`, page.url()).href);
  await rowsOf(page, 'Turns').filter({ hasText: 'make' }).click();
  await shows(page.locator('.tool'), 'declined by you');
  expect(await page.locator('main').innerText()).not.toContain('failed');
});
