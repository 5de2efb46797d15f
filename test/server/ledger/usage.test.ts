import { join } from 'node:path';
import { execaSync } from 'execa';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isPeriod } from '#server/ledger/query.ts';
import { usage, usageReport } from '#server/ledger/usage.ts';
import { GROUPINGS } from '#server/model/ledger.ts';
import { promptsOf } from '#server/prompts/prompts.ts';
import { getRun } from '#server/store/runs.ts';
import { promptedRun } from '#test/support/prompts.ts';
import { scratchDir, scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';
import { commitAll, writeFiles } from '#test/support/snapshots.ts';
import { claudeSession, codexThread, transcriptHome } from '#test/support/transcripts.ts';

function storeWith(...times) {
  const store = scratchStore();
  const run = seedRun(store, { startedAt: 1 });
  store.transaction(() => {
    for (const time of times) run.turn({ startedAt: new Date(time).getTime() });
  });
  return store;
}

const turnsBy = (store, options) =>
  Object.fromEntries(usage(store, { timezone: 'UTC', ...options }).rows.map(({ key, turns }) => [key, turns]));

test('weeks start on Monday, and months on the first', () => {
  const store = storeWith('2026-02-28T23:59Z', '2026-03-01T23:59Z', '2026-03-02T00:00Z', '2027-01-01T00:00Z');
  expect(turnsBy(store, { by: 'week' })).toEqual({ '2026-02-23': 2, '2026-03-02': 1, '2026-12-28': 1 });
  expect(turnsBy(store, { by: 'month' })).toEqual({ '2026-02': 1, '2026-03': 2, '2027-01': 1 });
});

test.each([
  [{ since: '2026-03-02' }, 3],
  [{ until: '2026-03-02' }, 3],
  [{ since: '20260302', until: '2026/03/02' }, 2],
  [{ since: '2026-03', until: '2026-03' }, 3],
  [{ since: '2026-03-02T09:07' }, 2],
  [{ since: '2026-03-02 09:01', until: '2026-03-02T09:06' }, 1],
  [{ until: '2026-03-02T18:07+09:00' }, 2],
  [{ since: '2026-03-02', timezone: 'Pacific/Honolulu' }, 1],
  [{ since: 'today' }, 1],
  [{ since: 'Yesterday', until: 'yesterday' }, 2],
  [{ since: '2d' }, 3],
  [{ since: '27h' }, 2],
])('%j holds %i turns, however they are grouped', async (options, turns) => {
  const store = storeWith('2026-02-28T12:00Z', '2026-03-02T09:05Z', '2026-03-02T09:10Z', '2026-03-03T08:00:00Z');
  const now = Date.parse('2026-03-03T12:07Z');
  for (const by of GROUPINGS)
    expect((await usageReport(store, { timezone: 'UTC', now, by, ...options })).totals.turns, by).toBe(turns);
});

test.each([
  [{ since: '2026-02-31' }, /is not a date/],
  [{ since: '03/04/2026' }, /is not a date/],
  [{ until: 'constructor' }, /is not a date/],
  [{ since: '2026-04', until: '2026-03' }, /before it starts/],
  [{ timezone: 'Mars/Olympus' }, /is not a time zone/],
  [{ by: 'brnach' }, /Choose day, .* or account/],
  [{ by: 'day,' }, /Choose day/],
  [{ by: 'agent,agent' }, /two different ones/],
  [{ by: 'agent,model,day' }, /two different ones/],
  [{ by: 'month,day' }, /Only one of the two/],
])('%j is refused', (options, message) => {
  expect(() => usage(scratchStore(), options)).toThrow(message);
});

test('every turn lands on the day that its zone shows, across changes of the clocks', () => {
  const changes = [
    '2026-03-08T07:00Z',
    '2026-04-05T03:00Z',
    '2026-09-06T04:00Z',
    '2026-10-03T15:30Z',
    '2026-11-01T05:00Z',
  ];
  const near = fc.tuple(fc.constantFrom(...changes), fc.integer({ min: -1800, max: 1800 }));
  const times = fc
    .sample(near, { seed: 1, numRuns: 400 })
    .map(([change, minutes]) => Date.parse(change) + minutes * 60_000);
  const store = storeWith(...times);
  for (const timezone of [
    'America/New_York',
    'America/Santiago',
    'America/Havana',
    'Asia/Kathmandu',
    'Australia/Lord_Howe',
    'Pacific/Kiritimati',
  ]) {
    const { format } = new Intl.DateTimeFormat('sv', { timeZone: timezone });
    const days = {};
    for (const time of times) days[format(time)] = (days[format(time)] ?? 0) + 1;
    expect(turnsBy(store, { timezone }), timezone).toEqual(days);
  }
});

test("a resumed session is one row, and replays, probes and other people's traces are no spend", async () => {
  const store = scratchStore();
  seedRun(store, { startedAt: 1000 }).turn({ sessionId: 's' });
  const resumed = seedRun(store, { startedAt: 9000 });
  resumed.turn({ sessionId: 's' });
  resumed.turn({ replayed: true });
  resumed.turn({ lane: { kind: 'probe', id: null, label: null } });
  seedRun(store, { kind: 'trace', startedAt: 1000 }).turn();

  for (const since of [undefined, '1970-01-01T00:00:01Z']) {
    for (const by of GROUPINGS)
      expect((await usageReport(store, { by, since })).totals).toMatchObject({ turns: 2, costUsd: 0.02 });
    expect(usage(store, { by: 'session', since }).rows).toMatchObject([{ key: 's', session: { runId: resumed.id } }]);
  }
});

const costsBy = async (store, options) =>
  Object.fromEntries((await usageReport(store, options)).rows.map(({ key, costUsd }) => [key, costUsd]));
const costing = (usd) => ({ cost: { confidence: 'exact', usd } });

test('a run that changes branch gives each branch its own turns, in any period', async () => {
  const store = scratchStore();
  const run = seedRun(store, { branch: 'main', startedAt: 1000 });
  run.turn({ startedAt: 2000, ...costing(1) });
  for (const [at, branch, usd] of [
    [3000, 'fix', 2],
    [4000, null, 4],
    [5000, 'main', 8],
  ]) {
    const branchChanges = [
      { at: 0, branch: 'main' },
      { at, branch },
    ];
    run.apply({ op: 'run-fields', fields: { branch, branchChanges } });
    run.turn({ startedAt: at, sessionId: branch, ...costing(usd) });
  }
  const resumed = seedRun(store, { branch: 'fix', startedAt: 1000 });
  resumed.turn({ sessionId: 'fix', startedAt: 3500, ...costing(16) });
  const branchChanges = [
    { at: 0, branch: 'fix' },
    { at: 9000, branch: 'no-turn-yet' },
  ];
  resumed.apply({ op: 'run-fields', fields: { branch: 'no-turn-yet', branchChanges } });

  for (const since of [undefined, '1970-01-01T00:00:01Z']) {
    expect(await costsBy(store, { by: 'branch', since })).toEqual({ fix: 18, main: 9, '': 4 });
    expect(await costsBy(store, { by: 'agent', branch: 'main', since })).toEqual({ claude: 9 });
  }
});

test("a transcript's turns go to the branch of their own lines, also when it is read in parts", async () => {
  const home = transcriptHome();
  const s = claudeSession();
  const on = (gitBranch, input) => [s.user('Go on', { gitBranch }), s.answer('Done', { gitBranch, input, output: 0 })];
  home.write(s.path, [...on('main', 1e6), ...on('fix', 2e6)]);
  await home.import();
  home.append(s.path, [...on('fix', 4e6), ...on('HEAD', 8e6)]);
  await home.import();

  expect(await costsBy(home.store, { by: 'branch' })).toEqual({ main: 1, fix: 6, '': 8 });
});

test("where a transcript names only its first branch, git's log of HEAD gives the later ones", async () => {
  const [home, cwd] = [transcriptHome(), commitAll(writeFiles(scratchDir(), { a: '' }))];
  const thread = codexThread();
  const lines = thread.opening({ cwd, git: { branch: 'work' } });
  for (const [input, next] of [
    [1, ['-b', 'fix']],
    [2, ['HEAD~0']],
    [4, ['work']],
    [8, ['-b', 'afterwards']],
  ]) {
    lines.push(thread.message('assistant', 'Done'), thread.usage(input, 1).event);
    const env = { GIT_COMMITTER_DATE: `${Date.parse(lines.at(-1).timestamp) / 1000 + 1} +0000` };
    execaSync('git', ['checkout', '-q', ...next], { cwd, env });
  }
  home.write(thread.path, lines);
  const unrelated = codexThread();
  const opening = unrelated.opening({ cwd, git: { branch: 'other' } });
  const calls = [16, 32].map((input) => unrelated.usage(input, 1).event);
  home.write(unrelated.path, [opening, calls]);
  await home.import();

  const inputs = usage(home.store, { by: 'branch' }).rows.map(({ key, input }) => [key, input]);
  expect(Object.fromEntries(inputs)).toEqual({ work: 9, fix: 2, '': 4, other: 48 });
});

const NO_BRANCH_NAMED = {
  pi: (cwd, timestamp) => ({
    path: '.pi/agent/sessions/shop/2026_a.jsonl',
    header: { type: 'session', version: 3, id: 'a', cwd, timestamp },
    answer: (input, timestamp) => ({
      type: 'message',
      timestamp,
      message: { role: 'assistant', content: [], timestamp, usage: { input, output: 1, cacheRead: 0, cacheWrite: 0 } },
    }),
  }),
  gemini: () => ({
    path: '.gemini/tmp/shop/chats/session-2026-a.jsonl',
    header: { sessionId: 'a' },
    answer: (input, timestamp) => ({
      id: timestamp,
      type: 'gemini',
      timestamp,
      tokens: { input, output: 1, cached: 0, thoughts: 0, tool: 0, total: input + 1 },
    }),
  }),
};

test.each(Object.keys(NO_BRANCH_NAMED))("%s names no branch, so git's log of HEAD gives them all", async (agent) => {
  const [home, cwd] = [transcriptHome(), commitAll(writeFiles(scratchDir(), { a: '' }))];
  const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString();
  const start = (branch, minutes) =>
    execaSync('git', ['checkout', '-qb', branch], { cwd, env: { GIT_COMMITTER_DATE: minutesAgo(minutes) } });
  const { path, header, answer } = NO_BRANCH_NAMED[agent](cwd, minutesAgo(8));
  home.write('.gemini/tmp/shop/.project_root', cwd);

  start('cart', 9);
  home.write(path, [header, answer(1, minutesAgo(7)), answer(2, minutesAgo(6)), answer(4, minutesAgo(5))]);
  await home.import();
  start('fix', 4);
  home.append(path, [answer(8, minutesAgo(3))]);
  start('afterwards', 2);
  await home.import();

  const inputs = usage(home.store, { by: 'branch' }).rows.map(({ key, input }) => [key, input]);
  expect(Object.fromEntries(inputs)).toEqual({ cart: 7, fix: 8 });
});

test("a prompt's row has the cost that `show` gives it, with its subagents and side calls", async () => {
  const store = scratchStore();
  const run = promptedRun(store);
  run.turn({ lane: { kind: 'side', id: null, label: 'title' }, ...costing(1) });
  run.prompt('Fix the cart', 'Fixed.', { command: 'npm test', ...costing(2) });
  run.prompt('Explain it', 'It was a race.', costing(8));
  run.turn({ lane: { kind: 'subagent', id: 'a', label: null }, ...costing(16) });
  const unprompted = seedRun(store);
  unprompted.turn(costing(0.5));

  expect(promptsOf(store, getRun(store, run.id)).map(({ costUsd }) => costUsd)).toEqual([5, 24]);
  expect((await usageReport(store, { by: 'prompt' })).rows).toMatchObject([
    { key: `${run.id}:p2`, costUsd: 24, prompt: { runId: run.id, n: 2, text: 'Explain it' } },
    { key: `${run.id}:p1`, costUsd: 5 },
    { key: unprompted.id, costUsd: 0.5, prompt: { n: null, text: null } },
  ]);
});

test('two groupings give rows in the order of the first, and then of the second', async () => {
  const store = scratchStore();
  for (const [month, account, usd] of [
    ['04', 'default', 1],
    ['03', 'default', 2],
    ['03', 'work', 4],
  ]) {
    seedRun(store, { account, startedAt: Date.parse(`2026-${month}-10`) }).turn(costing(usd));
  }
  const keys = async (by) => (await usageReport(store, { by })).rows.map((row) => row.keys.join(' '));

  expect(await keys('month,account')).toEqual(['2026-03 work', '2026-03 default', '2026-04 default']);
  expect(await keys('account, month')).toEqual(['work 2026-03', 'default 2026-03', 'default 2026-04']);
});

test('whatever is grouped and filtered, the rows add up to the turns that match', async () => {
  const values = { project: ['/srv/shop', '/srv/docs'], agent: ['claude', 'codex'], branch: ['main', 'a,b'] };
  const fields = Object.fromEntries(Object.entries(values).map(([name, some]) => [name, fc.constantFrom(...some)]));
  const runs = fc.sample(fc.record({ ...fields, day: fc.integer({ min: 1, max: 60 }) }), { seed: 1, numRuns: 24 });
  const store = scratchStore();
  for (const [index, { day, ...place }] of runs.entries()) {
    const run = promptedRun(store, { ...place, startedAt: Date.UTC(2026, 0, day) });
    run.prompt('Go', 'Done', costing(2 ** index));
    run.apply({ op: 'run-fields', fields: { login: [null, 'api-key', 'subscription'][index % 3] } });
  }
  const groupings = fc
    .shuffledSubarray([...GROUPINGS], { minLength: 1, maxLength: 2 })
    .filter((by) => by.filter(isPeriod).length < 2);
  const filters = fc.record(fields, { requiredKeys: [] });
  const sum = (spends) => spends.reduce((total, { costUsd }) => total + costUsd, 0);

  const property = fc.asyncProperty(
    groupings,
    filters,
    fc.boolean(),
    fc.boolean(),
    async (by, filter, late, byLogin) => {
      const since = late ? '2026-02' : undefined;
      const report = await usageReport(store, { by: by.join(), since, timezone: 'UTC', byLogin, ...filter });
      const matches = (run) =>
        (!late || run.day > 31) && Object.keys(filter).every((name) => run[name] === filter[name]);
      const expected = sum(runs.map((run, index) => ({ costUsd: matches(run) ? 2 ** index : 0 })));
      expect([report.totals.costUsd ?? 0, sum(report.rows)]).toEqual([expected, expected]);
      if (byLogin) expect(sum(report.rows.flatMap((row) => Object.values(row.byLogin)))).toBe(expected);
      expect(new Set(report.rows.map(({ key }) => key)).size).toBe(report.rows.length);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a project is named by its name or by any folder in it, and the notes follow the filter', async () => {
  const store = scratchStore();
  const shop = commitAll(writeFiles(join(scratchDir(), 'shop'), { 'src/a.js': '' }));
  seedRun(store, { project: shop }).turn(costing(1));
  const other = seedRun(store, { project: '/srv/docs' });
  other.turn({ model: 'house', cost: { confidence: 'unknown' }, startedAt: other.startedAt });
  other.apply({ op: 'run-fields', fields: { login: 'subscription' } });

  for (const project of ['shop', shop, '.', '../src/']) {
    const report = usage(store, { project, cwd: join(shop, 'src') });
    expect(report).toMatchObject({ totals: { costUsd: 1 }, unpricedModels: [], apiEquivalent: false });
  }
  expect(usage(store, { project: 'docs' })).toMatchObject({ unpricedModels: ['house'], apiEquivalent: true });
  expect(() => usage(store, { project: 'shpo' })).toThrow(/neither a project's name nor a folder/);
  seedRun(store, { project: '/srv/shop' });
  expect(() => usage(store, { project: 'shop' })).toThrow(/have the same name/);
});
