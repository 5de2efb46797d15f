import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createApi } from '#server/hub/api/api.ts';
import { calendarOf, rangeOf } from '#server/ledger/calendar.ts';
import { DAY_MS } from '#server/model/time.ts';
import { deleteRun } from '#server/store/cleanup/delete-run.ts';
import { setBranch } from '#server/store/projects.ts';
import { startProvider } from '#test/support/provider.ts';
import { ask, post, recorderTo } from '#test/support/recorder.ts';
import { scratchHome, scratchStore } from '#test/support/scratch.ts';
import { runStart, seedRun } from '#test/support/seed.ts';

function serve(home?) {
  const store = scratchStore(home);
  const api = createApi(store, 'build');
  return { store, get: async (path) => (await api.request(path)).json() };
}

const daysAgo = (days) => Date.now() - days * DAY_MS;

test('every month has its total, whatever the period', async () => {
  const { store, get } = serve();
  const times = Array.from({ length: 9 }, (_, index) => daysAgo(400 - index * 40));
  for (const startedAt of times) seedRun(store, { startedAt }).turn({ startedAt });
  const { rows, months } = await get('/spend?days=7&timezone=UTC');
  expect(rows).toEqual([]);
  expect(months).toMatchObject(times.map((at) => ({ key: new Date(at).toISOString().slice(0, 7), turns: 1 })));
});

test('spend splits by branch, for the period and for each day', async () => {
  const { store, get } = serve();
  for (const branch of ['main', 'fix', 'fix']) {
    const run = seedRun(store, { startedAt: daysAgo(2) });
    run.turn({ startedAt: run.startedAt });
    setBranch(store, run.id, branch);
  }
  const { rows, days } = await get('/spend?by=branch');
  expect(rows).toMatchObject([
    { key: 'fix', costUsd: 0.02 },
    { key: 'main', costUsd: 0.01 },
  ]);
  expect(days.at(-1).rows).toEqual(rows);
});

test('a past day is read again when a run in it goes on, changes branch or is removed', async () => {
  const { store, get } = serve();
  async function figures() {
    const [{ rows }, { misses }] = [await get('/spend?by=branch'), await get('/cache')];
    return [Object.fromEntries(rows.map(({ key, turns }) => [key, turns])), misses.length];
  }
  const run = seedRun(store, { startedAt: daysAgo(3) });
  run.turn({ usage: { cacheWrite5m: 90_000 } });
  expect(await figures()).toEqual([{ '': 1 }, 0]);
  run.turn({ usage: { cacheWrite5m: 90_000 } });
  expect(await figures()).toEqual([{ '': 2 }, 1]);
  run.apply({ op: 'run-fields', fields: { branch: 'fix' } });
  expect(await figures()).toEqual([{ fix: 2 }, 1]);
  run.end();
  await deleteRun(store, run.id);
  expect(await figures()).toEqual([{}, 0]);
});

test("what the cache saved on a past day follows the user's own prices", async () => {
  const { store, get } = serve();
  seedRun(store, { startedAt: daysAgo(3) }).turn({ model: 'homemade', usage: { cacheRead: 1_000_000 } });
  expect((await get('/cache')).saved.confidence).toBe('unknown');
  mkdirSync(store.home.configDir, { recursive: true });
  writeFileSync(
    join(store.home.configDir, 'config.toml'),
    '[prices.homemade]\ninput = 3\noutput = 9\ncache_read = 1\n',
  );
  expect((await get('/cache')).saved.costUsd).toBeCloseTo(2);
});

test.each(['Asia/Kolkata', 'Pacific/Kiritimati'])("today is the page's own, in %s", async (timezone) => {
  const { store, get } = serve();
  const midnight = rangeOf({ since: 'today' }, calendarOf(timezone), Date.now()).since;
  const run = seedRun(store, { startedAt: midnight - 2 });
  run.turn({ startedAt: midnight - 1 });
  run.turn({ startedAt: midnight, usage: { cacheRead: 5000 } });
  expect((await get(`/fleet?timezone=${timezone}`)).today.costUsd).toBe(0.01);
  expect((await get(`/spend?timezone=${timezone}`)).days.at(-1).costUsd).toBe(0.01);
  expect((await get(`/cache?days=1&timezone=${timezone}`)).hitRate).toBe(1);
});

