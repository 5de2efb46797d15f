import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { launch } from 'puppeteer-core';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { homeAt } from '#server/config/home.ts';
import { tryLock } from '#server/store/lock.ts';
import { getRun } from '#server/store/runs.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';
import { button, chosenIn, createWorld, eventually, press, region, rowsOf, shows } from './world.ts';

const MCP_SERVER = `require('readline').createInterface({ input: process.stdin })
  .on('line', (line) => console.log(JSON.stringify({ id: JSON.parse(line).id, error: { message: 'No such shelf' } })));`;
const PROGRAM = `const { spawnSync } = require('child_process');
  const { command, args } = require(require('path').resolve(process.argv[3])).mcpServers.stock;
  const post = (url, body) => fetch(url, { method: 'POST', body: JSON.stringify(body) }).then((answer) => answer.text());
  (async () => {
    await post(process.env.OPENAI_BASE_URL + '/chat/completions', { model: 'gpt-5.5', messages: [{ role: 'user', content: 'Count' }] });
    await post(process.argv[2] + '/broken', { account: 'acct-of-mine' });
    spawnSync(command, args, { input: '{"id":1,"method":"tools/call","params":{"name":"count_crates"}}\\n' });
    spawnSync('sh', ['-c', 'printf "out%s\\\\n" 1 2; echo oops >&2; exit 3']);
  })();`;

// The tests share one store, and each goes on from the runs that those before it made.
const world = await createWorld();
const runs = {};
afterAll(world.close);

const newestRun = async () => (await world.herdlens('list')).runs.toSorted((a, b) => b.startedAt - a.startedAt)[0];
const row = (page, text) => rowsOf(page, 'Events').filter({ hasText: text });

async function openTimeline(run, rest = '', options = {}) {
  const page = await world.open(undefined, options);
  await page.goto(new URL(`#/timeline?run=${run}${rest}`, page.url()).href);
  await page.locator('.row[aria-selected=true]').waitFor();
  return page;
}

async function copied(page, command) {
  await button(page, `Copy the ${command} command`).click();
  return page.evaluate(() => navigator.clipboard.readText());
}

test('an empty timeline shows the first run as it comes', async () => {
  const page = await world.open();
  await page.getByRole('link', { name: 'Timeline' }).click();
  await shows(page.locator('main'), 'Nothing is recorded yet');

  runs.talk = await world.converse({
    'Write the stock': [
      { shell: 'echo 42 > stock.txt', delayMs: 100 },
      { text: 'Written.', delayMs: 100 },
    ],
    'Read the stock': [
      { shell: 'cat stock.txt', delayMs: 100 },
      { text: 'It is 42.', delayMs: 100 },
    ],
  });

  await shows(rowsOf(page, 'Events'), 'Write the stock', 'Read the stock');
}, 120_000);

test('a prompt offers the checkpoint at which it arrived, and every command works as copied', async () => {
  const { checkpoints } = await world.herdlens('checkpoints', runs.talk);
  const arrival = (n) => checkpoints.find(({ prompt, startsPrompt }) => prompt === n && startsPrompt).seq;
  const page = await openTimeline(runs.talk);
  const bar = page.locator('.checkpoint');
  await shows(bar, `Checkpoint ${arrival(1)}`, 'where p1 arrived');
  await world.paste(await copied(page, 'replay'));

  await row(page, 'Read the stock').click();
  await shows(bar, 'where p2 arrived');
  expect(await copied(page, 'fork')).toBe(`herdlens fork ${runs.talk} --from ${arrival(2)}`);
  await bar.getByLabel('Model').fill('claude-haiku-4-5');
  await world.paste(await copied(page, 'fork'), [{ text: 'Still 42.' }]);
  const { parent } = getRun(scratchStore(homeAt(world.lens)), (await newestRun()).id);
  expect(parent).toEqual({ runId: runs.talk, seq: arrival(2), model: 'claude-haiku-4-5' });

  await bar.getByLabel('Model').fill('');
  await row(page, 'run.end').click();
  await shows(bar, 'at the end of the run', "--prompt 'Go on.'");
  await bar.getByLabel('New prompt').fill(`Don't "lose" $HOME`);
  await world.paste(await copied(page, 'fork'), [{ text: 'Kept.' }]);
  runs.prompted = (await newestRun()).id;
}, 180_000);

