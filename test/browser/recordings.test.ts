import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { homeAt } from '#server/config/home.ts';
import { renderViewer } from '#server/hub/viewer.ts';
import { getRun } from '#server/store/runs.ts';
import { withStore } from '#server/store/with-store.ts';
import { button, chosenIn, createWorld, eventually, press, region, rowsOf, shows } from './world.ts';

const HOSTILE = {
  prompt: 'Mend the till </script><img src=x onerror=alert(1)>',
  file: '<img src=x onerror=alert(2)>.txt',
  output: '<script>alert(3)</script><b>bold</b>',
};
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const PATCH = '*** Begin Patch\n*** Add File: note.txt\n+patched in\n*** End Patch';
const SECRET = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;

const world = await createWorld();
const runs = {};
afterAll(world.close);

beforeAll(async () => {
  const file = join(world.cwd, HOSTILE.file);
  writeFileSync(join(world.cwd, 'pixel.png'), Buffer.from(PIXEL, 'base64'));
  const warm = { input: 5, cacheRead: 40_000, output: 50 };
  const steps = [
    {
      thinking: 'A file comes first.',
      tool: { name: 'Write', input: { file_path: file, content: 'one\ntwo\n' } },
      usage: { cacheWrite5m: 40_000, output: 50 },
    },
    {
      tool: { name: 'Edit', input: { file_path: file, old_string: 'two', new_string: 'three' } },
      usage: warm,
      delayMs: 60,
    },
    { shell: `echo '${HOSTILE.output}' ${SECRET}; exit 3`, usage: { cacheWrite5m: 41_000, output: 50 } },
    { tool: { name: 'Read', input: { file_path: join(world.cwd, 'pixel.png') } }, usage: warm },
    { subagent: 'Write child.txt.', usage: warm },
    { text: 'The till is mended. \u202eTruly.', usage: warm },
  ];
  runs.claude = await world.record(
    'claude',
    HOSTILE.prompt,
    steps.map((step) => ({ delayMs: 20, ...step })),
  );
  const { checkpoints } = await world.herdlens('checkpoints', runs.claude);
  runs.checkpoint = checkpoints.at(-2);
  const fork = await world.herdlens(
    'replay',
    runs.claude,
    '--from',
    String(runs.checkpoint.seq),
    '--model',
    'claude-haiku-4-5',
    '--yes',
  );
  expect(fork).toMatchObject({ exitCode: 0 });
  runs.fork = fork.runId;
  await world.record('claude', 'Speak up', [{ text: 'Aye.' }], {
    args: ['--append-system-prompt', 'Answer like a sailor.'],
  });
  const patching = { tool: { name: 'exec', input: `text(await tools.apply_patch(${JSON.stringify(PATCH)}));` } };
  runs.codex = await world.record('codex', 'Add a note', [patching, { text: 'Noted.' }]);
  runs.grok = await world.record('grok', 'Count the stock', [{ shell: 'echo 42 crates' }, { text: 'Counted.' }]);
  await world.runAgent('claude', 'Never recorded', [{ text: 'Only in a transcript.' }], { recorded: false });
}, 300_000);

async function openTurn(run, gist, tab) {
  const page = await world.openCalls(run);
  await rowsOf(page, 'Turns').filter({ hasText: gist }).first().click();
  if (tab) await button(page, tab).click();
  return [page, region(page, 'Turn')];
}

test('the overview shows spend by model and project, quota, cache misses and the footprint', async () => {
  const page = await world.open();
  await shows(region(page, 'Spend'), 'claude-', 'gpt-', 'grok-');
  await button(page, 'Project').click();
  await shows(region(page, 'Spend'), 'shop');
  await shows(region(page, 'Quota'), 'No reading yet');
  await shows(region(page, 'Capability Footprint'), 'skill');
  await region(page, 'Costliest cache misses').getByRole('link').last().click();
  await shows(region(page, 'Cache'), /40K tokens missed.*the request did not change/s);
});