test("the costliest cache misses are the period's, however many runs came since", async () => {
  const { store, get } = serve();
  function missing(tokens, days) {
    const run = seedRun(store, { startedAt: daysAgo(days) });
    for (const usage of [{ cacheWrite5m: tokens }, { cacheRead: tokens }, { cacheWrite5m: tokens }])
      run.turn({ usage });
  }
  missing(195_000, 40);
  missing(20_000, 3);
  missing(190_000, 1);
  store.transaction(() => {
    for (let count = 0; count < 50; count++) seedRun(store, { startedAt: daysAgo(0.5) }).turn();
  });
  const sizes = ({ misses, moreMisses }) => [misses.map(({ tokens }) => tokens), moreMisses];
  expect(sizes(await get('/cache?days=7'))).toEqual([[190_000, 20_000], 0]);
  expect(sizes(await get('/cache?days=90&limit=1'))).toEqual([[195_000], 2]);
  expect((await get('/cache?days=7')).runs).toBe(52);
});

test('each version of a system prompt follows the one that it replaced in its project', async () => {
  const home = scratchHome();
  const upstream = await startProvider({ script: 'hello' });
  onTestFinished(upstream.close);
  async function record(project, ...requests) {
    const run = runStart({ project, cwd: project });
    const recorder = await recorderTo(upstream.url, { home, run });
    const session = `session-of-${run.id}`;
    const tools = [{ name: 'draft', description: `In ${project}/${session}`, input_schema: { type: 'object' } }];
    const headers = { 'x-claude-code-session-id': session, 'anthropic-version': '2023-06-01' };
    for (const { rule, kind = 'main', ...fields } of requests) {
      const system = [`x-anthropic-billing-header: ${run.id}`, rule].map((text) => ({ type: 'text', text }));
      await post(recorder.messages, ask('Go', { max_tokens: 99, system, tools, ...fields }), {
        ...headers,
        'x-claude-code-request-class': kind,
      });
    }
    await recorder.close();
  }
  await record('/srv/shop', { rule: 'tabs' }, { rule: 'spaces' }, { rule: 'tabs' });
  const sideCalls = ['name it', 'rhyme', 'name it'].map((rule) => ({ rule, kind: 'auxiliary', tools: [] }));
  await record('/srv/blog', { rule: 'rhyme' }, ...sideCalls, { rule: 'rhyme', tools: [] });
  await record('/srv/shop', { rule: 'tabs' }, { rule: 'commas', model: 'claude-opus-4-5' });

  const { get } = serve(home);
  async function history(of) {
    const textOf = async (version) => version && (await get(`/prompts/${version.firstTurnId}?of=${of}`)).text;
    const { items } = await get(`/prompts?of=${of}`);
    return Promise.all(
      items.map(async (each) => [each.project, await textOf(each.previous), await textOf(each), each.runs]),
    );
  }
  expect(await history('system')).toEqual([
    ['/srv/shop', 'tabs', 'commas', 1],
    ['/srv/blog', null, 'rhyme', 1],
    ['/srv/shop', 'spaces', 'tabs', 2],
    ['/srv/shop', 'tabs', 'spaces', 1],
    ['/srv/shop', null, 'tabs', 1],
    ['/srv/blog', null, 'name it', 1],
  ]);
  const draft = expect.stringContaining('In {{CWD}}/{{SESSION}}');
  expect(await history('tools')).toEqual([
    ['/srv/shop', null, draft, 1],
    ['/srv/blog', draft, '', 1],
    ['/srv/blog', null, draft, 1],
    ['/srv/shop', null, draft, 2],
  ]);
});