test("a fork from the end has its new prompt beside its parent's last", async () => {
  const page = await openTimeline(runs.prompted, '&beside=fork');
  await shows(rowsOf(page, 'Events of the fork').first(), `Don't "lose" $HOME`);
  await shows(rowsOf(page, 'Events of the parent').first(), 'Read the stock');
  await shows(page.locator('main'), 'Its last prompt, before the fork');
});

test('keys work on a fresh page and with a layer hidden, and zoom keeps its labels', async () => {
  const { checkpoints } = await world.herdlens('checkpoints', runs.talk);
  const page = await openTimeline(runs.talk, '&hide=model,user');
  await shows(page.locator('.checkpoint'), 'Checkpoint');
  await press(page, 'G');
  await shows(chosenIn(page, 'Events'), 'run.end');
  await press(page, 'g');
  for (const { seq } of checkpoints) {
    await press(page, 'c');
    await shows(page.locator('.checkpoint b'), new RegExp(`^Checkpoint ${seq}$`));
    await shows(chosenIn(page, 'Events'), 'checkpoint');
  }
  await press(page, 'c');
  await shows(page.locator('.toast'), 'No checkpoint after this step');

  for (let clicks = 0; clicks < 4; clicks++) await button(page, 'Zoom in').click();
  await shows(page.locator('.ticks span'), /^(\d:\d\d\.\d+\n){2}/);
  await page.locator('.lanes').hover();
  await page.mouse.wheel(0, 2000);
  await eventually(() => button(page, 'Zoom out').isDisabled()).toBe(true);
});