describe('the columns', () => {
  test('the model calls open on the newest, and the address brings back the same place', async () => {
    const page = await world.openCalls(runs.claude);
    await shows(region(page, 'Turn'), 'The till is mended. \\u202eTruly.');
    await shows(chosenIn(page, 'Sessions'), 'Mend the till');
    await button(page, 'Usage').click();
    await page.waitForURL(/turn=\d+&tab=usage/);
    await page.reload();
    await shows(region(page, 'Tokens'), /Cache read\s+40,000/);
    await shows(region(page, 'Cost'), /\$0\.\d+ (exact|estimated)/);
    await shows(region(page, 'Stream'), /waiting\s+\d.*text\s+\d/s);
  });

  test('a session has its health, lanes, fork and a resume command', async () => {
    const page = await world.open(runs.claude);
    await button(page, 'Summary').click();
    await shows(region(page, 'Health'), /sunny|fair|cloudy|rainy|stormy/);
    await shows(region(page, 'Lanes'), 'main', 'general-purpose');
    await shows(region(page, 'Tools'), 'Bash 1 failed');
    await shows(chosenIn(page, 'Sessions').locator('+ *'), /fork\s+claude-haiku-4-5/);
    await button(page, 'Copy the resume command').click();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(
      /^cd \S+shop && herdlens claude --permission-mode acceptEdits --resume [\da-f-]{36}$/,
    );
    await button(page, 'Model calls').click();
    await page.getByLabel('Lane', { exact: true }).selectOption({ label: 'general-purpose' });
    await eventually(() => rowsOf(page, 'Turns').count()).toBe(2);
  });

  test('filters, stars and search narrow the sessions', async () => {
    const page = await world.open(runs.claude);
    await page.getByLabel('Agent', { exact: true }).selectOption('grok');
    await eventually(() => rowsOf(page, 'Sessions').count()).toBe(1);
    await region(page, 'Conversation').focus();
    await press(page, 's');
    await page.getByLabel('Agent', { exact: true }).selectOption('');
    await button(page, '★').click();
    await eventually(() => rowsOf(page, 'Sessions').allInnerTexts()).toEqual([
      expect.stringContaining('Mend the till'),
    ]);
    await button(page, 'Live').click();
    await shows(page.locator('main'), 'No session matches');
    await button(page, 'All').click();
    await page.getByLabel('Search', { exact: true }).fill('42 crates');
    await shows(rowsOf(page, 'Search results').locator('mark'), 'crates');
    await rowsOf(page, 'Search results').first().click();
    await shows(region(page, 'Conversation').locator('.result'), '42 crates');
  });
});

describe('a turn', () => {
  test('shows thinking, edits as diffs, images and the files that changed', async () => {
    const [page, turn] = await openTurn(runs.claude, 'Mend the till');
    await shows(turn.locator('.thinking'), 'A file comes first.');
    await rowsOf(page, 'Turns').filter({ hasText: 'Edit' }).click();
    await shows(turn.locator('.removed'), '-two');
    await shows(turn, 'New since the previous request', 'Write result');
    await turn.getByText('Earlier messages').click();
    await shows(turn.locator('.history'), HOSTILE.prompt, HOSTILE.file, 'The whole file');
    await button(page, 'Files').click();
    await shows(turn, HOSTILE.file, '+three');
    await button(page, 'Messages').click();
    await rowsOf(page, 'Turns').filter({ hasText: 'pixel.png' }).click();
    await eventually(() => turn.locator('img').evaluate((image) => image.naturalWidth)).toBe(1);
  });

  test("shows Codex's patch as a diff, and its context and raw bodies", async () => {
    const [page, turn] = await openTurn(runs.codex, 'Add a note');
    await shows(turn.locator('.added'), '+patched in');
    await button(page, 'Context').click();
    await shows(turn, 'the size is', 'System prompt', 'Built-in tools');
    await button(page, 'Request').click();
    await shows(turn, '"type": "response.create"');
    await button(page, 'Response').click();
    await shows(turn, 'response.output_item.done');
  });

  test('from a transcript, which the hub follows, says why a tab is empty', async () => {
    const page = await world.open(runs.grok);
    await rowsOf(page, 'Sessions').filter({ hasText: 'Never recorded' }).click();
    await shows(region(page, 'Conversation'), 'Only in a transcript.');
    await button(page, 'Model calls').click();
    await rowsOf(page, 'Turns').filter({ hasText: 'Never recorded' }).click();
    await shows(region(page, 'Turn'), 'Only in a transcript.');
    const reasons = {
      Usage: 'A transcript does not record',
      Context: /transcript/,
      Files: 'read from a transcript, which holds no files',
      Request: 'keeps no raw bodies',
      Response: 'keeps no raw bodies',
    };
    for (const [tab, reason] of Object.entries(reasons)) {
      await button(page, tab).click();
      await shows(region(page, 'Turn'), reason);
    }
  });
});

