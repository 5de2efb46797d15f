import { expect, test, vi } from 'vitest';
import { promptsOf } from '#server/prompts/prompts.ts';
import { recap } from '#server/recap/recap.ts';
import { putQuota } from '#server/store/quota.ts';
import { getRun } from '#server/store/runs.ts';
import { configure, MINUTE, sized, startScriptedRun } from './scripted-run.ts';

const times = (count, step) => Array.from({ length: count }, (_, index) => step(index));
const edit = (file_path, more = {}) => ({ tool: { name: 'Edit', input: { file_path } }, ...more });
const anotherTool = { shell: 'ls' };

test('context: pressure says how many turns are left, and a compaction clears it', async () => {
  const scripted = await startScriptedRun();
  await scripted.turns(sized(150_000), sized(151_000, 150_000), sized(152_000, 151_000), sized(159_000, 152_000));
  expect(scripted.signals()).toEqual([]);

  await scripted.turn(sized(161_000, 159_000));
  expect(scripted.signals()).toMatchObject([{ kind: 'context', severity: 'warning' }]);
  expect(scripted.signals()[0].reason).toBe(
    'The context is 81% of its 200K window, about 3 turns from compaction at this pace.',
  );

  scripted.body.messages = [{ role: 'user', content: 'A summary.' }];
  await scripted.turn(sized(30_000));
  expect(scripted.signals()).toMatchObject([
    { kind: 'context', severity: 'info', labels: ['compacted 161K → 30K', 'compacted'] },
  ]);
  expect(scripted.kinds(6 * MINUTE)).toEqual([]);
});

test('context: a fresh session is no compaction, and starts a fresh chart', async () => {
  const scripted = await startScriptedRun();
  await scripted.turn(sized(191_000));
  expect(scripted.signals()).toMatchObject([{ kind: 'context', severity: 'severe' }]);
  Object.assign(scripted, { session: 'after-clear' }).body.messages = [{ role: 'user', content: 'New task.' }];
  await scripted.turn(sized(20_000));
  expect(scripted.status()).toMatchObject({ signals: [], context: { trend: [0.1] } });
});

test('context: an answer cut off at the limit shows until the next whole one', async () => {
  const scripted = await startScriptedRun();
  scripted.body.stream = false;
  const answer = (stop_reason) => ({
    status: 200,
    body: { type: 'message', content: [], stop_reason, usage: { input_tokens: 9, output_tokens: 32_000 } },
  });
  await scripted.turn(answer('max_tokens'));
  expect(scripted.signals()).toMatchObject([
    { kind: 'context', reason: 'The last answer was cut off at the output limit, after 32K tokens.' },
  ]);
  await scripted.turn(answer('end_turn'));
  expect(scripted.signals()).toEqual([]);
});

test('provider-error: two in a row, but not two apart; a refused login at once', async () => {
  const scripted = await startScriptedRun();
  await scripted.turns({ status: 429 }, sized(20_000), { status: 529 });
  expect(scripted.signals()).toEqual([]);

  await scripted.turn({ status: 500 });
  expect(scripted.signals()).toMatchObject([{ kind: 'provider-error', severity: 'severe', turnIds: [3, 4] }]);
  expect(scripted.status()).toMatchObject({ attention: 'needs-you', weather: 'rainy', context: { trend: [0.1] } });

  await scripted.turn(sized(21_000, 20_000));
  expect(scripted.signals()).toEqual([]);
  await scripted.turn({ status: 401 });
  expect(scripted.signals()[0].labels).toContain('login refused');
});

test('provider-error: connections that fail count too', async () => {
  const scripted = await startScriptedRun();
  await scripted.provider.close();
  for (const _ of [1, 2]) await scripted.turn().catch(() => {});
  await vi.waitFor(() => expect(scripted.signals()[0]?.labels).toContain('connection lost ×2'), 20_000);
});

test('stall: an open stream gone silent, but not a long tool run or a wait for the user', async () => {
  const scripted = await startScriptedRun();
  await scripted.turn({ shell: 'make' });
  expect(scripted.status(30 * MINUTE)).toMatchObject({ state: 'working', activity: 'Bash(make)', signals: [] });
  await scripted.turn();
  expect(scripted.status(30 * MINUTE)).toMatchObject({ state: 'done', activity: 'says: Working.', signals: [] });

  const response = await scripted.begin({ text: 'Never finished.', delayMs: 10 * MINUTE });
  await scripted.recorder.flush();
  expect(scripted.status(MINUTE)).toMatchObject({ activity: 'waiting for the model', signals: [] });
  expect(scripted.signals(100_000)).toMatchObject([{ kind: 'stall', severity: 'warning', turnIds: [3] }]);
  expect(scripted.signals(4 * MINUTE)).toMatchObject([
    { severity: 'severe', labels: ['stalled: silent for 4m', 'stalled 4m'] },
  ]);

  await response.body.cancel();
  await vi.waitFor(() => expect(scripted.kinds(4 * MINUTE)).toEqual([]), 20_000);
});

