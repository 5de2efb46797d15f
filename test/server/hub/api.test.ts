import { expect, onTestFinished, test } from 'vitest';
import { createApi } from '#server/hub/api/api.ts';
import { usage } from '#server/ledger/usage.ts';
import { tryLock } from '#server/store/lock.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';

function serve() {
  const store = scratchStore();
  const api = createApi(store, 'build').onError(({ code, message }, { json }) => json({ code, message }));
  const get = async (path) => (await api.request(path)).json();
  async function all(path, limit) {
    const items = [];
    for (let after = ''; after !== null; ) {
      const page = await get(`${path}?limit=${limit}${after && `&after=${after}`}`);
      items.push(...page.items);
      after = page.next;
    }
    return items;
  }
  return { store, api, get, all };
}

test('pages of any size give each run once, newest first, with forks under their parents', async () => {
  const { store, get, all } = serve();
  const at = (startedAt, fields) => seedRun(store, { startedAt, ...fields });
  const forkOf = (parent, startedAt, agent = 'claude') =>
    at(startedAt, { kind: 'fork', agent, parent: { runId: parent.id, seq: 1, model: 'm' } });
  const parent = at(1000);
  const twins = [at(2000), at(2000)]
    .map(({ id }) => id)
    .sort()
    .reverse();
  const fork = forkOf(parent, 3000, 'codex');
  const grandchild = forkOf(fork, 4000);
  const orphan = forkOf({ id: 'run_000000' }, 500);

  for (const limit of [1, 2, 100]) {
    const rows = await all('/runs', limit);
    expect(rows.map(({ id }) => id)).toEqual([...twins, parent.id, fork.id, grandchild.id, orphan.id]);
    expect(rows.map(({ depth }) => depth)).toEqual([0, 0, 0, 1, 2, 0]);
  }
  expect((await get('/runs?agent=codex')).items).toMatchObject([{ id: fork.id, depth: 0 }]);
});

test('runs are filtered to the recent, the live or the starred', async () => {
  const { store, api, get } = serve();
  const [old, recent, live] = [30, 2, 40].map((hours) => seedRun(store, { startedAt: Date.now() - hours * 3_600_000 }));
  onTestFinished(tryLock(store.home, live.id).release);
  old.end();
  recent.end();
  const shown = async (show) => (await get(`/runs?show=${show}`)).items.map(({ id }) => id);
  expect([await shown('recent'), await shown('live')]).toEqual([[recent.id, live.id], [live.id]]);

  await api.request(`/runs/${old.id}/star`, { method: 'PUT' });
  expect((await get('/runs?show=starred')).items).toMatchObject([{ id: old.id, starred: true }]);
  await api.request(`/runs/${old.id}/star`, { method: 'DELETE' });
  expect(await shown('starred')).toEqual([]);
});

test("a project's star covers its runs, and hiding it leaves only its live ones in the list", async () => {
  const { store, api, get } = serve();
  const project = "/srv/it's [a] shop*";
  const [ended, live, other] = [project, project, `${project}2`].map((project, at) =>
    seedRun(store, { project, startedAt: 9000 - at }),
  );
  onTestFinished(tryLock(store.home, live.id).release);
  ended.end();
  other.end();
  const flag = (method, flag) => api.request(`/projects/flags?${new URLSearchParams({ project, flag })}`, { method });
  const shown = async (query) => (await get(`/runs?${query}`)).items.map(({ id }) => id);

  await flag('PUT', 'starred');
  await flag('PUT', 'hidden');
  expect(await shown('show=starred')).toEqual([ended.id, live.id]);
  expect(await shown('hidden=skip')).toEqual([live.id, other.id]);
  expect(await shown('')).toEqual([ended.id, live.id, other.id]);

  await flag('DELETE', 'hidden');
  expect((await get('/projects')).items).toContainEqual(
    expect.objectContaining({ project, starred: true, hidden: false }),
  );
  expect(await (await flag('PUT', 'pinned')).json()).toMatchObject({ code: 'bad-request' });
});

test('a search within one agent finds what newer turns of another would crowd out', async () => {
  const { store, get } = serve();
  const input = [{ role: 'user', blocks: [{ type: 'text', text: 'Send the invoice' }] }];
  for (const agent of ['codex', 'claude', 'claude']) seedRun(store, { agent }).turn({ input });
  expect((await get('/search?text=invoice&agent=codex&limit=1')).hits).toMatchObject([{ agent: 'codex' }]);
});

test("a turn's row and detail hold its calls, with the results that a later turn carried", async () => {
  const { store, get, all } = serve();
  const run = seedRun(store);
  const result = { type: 'tool-result', callId: 'c', isError: true, content: [{ type: 'text', text: 'Exit code 1' }] };
  run.turn({
    input: [{ role: 'user', blocks: [{ type: 'text', text: 'Test it' }] }],
    reply: [{ type: 'tool-call', id: 'c', name: 'Bash', input: { command: 'make' } }],
  });
  run.turn({ lane: { kind: 'probe', id: null, label: null } });
  run.turn({ input: [{ role: 'user', blocks: [result] }] });

  const [first, second, ...rest] = await all(`/runs/${run.id}/turns`, 1);
  expect(rest).toEqual([]);
  expect(first).toMatchObject({ prompt: 'Test it', calls: [{ name: 'Bash', summary: 'make', failed: true }] });
  expect(await get(`/turns/${first.id}`)).toMatchObject({ typed: 'Test it', previous: null, results: [result] });
  expect(await get(`/turns/${second.id}`)).toMatchObject({ previous: { id: first.id }, results: [] });
  expect(await all(`/runs/${run.id}/events`, 2)).toEqual(await all(`/runs/${run.id}/events`, 1000));
});