/** Steps through every event, so that each recorded string is drawn. */
async function expectHostileTextToStayText(page) {
  let seen = '';
  await chosenIn(page, 'Events').click();
  await press(page, 'g');
  for (let before = '', row = ''; ; before = row) {
    row = await chosenIn(page, 'Events').getAttribute('data-row');
    if (row === before) break;
    await page.locator('.loading').waitFor({ state: 'detached' });
    seen += await page.locator('main').innerText();
    expect(await page.locator('main :is(script, img[src=x], .text b)').count()).toBe(0);
    await press(page, 'j');
  }
  for (const text of Object.values(HOSTILE)) expect(seen).toContain(text);
  expect(seen).not.toMatch(/could not be (loaded|shown)/);
}

async function expectPlaybackAtTheRecordedPace(page) {
  await rowsOf(page, 'Events').filter({ hasText: 'model.request' }).first().click();
  const clockOf = async () => Number((await chosenIn(page, 'Events').innerText()).match(/0:(\d\d)/)[1]);
  const [from, started] = [await clockOf(), Date.now()];
  await press(page, ' ');
  await button(page, 'Pause').waitFor();
  await shows(chosenIn(page, 'Events'), 'run.end');
  // Its clock shows whole seconds.
  expect(Date.now() - started).toBeGreaterThan(((await clockOf()) - from - 1) * 1000);
  await button(page, 'Play').waitFor();
}

describe('the timeline', () => {
  test('shows hostile HTML in a prompt, a file name and a tool result as text', async () => {
    const page = await world.open(runs.claude);
    await page.locator('nav').getByRole('link', { name: 'Timeline' }).click();
    await expectHostileTextToStayText(page);
  });

  test('filters, plays, and gives the commands of a checkpoint', async () => {
    const page = await world.open(runs.claude);
    await page.locator('nav').getByRole('link', { name: 'Timeline' }).click();
    await expectPlaybackAtTheRecordedPace(page);
    await rowsOf(page, 'Events').locator('.tag').nth(-2).click();
    await shows(
      page.locator('.checkpoint'),
      new RegExp(`herdlens replay ${runs.claude}\\s*Copy`),
      `herdlens fork ${runs.claude} --from ${runs.checkpoint.seq}`,
    );
    await page.getByLabel('Filter events').fill('fs.snapshot');
    await rowsOf(page, 'Events').first().click();
    await shows(page.locator('.checkpoint'), 'No checkpoint at or before this step');
    await page.getByLabel('Filter events').fill('onerror=alert(2)');
    await button(page, 'tool').click();
    await eventually(async () => [...new Set(await rowsOf(page, 'Events').locator('.kind').allInnerTexts())]).toEqual([
      'fs.change',
    ]);
  });

  test('puts a fork beside its parent, from where they part', async () => {
    const page = await world.open(runs.fork);
    await button(page, 'Summary').click();
    await page.getByRole('link', { name: 'side by side' }).click();
    await shows(rowsOf(page, 'Events of the fork').first(), 'claude-haiku-4-5');
    await rowsOf(page, 'Events of the parent').first().click();
    await page.waitForURL(new RegExp(`seq=${runs.checkpoint.seq}&beside=parent`));
  });
});

test('system prompts and tool sets are listed by agent and model, with their changes', async () => {
  const page = await world.open();
  await page.getByRole('link', { name: 'System prompts' }).click();
  await rowsOf(page, 'Versions').filter({ hasText: 'new' }).first().click();
  await shows(region(page, 'Version').locator('.added'), 'Answer like a sailor.');
  await shows(rowsOf(page, 'Versions'), 'codex · gpt-', 'grok · grok-');
  await button(page, 'Tool sets').click();
  await shows(chosenIn(page, 'Versions'), 'grok');
  await rowsOf(page, 'Versions').filter({ hasText: 'claude' }).first().click();
  await shows(chosenIn(page, 'Versions'), 'claude');
  await shows(region(page, 'Version'), '## Bash');
  await page.goto(new URL('#/system-prompts?version=99999', page.url()).href);
  await shows(page.locator('main'), 'That version is not in this list');
});

