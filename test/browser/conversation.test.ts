// A session read as a conversation, recorded from the real agents, and the commands that its page offers.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { button, chosenIn, createWorld, eventually, press, region, rowsOf, shows } from './world.ts';

const REPLY = `## The cart

It **rounds** \`total\` now. See [the issue](https://example.com/1), and [this](javascript:alert(1)).

| Case | Total |
| --- | --: |
| empty | 0.00 |

\`\`\`js
const total = round(sum);
\`\`\`

![pixel](https://example.com/pixel.png) <img src=x onerror=alert(2)>`;
const CHECK = `for (let n = 1; n <= 300; n++) console.log('\\x1b[32mok\\x1b[0m', n, n === 151 ? 'zeppelin' : 'case');
console.log('\\x1b[31mFAIL\\x1b[0m cart total');
process.exitCode = 1;`;

const world = await createWorld();
const runs = {};
const cart = join(world.cwd, 'cart.js');
afterAll(world.close);

beforeAll(async () => {
  writeFileSync(cart, 'const sum = 1;\nconst total = sum;\n');
  writeFileSync(join(world.cwd, 'check.js'), CHECK);
  writeFileSync(join(world.cwd, 'package.json'), '{"scripts": {"test": "node check.js"}}');
  runs.codex = await world.record('codex', 'Show the cart', [{ shell: 'cat cart.js' }, { text: 'Two lines.' }]);
  runs.claude = await world.converse({
    'Round the total': [
      { thinking: 'The file comes first.', tool: { name: 'Read', input: { file_path: cart } } },
      { tool: { name: 'Write', input: { file_path: cart, content: 'const sum = 1;\nconst total = round(sum);\n' } } },
      { text: 'Now the tests.', shell: 'npm test -s || true' },
      { shell: 'echo no such till >&2; exit 3' },
      { text: REPLY },
    ],
    'Write the invoice': [{ shell: 'echo due > invoice.txt' }, { text: 'It is written.' }],
  });
}, 300_000);

const promptOf = (page, name) => page.getByRole('article', { name });

async function copied(page, part, name) {
  await button(part, `Copy the ${name} command`).click();
  return page.evaluate(() => navigator.clipboard.readText());
}