test('loop: the same call failing the same way four times, whatever its timings', async () => {
  const scripted = await startScriptedRun();
  const failing = (index) => ({ shell: 'npm test', error: `Exit code 1\n1 failed in 0.${index}s` });
  await scripted.turns(...times(4, failing));
  expect(scripted.signals()).toEqual([]);

  await scripted.turn({ shell: 'npm test', output: 'All passed' });
  expect(scripted.signals()).toMatchObject([{ kind: 'loop', severity: 'severe', turnIds: [1, 2, 3, 4] }]);
  expect(scripted.signals()[0].labels).toContain('loop: npm test ×4');
  await scripted.turn();
  expect(scripted.signals()).toEqual([]);
});

test('loop: edit, test, edit, test with changing results is not one, nor is polling that works', async () => {
  const scripted = await startScriptedRun();
  const round = (index) => [edit('a.ts'), { shell: 'npm test', error: `Exit code 1\n${9 - index} failed` }];
  for (const step of [...times(6, round).flat(), ...times(5, () => ({ shell: 'git status' }))]) {
    await scripted.turn(step);
    expect(scripted.signals()).toEqual([]);
  }
});

test("loop: edits that change nothing do not hide one, and the user's next prompt clears it", async () => {
  const scripted = await startScriptedRun();
  await scripted.turns(...times(4, () => [edit('a.ts'), { shell: 'npm test', error: 'Exit code 1\nboom' }]).flat(), {});
  expect(scripted.kinds()).toEqual(['loop']);
  await scripted.turn();
  expect(scripted.kinds()).toEqual([]);
});

test('tool-failures: seven of the last ten, each result counted once', async () => {
  const scripted = await startScriptedRun();
  const failing = (index) => ({ shell: `try ${index}`, error: `Exit code 1\nno ${index}` });
  await scripted.turns(...times(4, () => anotherTool), ...times(7, failing));
  expect(scripted.signals()).toEqual([]);
  await scripted.turn(anotherTool);
  expect(scripted.signals()).toMatchObject([{ kind: 'tool-failures', severity: 'warning' }]);
  expect(scripted.signals()[0].reason).toBe('7 of the last 10 tool calls failed, lately Bash: no 6');
});

test("latency: three slow starts against the run's own normal, but not two", async () => {
  const scripted = await startScriptedRun({ config: '[signals]\nlatency_seconds = 0.55\n' });
  const slow = { text: 'Hm.', delayMs: 300 };
  // A busy machine only makes the slow ones slower, but it could make a prompt one slow.
  async function promptTurns(count) {
    await scripted.turns(...times(count, () => ({})));
    scripted.store.exec(`UPDATE turns SET phases = json_set(phases, '$[0][0]', 50)
      WHERE id IN (SELECT id FROM turns ORDER BY id DESC LIMIT ${count})`);
  }
  await promptTurns(7);
  await scripted.turns(slow, slow);
  expect(scripted.signals()).toEqual([]);
  await scripted.turn(slow);
  expect(scripted.signals()).toMatchObject([{ kind: 'latency', turnIds: [8, 9, 10] }]);
  await promptTurns(1);
  expect(scripted.signals()).toEqual([]);
});

test('cache-miss: with its cause and cost, but not for a prompt that only grew', async () => {
  const scripted = await startScriptedRun();
  await scripted.turns(sized(40_000), sized(100_000, 40_000));
  expect(scripted.signals()).toEqual([]);

  scripted.body.system = 'Be thorough.';
  await scripted.turn(sized(101_000));
  // 100K tokens written at $1.25 a million, where they would have been read at $0.10.
  expect(scripted.signals()).toMatchObject([{ kind: 'cache-miss', severity: 'warning', turnIds: [2, 3] }]);
  expect(scripted.signals()[0].reason).toMatch(
    /^100K tokens missed the cache, for \$0\.1[12] more: the system prompt changed\.$/,
  );
  await scripted.turns(...times(3, () => sized(101_000, 101_000)));
  expect(scripted.signals()).toEqual([]);
});