test('everything is in reach of the keyboard', async () => {
  const page = await world.open();
  await region(page, 'Spend').waitFor();
  await press(page, '2');
  await page.waitForURL(/sessions\?run=run_/);
  await press(page, 'j', 'G', 'k');
  await shows(chosenIn(page, 'Sessions'), 'Mend the till');
  await shows(region(page, 'Conversation'), 'The till is mended.');
  await press(page, 'v');
  await chosenIn(page, 'Turns').waitFor();
  await press(page, 'l', 'P');
  await shows(region(page, 'Turn'), 'A file comes first.');
  await press(page, 'e');
  await shows(region(page, 'Turn'), 'exit 3');
  await press(page, ']');
  await shows(region(page, 'Cache'), 'tokens missed');
  await press(page, 't');
  await chosenIn(page, 'Events').waitFor();
  await press(page, 'e');
  await shows(chosenIn(page, 'Events'), 'tool.result');
  await press(page, '/');
  await page.keyboard.type('run.end');
  await eventually(() => rowsOf(page, 'Events').count()).toBe(1);
  await press(page, 'Escape', '?');
  await shows(page.getByRole('dialog'), 'checkpoint');
  await press(page, 'Escape', '4');
  await rowsOf(page, 'Versions').first().waitFor();
});

test('a link that is followed just after a move is not taken back by it', async () => {
  const page = await world.openCalls(runs.claude);
  await region(page, 'Turn').waitFor();

  await page.evaluate(() => {
    // Runs the move's timer at the worst moment: after the address has changed, and before the page is told.
    const timers = [];
    window.setTimeout = (act) => timers.push(act);
    document.body.dispatchEvent(new KeyboardEvent('keydown', { key: ']', bubbles: true }));
    location.hash = '#/system-prompts';
    for (const act of timers) act();
  });

  expect(await page.evaluate(() => location.hash)).toBe('#/system-prompts');
});

test.each([
  [900, 'light', 'rgb(246, 247, 249)'],
  [2000, 'dark', 'rgb(15, 17, 21)'],
])('nothing spills out of its column at %i pixels, in %s', async (width, colorScheme, ground) => {
  const page = await world.openCalls(runs.claude, { viewport: { width, height: 800 }, colorScheme });
  const groundOf = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await region(page, 'Turn').waitFor();
  const { hash } = new URL(page.url());
  const addresses = [
    hash,
    `${hash}&tab=context`,
    `#/sessions?run=${runs.claude}`,
    `#/sessions?run=${runs.claude}&part=summary`,
    '#/overview',
    '#/recap',
    `#/timeline?run=${runs.claude}`,
    `#/timeline?run=${runs.fork}&beside=fork`,
    '#/prompts',
  ];
  for (const address of addresses) {
    await page.goto(new URL(address, page.url()).href);
    await page.evaluate(() => new Promise(requestAnimationFrame));
    await eventually(() => page.locator('.loading').count()).toBe(0);
    const spilling = await page
      .locator('.bar, main, .page, .pane, .column, .detail, .card')
      .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.className));
    expect(spilling, address).toEqual([]);
  }
  expect(await groundOf()).toBe(ground);
  await press(page, 'T');
  await page.reload();
  await eventually(groundOf).not.toBe(ground);
});

test('a saved run opens from disk, plays, and holds no secret, system prompt or outside reference', async () => {
  const path = join(world.root, 'bug.html');
  writeFileSync(path, await withStore(homeAt(world.lens), (store) => renderViewer(store, getRun(store, runs.claude))));
  const html = readFileSync(path, 'utf8');
  const { system } = world.provider.requests.find(({ kind }) => kind === 'main').body;
  expect(html).not.toContain(system.at(-1).text.trim().slice(0, 40));
  expect(html).not.toContain(SECRET);

  const page = await world.visit(pathToFileURL(path).href, { offline: true });
  await expectHostileTextToStayText(page);
  await press(page, 'g');
  await expectPlaybackAtTheRecordedPace(page);
  await press(page, 'E');
  await shows(region(page, 'Turn').locator('mark'), '<secret:');
  expect(await page.evaluate(() => performance.getEntriesByType('resource').length)).toBe(0);
});