test('a run opens on its prompts, with Markdown that runs and loads nothing, folded calls, and each diff', async () => {
  const page = await world.open(runs.claude);
  const first = promptOf(page, 'p1');
  await shows(promptOf(page, 'p2'), 'Write the invoice', 'It is written.', '1 file +1 −0');
  await shows(first, 'Round the total', 'Now the tests.', '1 file +1 −1', '✗ npm test', /\$0\.\d+/);
  const reply = first.locator('.markdown').last();
  expect(await reply.locator('h5, strong, code, td, pre').allInnerTexts()).toEqual([
    ...['The cart', 'rounds', 'total', 'empty', '0.00', 'const total = round(sum);'],
  ]);
  expect(await reply.locator('a, img').evaluateAll((all) => all.map(({ href }) => href))).toEqual([
    'https://example.com/1',
  ]);
  await shows(reply, '<img src=x onerror=alert(2)>');
  expect(await first.locator('.call').count()).toBe(4);
  expect(await first.locator('.tool').count()).toBe(0);

  await first.getByText('1 file +1 −1').click();
  await shows(first.locator('.outcome .removed'), '-const total = sum;');
  const write = first.locator('.call', { hasText: 'Write' });
  await write.click();
  await shows(write.locator('.patch'), ' const sum = 1;\n-const total = sum;\n+const total = round(sum);');

  const tests = first.locator('.call', { hasText: 'npm test' });
  await tests.click();
  await shows(tests, 'ok 1 case', 'ok 300 case\nFAIL cart total');
  expect(await tests.innerText()).not.toMatch(/zeppelin|\[3\dm/);
  const colourOf = (words) =>
    tests
      .getByText(words, { exact: true })
      .first()
      .evaluate((span) => getComputedStyle(span).color);
  expect(new Set([await colourOf('FAIL'), await colourOf('ok'), await colourOf('Bash')]).size).toBe(3);

  await tests.getByRole('link', { name: 'Open the model call' }).click();
  await shows(chosenIn(page, 'Turns'), 'npm test');
  await page.goBack();
  await shows(tests, 'FAIL cart total');
  await button(page, 'Summary').click();
  const { totals } = await world.herdlens('show', runs.claude);
  await shows(region(page, 'Tokens'), new RegExp(`Output\\s+${totals.output.toLocaleString('en')}`));
});

test("Codex's `cat` reads as the command and its lines", async () => {
  const page = await world.open(runs.codex);
  await page.locator('.call', { hasText: 'cat cart.js' }).click();
  await shows(page.locator('.call .result'), 'const sum = 1;\nconst total = sum;');
  expect(await region(page, 'Conversation').innerText()).not.toMatch(/await|exit_code|\\n/);
});

test('Enter opens the first hit at its match, which is marked and outlasts a reload', async () => {
  const page = await world.open(runs.codex);
  await promptOf(page, 'p1').waitFor();
  await press(page, '/');
  await page.keyboard.type('zeppelin, invoice');
  await press(page, 'Enter');
  const match = page.locator('.hit mark.found', { hasText: 'zeppelin' });
  const isInView = () =>
    match.evaluate((mark) => {
      const { x, y } = mark.getBoundingClientRect();
      return document.elementFromPoint(x + 2, y + 2) === mark;
    });
  await eventually(isInView).toBe(true);
  await shows(page.locator('.session h2'), 'Round the total');
  await press(page, 'r');
  await eventually(() => page.evaluate(() => navigator.clipboard.readText())).toContain('herdlens claude');

  await page.reload();
  await shows(chosenIn(page, 'Search results'), 'zeppelin', 'invoice');
  await eventually(isInView).toBe(true);
  await button(page, 'Live').click();
  await shows(page.locator('.runs'), 'Nothing was found in live sessions');
  await button(page, 'Search all sessions').click();
  await rowsOf(page, 'Search results').waitFor();

  await page.getByLabel('Search', { exact: true }).fill('200 case');
  await press(page, 'Enter');
  await eventually(() => page.locator('.hit .result mark').allInnerTexts()).toEqual(['200 case']);
});

test('`e` finds a failure that lies above, and says when there is none', async () => {
  const page = await world.open(runs.claude);
  await button(page, 'Model calls').click();
  await shows(region(page, 'Turn'), 'It is written.');
  await press(page, 'e');
  await shows(chosenIn(page, 'Turns'), 'failed');
  await press(page, 'm');
  await shows(page.locator('.toast'), 'There is no call to MCP');
  await button(page, 'Conversation').click();
  await press(page, 'E');
  await shows(page.locator('.call.hit .result'), 'no such till');
});

test('the recap has the unread prompts, and what is marked read there is read for the command too', async () => {
  const page = await world.open();
  await page.getByRole('link', { name: 'Recap' }).click();
  await shows(region(page, 'Recap'), 'Show the cart', 'Two lines.', 'Write the invoice', '✗ npm test', 'invoice.txt');
  await button(region(page, 'Show the cart'), 'Mark read').click();
  await region(page, 'Show the cart').waitFor({ state: 'detached' });
  expect((await world.herdlens('recap')).runs).toMatchObject([{ runId: runs.claude }]);
  await press(page, 'X');
  await shows(region(page, 'Recap'), 'Nothing new');
  await button(page, '24 h').click();
  await page.getByRole('link', { name: 'Round the total' }).click();
  await shows(region(page, 'Conversation'), 'Now the tests.');
});

test('the undo, fork, take and handoff commands work as copied, from any folder', async () => {
  const page = await world.open(runs.claude);
  const second = promptOf(page, 'p2');
  const invoice = join(world.cwd, 'invoice.txt');
  await second.getByText('Undo or fork').click();

  await world.paste(await copied(page, second, 'undo'));
  expect(existsSync(invoice)).toBe(false);
  await shows(second, 'undone', 'No undo. It has been undone.');
  await page.goto(new URL('#/recap?since=24h', page.url()).href);
  await shows(region(page, 'Recap').getByRole('article', { name: 'p2' }).locator('.tag'), 'undone');
  await page.goBack();

  await world.paste(await copied(page, second, 'fork'), [{ shell: 'echo paid > invoice.txt' }, { text: 'Paid.' }]);
  await page.getByLabel('Hand off to').selectOption('claude');
  const handoff = await copied(page, page, 'hand off');
  await rowsOf(page, 'Sessions').filter({ hasText: 'fork' }).click();
  await shows(region(page, 'Conversation'), 'Paid.');
  await world.paste(await copied(page, page, 'take'));
  expect(readFileSync(invoice, 'utf8')).toBe('paid\n');

  await world.paste(`${handoff} | cat`, [{ text: 'Taken over.' }]);
  expect(JSON.stringify(world.provider.requests.findLast(({ kind }) => kind === 'main').body)).toContain(
    'Round the total',
  );
});