test("Claude Code's shell events name their commands", async () => {
  const steps = [{ shell: `echo "it's" kiwi; echo fig; exit 3` }, { text: 'Failed.' }];
  await world.paste(`cd ${world.cwd} && herdlens record claude -- -p Shout --allowedTools Bash`, steps);
  const page = await openTimeline((await newestRun()).id, '&q=kiwi&hide=tool');

  await eventually(() => rowsOf(page, 'Events').allInnerTexts()).toEqual([
    expect.stringMatching(/shell\.exec\s+run\s+echo "it's" kiwi; echo fig; exit 3$/),
    expect.stringMatching(/shell\.result\s+exit 3\s+echo "it's" kiwi/),
  ]);
  await row(page, 'shell.result').click();
  await shows(region(page, 'Output'), /^it's kiwi\nfig$/m);
  await page.getByLabel('Filter events').fill('shell.exec');
  await shows(rowsOf(page, 'Events'), "the agent's own set-up");
  expect(await page.getByRole('listbox').innerText()).not.toMatch(/snapshot|eval/i);
}, 120_000);

test('failed calls have their facts, also in a saved file, which says what it leaves out', async () => {
  const broken = createServer((_request, response) => response.writeHead(500).end('The till is down')).listen(
    0,
    '127.0.0.1',
  );
  onTestFinished(() => broken.close());
  await once(broken, 'listening');
  const host = `127.0.0.1:${broken.address().port}`;
  const mcpServers = { stock: { command: process.execPath, args: ['-e', MCP_SERVER] } };
  writeFileSync(join(world.cwd, 'mcp.json'), JSON.stringify({ mcpServers }));
  writeFileSync(join(world.cwd, 'agent.cjs'), PROGRAM);
  const layers = `--mcp-config mcp.json --fetch-hosts http://${host}`;
  await world.paste(`cd ${world.cwd} && herdlens record exec ${layers} -- node agent.cjs http://${host} mcp.json`, [
    { text: 'Ok.' },
  ]);
  runs.program = (await newestRun()).id;
  const { path } = await world.herdlens('export', runs.program, '-o', join(world.root, 'bug.html'));
  const [live, saved] = [await openTimeline(runs.program), await world.visit(pathToFileURL(path).href)];

  for (const [page, ofRequest] of [
    [live, 'acct-of-mine'],
    [saved, "This file leaves out the request's body"],
  ]) {
    await chosenIn(page, 'Events').waitFor();
    await press(page, 'e');
    await shows(chosenIn(page, 'Events'), new RegExp(`POST\\s+${host}/broken · 500`));
    await shows(region(page, 'Event'), 'The till is down', host, ofRequest);
    await press(page, 'e');
    await shows(chosenIn(page, 'Events'), 'tools/call · count_crates · No such shelf');
    await press(page, 'e');
    await shows(region(page, 'Output'), 'out1\nout2');
    await shows(region(page, 'Error output'), 'oops');
  }
  expect(readFileSync(path, 'utf8')).not.toContain('acct-of-mine');
  expect(await saved.locator('.command').count()).toBe(0);
  // A program takes no new prompt, so nothing can go on from its end.
  await row(live, 'run.end').click();
  expect(await live.locator('.checkpoint').innerText()).not.toContain('at the end');
}, 120_000);

test('a window of 900 by 600 has room for the list and for the whole command', async () => {
  const page = await openTimeline(runs.talk, '', { viewport: { width: 900, height: 600 } });
  await row(page, 'Write the stock').click();
  await page
    .getByLabel('New prompt')
    .fill('Count the stock again, and then write down what has changed since yesterday');
  const isCut = (code) => code.scrollWidth > code.clientWidth;
  expect(await page.locator('.checkpoint code').first().evaluate(isCut)).toBe(false);

  await page.goto(new URL(`#/timeline?run=${runs.program}`, page.url()).href);
  await row(page, 'shell.exec').waitFor();
  expect((await page.getByRole('listbox').boundingBox()).height / 28).toBeGreaterThan(8);
});

test('every fork can be reached, one whose parent is gone stands alone, and a saved run is never live', async () => {
  const store = scratchStore(homeAt(world.lens));
  const parent = seedRun(store, { cwd: world.cwd });
  const recording = tryLock(store.home, parent.id);
  parent.turn();
  const forks = ['one', 'two', 'three', 'four'].map((model) => {
    const fork = seedRun(store, { kind: 'fork', cwd: world.cwd, parent: { runId: parent.id, seq: 1, model } });
    fork.turn();
    fork.end();
    return fork.id;
  });
  const { path } = await world.herdlens('export', parent.id, '-o', join(world.root, 'live.html'));
  parent.end();
  recording.release();
  const saved = await world.visit(pathToFileURL(path).href);
  await shows(saved.locator('.bar'), 'saved while it ran');
  expect(await saved.getByRole('img', { name: 'Live' }).count()).toBe(0);

  const page = await openTimeline(parent.id);
  await page.getByLabel('Forks').selectOption(forks[0]);
  await rowsOf(page, 'Events of the fork').first().waitFor();
  await world.herdlens('rm', parent.id, '--yes');
  await shows(page.locator('main'), 'Its parent is not in the store.');
  await rowsOf(page, 'Events').first().waitFor();
});

test('Firefox shows every view and a saved run', async () => {
  const executablePath = String(spawnSync('sh', ['-c', 'command -v firefox-esr || command -v firefox']).stdout).trim();
  const browser = await launch({ browser: 'firefox', executablePath, defaultViewport: { width: 1200, height: 800 } });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (line) => line.type() === 'error' && faults.push(line.text()));
  const textsOf = (selector) => page.$$eval(selector, (found) => found.map(({ textContent }) => textContent));
  const part = (selector) => ({ allInnerTexts: () => textsOf(selector) });
  const CONTENT = {
    Overview: 'claude-haiku-4-5',
    Sessions: 'It is 42.',
    Timeline: `herdlens fork ${runs.talk}`,
    'System prompts': 'claude · ',
    Intercept: /live/i,
    Waste: /\$|Nothing/,
    Recap: 'Read the stock',
  };

  await page.goto((await world.herdlens('open', runs.talk, '--no-browser')).url);
  await eventually(() => textsOf('.bar nav a')).toEqual(Object.keys(CONTENT));
  // From Sessions on, so that the run goes along to the timeline.
  for (const [index, view] of [...Object.keys(CONTENT).entries()].slice(1).concat([[0, 'Overview']])) {
    await press(page, String(index + 1));
    await shows(part('.bar [aria-current]'), view);
    await shows(part('main'), CONTENT[view]);
    await eventually(() => textsOf('.loading')).toEqual([]);
    const spilling = await page.$$eval('.bar, main, .page, .pane, .column, .detail, .card', (boxes) =>
      boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.className),
    );
    expect([...spilling, ...(await textsOf('[role=alert]'))], view).toEqual([]);
  }

  await page.goto(pathToFileURL(join(world.root, 'bug.html')).href);
  await shows(part('.list'), 'net.call');
  await press(page, 'e');
  await shows(part('.pane'), 'The till is down');
  expect(faults).toEqual([]);
}, 120_000);