test('a turn is marked where its cache was lost or its conversation compacted, on a page of any size', async () => {
  const { store, all } = serve();
  const run = seedRun(store);
  run.turn({ usage: { cacheWrite5m: 90_000 } });
  run.turn({ usage: { cacheWrite5m: 5000 }, lane: { kind: 'subagent', id: 'a', label: null } });
  run.turn({ usage: { cacheRead: 90_000 } });
  run.turn({ usage: { cacheWrite5m: 91_000 } });
  run.turn({ usage: { cacheWrite5m: 9000 }, messageCount: 1 });
  run.turn({ usage: { cacheWrite5m: 9000 }, sessionId: 'cleared' });
  run.apply({ op: 'event', at: run.startedAt + 6500, event: { kind: 'compaction' } });
  run.turn({ usage: { cacheWrite5m: 8000 }, sessionId: 'cleared' });
  for (const limit of [1, 100]) {
    const upsets = (await all(`/runs/${run.id}/turns`, limit)).map(({ upset }) => upset);
    expect(upsets).toEqual([null, null, null, 'cache miss', 'compacted', null, 'compacted']);
  }
});

test('spend agrees with `usage`, day by day in the time zone asked for', async () => {
  const { store, get } = serve();
  const run = seedRun(store);
  for (let hours = 1; hours < 60; hours += 7)
    run.turn({ startedAt: Date.now() - hours * 3_600_000, model: `m${hours % 2}` });
  const timezone = 'Asia/Kathmandu';

  const { days, totals } = await get(`/spend?timezone=${timezone}`);
  expect(totals).toEqual(usage(store).totals);
  expect(days).toMatchObject(usage(store, { timezone }).rows);
  for (const { turns, rows } of days) expect(rows.reduce((sum, row) => sum + row.turns, 0)).toBe(turns);
});

test('the cache saved what its reads would have cost as input', async () => {
  const { store, get } = serve();
  seedRun(store).turn({ model: 'claude-haiku-4-5', usage: { cacheRead: 100_000 } });
  // $1 a million tokens of input, and a tenth of that from the cache.
  expect(await get('/cache')).toMatchObject({ hitRate: 1, saved: { costUsd: 0.09, confidence: 'estimated' } });
});

test('what the cache saved on long prompts is priced at their own rates', async () => {
  const { store, get } = serve();
  const run = seedRun(store);
  for (let turn = 0; turn < 10; turn++)
    run.turn({ model: 'gpt-5.4', usage: { cacheRead: turn < 6 ? 20_000 : 400_000 } });
  expect((await get('/cache')).saved.costUsd).toBeCloseTo(0.12 * 2.25 + 1.6 * 4.5, 6);
});

test('a resume command keeps a folder as one word, and takes no odd session id', async () => {
  const { store, get } = serve();
  const run = seedRun(store, { agent: 'codex', cwd: "/srv/it's here" });
  run.turn({ sessionId: 'abc' });
  expect((await get(`/runs/${run.id}`)).resume).toBe(`cd '/srv/it'\\''s here' && herdlens codex resume abc`);
  run.turn({ sessionId: '$(id)' });
  expect((await get(`/runs/${run.id}`)).resume).toBeNull();
});

test("each session of a run resumes in the run's account, and a fork's does not resume", async () => {
  const { store, get } = serve();
  const run = seedRun(store, { agent: 'claude', cwd: '/srv/shop', env: { CLAUDE_CONFIG_DIR: '/srv/my work' } });
  const ids = ['z-before-clear', 'after-clear'];
  for (const sessionId of ids) run.turn({ sessionId });
  const command = (id) => `cd /srv/shop && CLAUDE_CONFIG_DIR='/srv/my work' herdlens claude --resume ${id}`;
  expect(await get(`/runs/${run.id}`)).toMatchObject({
    resume: command('after-clear'),
    sessions: ids.map((id) => ({ id, resume: command(id) })),
  });

  const fork = seedRun(store, { agent: 'claude', kind: 'fork' });
  fork.turn({ sessionId: 'of-fork' });
  expect(await get(`/runs/${fork.id}`)).toMatchObject({ resume: null, sessions: [{ resume: null }] });
});

test.each([
  ['/runs?limit=1001', 'bad-request', /limit/],
  ['/runs?after=yesterday', 'bad-request', /after: must be the "next"/],
  ['/turns/1e9', 'bad-request', /whole number/],
  ['/turns/7', 'no-such-turn', /removed/],
  ['/runs/run_000000/turns', 'no-such-run', /removed/],
])('%s is refused with its cause', async (path, code, message) => {
  expect(await serve().get(path)).toEqual({ code, message: expect.stringMatching(message) });
});
