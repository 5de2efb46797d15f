import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fleet, statusOfRun } from '#server/signals/fleet.ts';
import { overview } from '#server/signals/overview.ts';
import { snooze, unsnooze } from '#server/signals/snooze.ts';
import { putReadMark } from '#server/store/read-marks.ts';
import { getRun } from '#server/store/runs.ts';
import { scratchUser } from '#test/support/cli.ts';
import { scratchDir, scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';
import { holdLock, paneOf, recorded, UNLINKED, watchPanes } from './panes.ts';
import { configure, MINUTE } from './scripted-run.ts';

const call = (id, name, input) => ({ type: 'tool-call', id, name, input });
const failure = { outcome: 'error', status: 529, usage: null };

test('agents come in attention order, the longest wait first', () => {
  const store = scratchStore();
  const now = Date.now();
  function pane(label, state, minutes, ...turns) {
    const run = seedRun(store, { startedAt: now - minutes * MINUTE });
    for (const turn of [{}, ...turns]) run.turn(turn);
    return paneOf(label, recorded(run), { state, stateSince: now - minutes * MINUTE });
  }
  const panes = [
    pane('fine', 'idle', 50),
    paneOf('unlinked', UNLINKED),
    pane('full', 'idle', 1, { contextTokens: 170_000 }),
    pane('done', 'done', 40),
    pane('blocked briefly', 'blocked', 2),
    pane('failing', 'working', 5, failure, failure),
    pane('blocked long', 'blocked', 9),
  ];
  seedRun(store, { cwd: '/srv/paneless' });
  seedRun(store).end();

  expect(fleet(store, { now, panes }).map(({ name, attention }) => `${attention}: ${name}`)).toEqual([
    'needs-you: blocked long',
    'needs-you: failing',
    'needs-you: blocked briefly',
    'needs-you: done',
    'watch: full',
    'watch: unlinked',
    'fine: fine',
    'fine: paneless',
  ]);
});

test('from an earlier fleet, only the agents with a new turn or a changed pane are assessed again', () => {
  const store = scratchStore();
  const runs = { resting: seedRun(store), spending: seedRun(store), blocked: seedRun(store) };
  for (const run of Object.values(runs)) run.turn();
  const panes = Object.entries(runs).map(([name, run]) => paneOf(name, recorded(run)));
  const earlier = fleet(store, { panes });

  runs.spending.turn();
  const changed = structuredClone(panes.with(2, { ...panes[2], state: 'blocked' }));
  const now = Date.now();
  const later = fleet(store, { now, panes: changed, earlier });

  expect(later.filter((status) => earlier.includes(status))).toMatchObject([{ name: 'resting' }]);
  expect(later).toEqual(fleet(store, { now, panes: changed }));
});

test("a pane linked by transcript shows its whole session, and no other's figures", () => {
  const store = scratchStore();
  const [earlier, later] = [0, 9000].map((ms) => seedRun(store, { kind: 'transcript', startedAt: 1e12 + ms }));
  earlier.turn({ sessionId: 'mine', contextTokens: 20_000 });
  later.turn({ sessionId: 'mine', contextTokens: 40_000 });
  later.turn({ sessionId: 'theirs', contextTokens: 190_000 });
  const panes = ['mine', 'unread'].map((id) => paneOf(id, { kind: 'transcript', sessionId: id, inferred: false }));

  expect(fleet(store, { panes })).toMatchObject([
    { link: 'transcript', turns: 2, spend: { costUsd: 0.02 }, context: { trend: [0.1, 0.2] }, weather: 'sunny' },
    { runId: null, turns: 0, spend: { costUsd: null }, context: { trend: [] }, weather: 'unknown' },
  ]);
});

test('says what an agent is doing, and what a blocked one asks for', () => {
  const store = scratchStore();
  const run = seedRun(store);
  const doing = (state) => fleet(store, { panes: [paneOf('a', recorded(run), { state })] })[0].activity;
  const child = (id, label) => ({ lane: { kind: 'subagent', id, label } });

  run.turn({ reply: [call('1', 'Bash', { command: 'rm -rf build' })] });
  expect([doing('working'), doing('blocked'), doing('idle')]).toEqual([
    'Bash(rm -rf build)',
    'wants: Bash(rm -rf build)',
    null,
  ]);
  run.turn({ reply: [call('2', 'Agent', { description: 'Look' })] });
  run.turn({ ...child('x', 'Explore'), open: true, phases: [{ atMs: 5, activity: 'thinking' }] });
  expect(doing('working')).toBe('subagent Explore: thinking');
  run.turn({ ...child('y', 'Plan'), reply: [call('3', 'Write', { file_path: 'plan.md' })] });
  expect([doing('working'), doing('blocked')]).toEqual(['2 subagents: Explore, Plan', 'wants: Write(plan.md)']);
});

test('with no pane, a question to the user shows as blocked, in its own words', () => {
  const store = scratchStore();
  seedRun(store).turn({ reply: [call('1', 'AskUserQuestion', { questions: [{ question: 'Which database?' }] })] });
  expect(fleet(store)).toMatchObject([{ state: 'blocked', activity: 'asks: Which database?', attention: 'needs-you' }]);
});

test('a snoozed signal leaves the list but not the weather, and returns in time or when it worsens', () => {
  const store = scratchStore();
  const run = seedRun(store);
  run.turn({ contextTokens: 165_000, reply: [call('1', 'Bash', { command: 'make' })] });
  const now = Date.now();
  const agent = (laterMs = 0) => fleet(store, { now: now + laterMs })[0];
  const hush = () => snooze(store, agent(), agent().signals[0], now);

  hush();
  expect(agent()).toMatchObject({ signals: [], attention: 'fine', weather: 'cloudy' });
  expect(agent(31 * MINUTE).signals).toHaveLength(1);
  unsnooze(store, agent(), now);
  hush();
  run.turn({ contextTokens: 195_000 });
  expect(agent().signals).toMatchObject([{ severity: 'severe' }]);
});

test('an ended run is judged as it stood at its end', () => {
  const store = scratchStore();
  const run = seedRun(store, { startedAt: 1e12 });
  run.turn(failure);
  run.turn(failure);
  run.end(1);
  expect(fleet(store)).toEqual([]);
  expect(statusOfRun(store, getRun(store, run.id))).toMatchObject({
    state: 'done',
    signals: [{ kind: 'provider-error' }],
  });
});

test('the header counts from local midnight, and the burn rate from the last half hour', () => {
  const store = scratchStore();
  const noon = new Date(2026, 2, 4, 12, 0).getTime();
  const run = seedRun(store, { startedAt: noon - 900 * MINUTE });
  for (const minutes of [721, 719, 10])
    run.turn({ startedAt: noon - minutes * MINUTE, cost: { confidence: 'exact', usd: 2 } });
  expect(overview(store, noon)).toMatchObject({ today: { costUsd: 4 }, perHour: { costUsd: 4 }, quotas: [] });
  const later = [14, 15, 16, 25, 29, 30].map((minutes) => overview(store, noon + minutes * MINUTE).perHour.costUsd);
  expect(later.map((usd) => usd.toFixed(2))).toEqual(['4.00', '4.00', '3.73', '1.33', '0.27', '0.00']);
});

test('`status` lists live runs with their signals, by the thresholds in the config', async () => {
  const user = scratchUser();
  const store = scratchStore(user.home);
  const run = seedRun(store);
  holdLock(user.home, run.id);
  run.turn({ contextTokens: 120_000 });
  watchPanes(store, [paneOf('\x1b[2Japi', recorded(run))]);
  seedRun(store).turn();
  expect((await user.json(['status'])).agents).toMatchObject([
    { runId: run.id, agent: 'claude', state: 'done', signals: [] },
  ]);

  configure(user.home, '\uFEFF[signals]\r\n\r\ncontext_percent = 50\r\n');
  const { stdout } = await user.run(['top']);
  expect(stdout).toContain('context: The context is 60% of its 200K window.');
  expect(stdout).not.toContain('\x1b');

  configure(user.home, '[signals]\ncontext_percent = "lots"\n');
  const { stderr, exitCode } = await user.run(['status']);
  expect(stderr).toMatch(/^herdlens: .*line 2: signals\.context_percent has a bad value/);
  expect(exitCode).toBe(0);
});

test.each([
  ['Fixed it.\n\nThe cause was a race.', 'says: Fixed it.'],
  ['<proposed_plan>\n# Add a cart\n</proposed_plan>', 'says: Add a cart'],
  ['Two clients use it. **Keep it, or remove it?**\n1. Keep\n2. Remove', 'asks: Keep it, or remove it?'],
])('with no pane, an agent that ends with %j is done until it is marked read', (text, activity) => {
  const store = scratchStore();
  const run = seedRun(store, { startedAt: Date.now() - MINUTE });
  run.turn({ reply: [{ type: 'text', text }] });
  expect(fleet(store)).toMatchObject([{ state: 'done', attention: 'needs-you', activity }]);
  putReadMark(store, run.id, { at: Date.now(), prompt: 1 });
  expect(fleet(store)).toMatchObject([{ state: 'idle', attention: 'fine', activity: null }]);
});

test('a program that only calls a model is not waiting to be read', () => {
  const store = scratchStore();
  seedRun(store, { agent: 'exec', startedAt: Date.now() - MINUTE }).turn();
  expect(fleet(store)).toMatchObject([{ state: 'idle', attention: 'fine' }]);
});

test('with no pane, a launch that reports nothing may be at a dialog, and one that reports a wait is blocked', () => {
  const store = scratchStore();
  const env = { HOME: scratchDir() };
  const startedAt = Date.now();
  seedRun(store, { agent: 'claude', env, startedAt }).apply({ op: 'run-fields', fields: { pid: process.pid } });
  expect(fleet(store)).toMatchObject([{ state: 'idle', attention: 'fine' }]);
  const now = startedAt + 2 * MINUTE;
  expect(fleet(store, { now })).toMatchObject([{ attention: 'watch', signals: [{ kind: 'stall' }] }]);

  const status = { status: 'waiting', statusUpdatedAt: now, waitingFor: 'dialog open' };
  mkdirSync(join(env.HOME, '.claude/sessions'), { recursive: true });
  writeFileSync(join(env.HOME, `.claude/sessions/${process.pid}.json`), JSON.stringify(status));
  expect(fleet(store, { now })).toMatchObject([{ state: 'blocked', activity: 'waits: dialog open', signals: [] }]);
});

test('an agent that takes a rejected request for an error has been interrupted', () => {
  const store = scratchStore();
  const env = { HOME: scratchDir() };
  const run = seedRun(store, { agent: 'grok', env, startedAt: Date.now() - MINUTE });
  run.turn({ sessionId: 'one', reply: [call('a', 'list_dir', {})] });
  const ended = { type: 'turn_ended', outcome: 'error', ts: new Date() };
  mkdirSync(join(env.HOME, '.grok/sessions/shop/one'), { recursive: true });
  writeFileSync(join(env.HOME, '.grok/sessions/shop/one/events.jsonl'), JSON.stringify(ended));
  expect(fleet(store)).toMatchObject([{ state: 'idle', attention: 'needs-you' }]);

  run.apply({ op: 'event', at: Date.now(), event: { kind: 'intercept', action: 'rejected' } });

  expect(fleet(store)).toMatchObject([{ state: 'idle', attention: 'fine', activity: 'interrupted' }]);
});
