// The Overview and the system prompts, over a provider that caches by prefix, and the page's hold on its hub.

import { createServer } from 'node:http';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { homeAt } from '#server/config/home.ts';
import { askHub } from '#server/hub/client.ts';
import { formatPercent } from '#server/model/format.ts';
import { tryLock } from '#server/store/lock.ts';
import { setBranch } from '#server/store/projects.ts';
import { listen } from '#test/support/recorder.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';
import { button, createWorld, eventually, press, region, rowsOf, shows } from './world.ts';

const DAY_MS = 86_400_000;
const world = await createWorld({ cache: 'prefix' });
afterAll(world.close);
const stat = (page, label) => page.locator('.stat').filter({ hasText: label });

/** Prompt tokens as the provider counted them, in the words of either API. */
function billed({ response: { usage } }) {
  const read = usage.cache_read_input_tokens ?? usage.input_tokens_details.cached_tokens;
  const apart = (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);
  return { read, written: usage.cache_creation_input_tokens ?? 0, all: usage.input_tokens + apart };
}

test("open views follow the first runs, and the cache's figures are the provider's", async () => {
  const [overview, prompts] = await Promise.all([world.open(), world.open()]);
  await prompts.goto(new URL('#/prompts', prompts.url()).href);
  await shows(prompts.locator('main'), 'None in the last 30 days');
  await shows(stat(overview, 'Last 30 days'), '$0.00');
  await shows(region(overview, 'Costliest cache misses'), 'No run in this time');

  const steps = [{ shell: 'seq 3000' }, { text: 'Counted.' }];
  for (const agent of ['codex', 'grok']) await world.record(agent, 'Count', steps);
  const rule = (word) => ['--append-system-prompt', `When you indent code, always use ${word} and nothing else.`];
  await world.record('claude', 'Count', steps, { args: rule('tabs') });
  await shows(region(overview, 'Costliest cache misses'), 'No miss in 3 runs');
  const left = billed(world.provider.requests.findLast(({ kind }) => kind === 'main'));
  await world.record('claude', 'Again', [{ text: 'No.' }], {
    args: ['--continue', '--system-prompt-snapshot', 'off', ...rule('spaces')],
  });
  const missed =
    left.read + left.written - billed(world.provider.requests.findLast(({ kind }) => kind === 'main')).read;

  await shows(region(overview, 'Costliest cache misses'), 'the system prompt changed');
  // Grok can exit before its last side call is answered.
  const store = scratchStore(homeAt(world.lens));
  const answered = store.column('SELECT response_id FROM turns WHERE input IS NOT NULL');
  const calls = world.provider.requests
    .filter(({ kind, response }) => kind === 'main' || answered.includes(response?.id))
    .map(billed);
  const sum = (field) => calls.reduce((total, call) => total + call[field], 0);
  const cache = await (await overview.request.get(new URL('/api/v1/cache', overview.url()).href)).json();
  expect(cache).toMatchObject({ hitRate: sum('read') / sum('all'), misses: [{ cause: 'system', tokens: missed }] });
  await shows(stat(overview, 'Saved by the cache'), `${formatPercent(cache.hitRate)} hit`);

  await shows(rowsOf(prompts, 'Versions').first(), 'claude', 'shop', 'v2', 'new');
  await rowsOf(prompts, 'Versions').first().click();
  await shows(region(prompts, 'Version').locator('.added'), 'always use spaces');
  expect(await region(prompts, 'Version').locator('.added, .removed').count()).toBe(2);
  expect(await region(prompts, 'Version').locator('.changed').allInnerTexts()).toEqual(['tabs', 'spaces']);
  await press(overview, '6');
  await shows(overview.locator('main'), 'Wasted');
});

test('the Overview tells projects apart, splits by branch, and shows the rest of what it cuts', async () => {
  const store = scratchStore(homeAt(world.lens));
  for (let number = 1; number <= 9; number++) {
    const project = `/srv/client-${number}/api`;
    const run = seedRun(store, { project, cwd: project, startedAt: Date.now() - number * 40 * DAY_MS });
    run.turn();
    run.turn({ startedAt: Date.now() - number * DAY_MS, model: 'homemade', cost: { confidence: 'unknown' } });
    setBranch(store, run.id, 'fix-cart');
    run.end();
  }
  const page = await world.open();
  const spend = region(page, 'Spend');
  await shows(spend, 'No price is known for homemade', 'herdlens prices reprice');
  expect(await spend.locator('.months .stat').count()).toBeGreaterThanOrEqual(10);
  await button(page, 'Branch').click();
  await shows(spend, 'fix-cart', 'no branch');
  await button(page, 'Project').click();
  await shows(spend, 'client-1/api');
  await spend.getByRole('button', { name: 'Show 2 more' }).click();
  await eventually(() => spend.getByRole('row').count()).toBe(10);

  await press(page, '2');
  await shows(rowsOf(page, 'Sessions'), /claude · [\d.]+[hd] · client-1\/api/);

  await press(page, '?');
  await button(page, 'Close').click();
  await press(page, '?');
  await page.getByRole('dialog').waitFor();
  await page.mouse.click(5, 300);
  await page.getByRole('dialog').waitFor({ state: 'hidden' });
});

test('a link works from another site, and no agent looks busy while the hub hangs', async () => {
  const store = scratchStore(homeAt(world.lens));
  const run = seedRun(store, { startedAt: Date.now() - 10_000 });
  onTestFinished(tryLock(store.home, run.id).release);
  for (let count = 0; count < 6; count++) {
    const content = [{ type: 'text', text: 'Exit code 1' }];
    const result = { type: 'tool-result', callId: `c${count - 1}`, content, isError: true };
    run.turn({
      input: [{ role: 'user', blocks: [count === 0 ? { type: 'text', text: 'Mend the cart' } : result] }],
      reply: [{ type: 'tool-call', id: `c${count}`, name: 'Bash', input: { command: 'npm test -- src/cart' } }],
      stopReason: 'tool_use',
    });
  }
  const { url } = await world.herdlens('open', '--no-browser');
  const link = `<a href="${url}">link</a>`;
  const site = await listen(
    createServer((_request, response) => response.setHeader('content-type', 'text/html').end(link)),
  );
  const page = await world.visit(new URL(url).origin);
  await shows(page.locator('body'), 'not signed in');
  const terminal = await page.context().newPage();
  await terminal.goto(`http://${site.replace('127.0.0.1', 'localhost')}`);
  await terminal.getByRole('link').click();
  await shows(region(terminal, 'Agents'), 'looping', 'claude · shop', '5 times');

  const { pid } = await askHub(store.home, 'status');
  process.kill(pid, 'SIGSTOP');
  try {
    await shows(terminal.locator('.bar'), 'The hub is away');
    expect(await region(terminal, 'Agents').innerText()).not.toContain('looping');
    await eventually(() => terminal.title()).toMatch(/^\(hub away\)/);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await shows(region(terminal, 'Agents'), 'looping');
});