test('cache-cold: an idle cache in its last minutes, by its own lifetime', async () => {
  const scripted = await startScriptedRun();
  await scripted.turn(sized(120_000));
  expect([1, 2.5, 6].map((minutes) => scripted.kinds(minutes * MINUTE))).toEqual([[], ['cache-cold'], []]);
  expect(scripted.signals(2.1 * MINUTE)[0].labels[0]).toBe('cache cold in 3m (+$0.14)');

  await scripted.turn({ usage: { cacheRead: 120_000, cacheWrite1h: 1000 } });
  expect([4, 58].map((minutes) => scripted.kinds(minutes * MINUTE))).toEqual([[], ['cache-cold']]);
});

test('budget: warns near the limit, and without hard_stop refuses nothing', async () => {
  const scripted = await startScriptedRun({ config: '[budget]\nrun_usd = 1\n' });
  const costing = (usd) => ({ usage: { input: 1000, output: (usd - 0.001) * 200_000 } });
  await scripted.turn(costing(0.751));
  expect(scripted.signals()).toEqual([]);
  await scripted.turn(costing(0.101));
  expect(scripted.signals()).toMatchObject([
    { kind: 'budget', severity: 'warning', reason: 'This run has spent $0.85 of $1.00 budgeted.' },
  ]);
  await scripted.turn(costing(0.201));
  expect(scripted.signals()).toMatchObject([{ kind: 'budget', severity: 'severe' }]);
  expect(await scripted.turn()).toMatchObject({ status: 200 });
});

test("budget: the hard stop refuses the next call, counting every agent's day, until it is raised", async () => {
  const config = (usd) => `[budget]\nday_usd = ${usd}\nhard_stop = true\n`;
  const scripted = await startScriptedRun({ config: config(1) });
  const other = await startScriptedRun({ home: scripted.home });
  const dear = { usage: { input: 10, output: 120_000 } };
  await other.turn(dear);
  expect(await scripted.turn(dear)).toMatchObject({ status: 200 });

  const refused = await scripted.turn();
  expect(refused).toMatchObject({ status: 409, text: expect.stringContaining('spent $1.20, and the budget is $1.00') });
  expect(scripted.provider.requests).toHaveLength(1);
  await scripted.turn();
  expect(scripted.signals()).toMatchObject([
    { kind: 'stopped', labels: expect.arrayContaining(['stopped by the budget']) },
    { kind: 'budget', severity: 'severe', reason: expect.stringContaining('refused') },
  ]);
  expect(promptsOf(scripted.store, getRun(scripted.store, scripted.run.id))).toMatchObject([
    { outcome: 'answered' },
    { text: 'Go on.', outcome: 'error', error: expect.stringContaining('the budget is $1.00'), costUsd: null },
  ]);
  expect(other.signals()).toMatchObject([{ kind: 'budget', severity: 'warning' }]);

  configure(scripted.home, '[budget]\nday_usd = \n');
  expect(await scripted.turn()).toMatchObject({ status: 409 });
  configure(scripted.home, config(50));
  expect(await scripted.turn()).toMatchObject({ status: 200 });
  expect(scripted.signals()).toEqual([]);
});

test.each([
  ['fills before it resets', 120, ['quota']],
  ['resets first', 10, []],
])('quota: a window that %s', async (_, resetMinutes, kinds) => {
  const scripted = await startScriptedRun();
  const resetsAt = Math.round((Date.now() + resetMinutes * MINUTE) / 1000);
  const windows = [{ minutes: 300, used: 0.4, resetsAt: resetsAt * 1000 }];
  const earlier = { agent: 'claude', account: 'default', source: 'wire', plan: null, unlimited: false, windows };
  putQuota(scripted.store, { ...earlier, at: Date.now() - 30 * MINUTE });
  const unified = 'anthropic-ratelimit-unified-5h';
  await scripted.turn({ headers: { [`${unified}-utilization`]: '0.7', [`${unified}-reset`]: String(resetsAt) } });
  expect(scripted.kinds()).toEqual(kinds);
  if (kinds[0]) expect(scripted.signals()[0].labels[0]).toMatch(/^5h quota fills in (29|30)m$/);
});

test('conflict: two live agents on one file, but not in another worktree, nor by a failed edit', async () => {
  const scripted = await startScriptedRun();
  const other = await startScriptedRun({ home: scripted.home });
  const worktree = await startScriptedRun({ home: scripted.home, cwd: '/srv/shop-2', project: '/srv/shop-2' });
  await scripted.turn(edit('/srv/shop/src/db.ts'));
  await worktree.turn(edit('src/db.ts'));
  for (const [agent, flag] of [
    ['codex', '--worktree'],
    ['grok', '--worktree'],
    ['grok', '-w'],
    ['grok', '--worktree=a'],
  ])
    await (await startScriptedRun({ home: scripted.home, agent, args: [flag] })).turn(edit('src/db.ts'));
  await other.turns(edit('src/db.ts', { error: 'No such text.' }), edit('src/api.ts'));
  expect(scripted.signals()).toEqual([]);

  await other.turn(edit('src/db.ts'));
  expect(scripted.signals()[0].labels[0]).toBe('edits src/db.ts, as does Fix the tests. #2');
  expect([other.kinds(), worktree.kinds(), scripted.kinds(16 * MINUTE)]).toEqual([['conflict'], [], []]);
  await other.end();
  expect(scripted.kinds()).toEqual([]);
});

test('held and gap: shown from their events, until each request is let go or the gap is old', async () => {
  const scripted = await startScriptedRun();
  async function after(...events) {
    for (const event of events) scripted.recorder.record(event);
    await scripted.recorder.flush();
    return scripted.kinds();
  }
  const intercept = (action) => ({ kind: 'intercept', action });
  expect(await after(intercept('held'), intercept('held'), intercept('sent'))).toEqual(['held']);
  expect(await after(intercept('rejected'))).toEqual([]);
  await scripted.turn();
  expect(await after({ kind: 'gap', reason: 'The disk was full.' })).toEqual(['gap']);
  expect(scripted.status(6 * MINUTE)).toMatchObject({ signals: [], weather: 'unknown' });
});

test('stopped: one fatal error needs the user, in its own words, until the next prompt', async () => {
  const scripted = await startScriptedRun();
  await scripted.turn({ status: 400, body: { error: { type: 'invalid_request_error', message: 'No credit left.' } } });
  expect(scripted.status(90 * MINUTE)).toMatchObject({
    state: 'idle',
    attention: 'needs-you',
    signals: [{ kind: 'stopped', reason: 'An error stopped it: No credit left.' }],
  });

  await scripted.turn({ status: 529 });
  expect([scripted.status(10_000).state, scripted.kinds(10_000)]).toEqual(['working', ['provider-error']]);
  await scripted.turn();
  expect(scripted.signals(90 * MINUTE)).toEqual([]);
});

function fillQuota({ store }, at, window = {}) {
  const windows = [{ minutes: 300, used: 1, resetsAt: Date.now() + 120 * MINUTE, ...window }];
  putQuota(store, { agent: 'claude', account: 'default', plan: null, unlimited: false, source: 'wire', at, windows });
}

test.each([
  [429, 'Slow down.', 'A rate or usage limit (HTTP 429) stopped it: Slow down.'],
  [402, 'Usage limit reached', 'A rate or usage limit stopped it: Usage limit reached.'],
])("stopped: a limit (%i) on an API key offers the hand-off, and is not the plan's", async (status, message, cause) => {
  const scripted = await startScriptedRun();
  scripted.headers = { 'x-api-key': 'fake' };
  await scripted.turn({ status, body: { error: { message } } });
  fillQuota(scripted, Date.now());
  const reason = `${cause} To go on with another agent: \`herdlens handoff ${scripted.run.id} --to AGENT\`.`;
  expect(scripted.signals(2 * MINUTE)).toMatchObject([
    { kind: 'stopped', reason, labels: expect.arrayContaining(['rate limited: hand off']) },
  ]);
  expect(recap(scripted.store, { all: true }, Date.now() + 2 * MINUTE).runs[0].warnings).toEqual([reason]);
});

test("quota: one model's full window is shown on the agent that it refused, with one offer", async () => {
  const scripted = await startScriptedRun();
  await scripted.turn();
  fillQuota(scripted, Date.now(), { scope: 'Opus' });
  expect(scripted.kinds()).toEqual([]);
  await scripted.turn({ status: 429 });
  const offers = scripted.signals(2 * MINUTE).map(({ kind, reason }) => [kind, reason.includes('herdlens handoff')]);
  expect(Object.fromEntries(offers)).toEqual({ quota: true, stopped: false });
});

test('quota: a full window is not shown on an agent of unknown login that has been answered since', async () => {
  const scripted = await startScriptedRun();
  fillQuota(scripted, Date.now() - MINUTE);
  await scripted.turn();
  expect(scripted.kinds()).toEqual([]);
});

test('quota: a full window is shown until it resets, but not on an agent that was resting long before', async () => {
  const scripted = await startScriptedRun();
  await scripted.turn();
  fillQuota(scripted, Date.now());
  expect([119, 121].map((minutes) => scripted.kinds(minutes * MINUTE))).toEqual([['quota'], []]);
  fillQuota(scripted, Date.now() + 30 * MINUTE);
  expect(scripted.kinds(31 * MINUTE)).toEqual([]);
});
