import { expect, test } from 'vitest';
import { findRun } from '#src/review/find-run.ts';
import { listRuns, listRunsWithWork } from '#src/review/list.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';

const PROJECT = { cwd: '/srv/shop', all: true };
const last = async (store) => (await findRun(store, 'last', PROJECT.cwd)).id;
const idsOf = ({ runs }) => runs.map(({ id }) => id);

function launchWithNoTurn(store, fields, exitCode, rules = ['nothing-recorded']) {
  const run = seedRun(store, fields);
  for (const rule of rules) run.apply({ op: 'event', at: run.startedAt, event: { kind: 'note', rule, text: '' } });
  run.end(exitCode);
  return run.id;
}

function realRun(store) {
  const run = seedRun(store, { startedAt: 10_000 });
  run.turn();
  run.end();
  return run.id;
}

test.each([
  ['codex', 0, false],
  ['grok', 129, false],
  ['claude', 1, true],
  ['exec', 0, true],
])(
  'a launch of %s that made no call and exited with %i is `last`, and in the table: %s',
  async (agent, code, counts) => {
    const store = scratchStore();
    const empty = launchWithNoTurn(store, { agent, startedAt: 20_000 }, code);
    expect(await last(store)).toBe(empty);
    const real = realRun(store);

    expect(await last(store)).toBe(counts ? empty : real);
    expect(idsOf(listRunsWithWork(store, { ...PROJECT, limit: 1 }))).toEqual([counts ? empty : real]);
    expect(idsOf(listRuns(store, PROJECT))).toEqual([empty, real]);
  },
);

test('a launch that the budget refused is listed once, and a later session that failed is listed too', async () => {
  const store = scratchStore();
  const refused = launchWithNoTurn(store, { startedAt: 20_000 }, 0, ['budget', 'nothing-recorded']);
  const [, later] = [20_500, 90_000].map((startedAt) => {
    const transcript = seedRun(store, { kind: 'transcript', startedAt });
    transcript.turn({ source: 'transcript', outcome: 'error', usage: null });
    return transcript.id;
  });

  expect(idsOf(listRunsWithWork(store, PROJECT))).toEqual([later, refused]);
});

test('live runs that share a title are told apart as in the sidebar', async () => {
  const store = scratchStore();
  const [first, second] = [1, 2].map((startedAt) => seedRun(store, { startedAt }).id);
  await expect(last(store)).rejects.toThrow(`Name one:\n  ${first}  claude  shop\n  ${second}  claude  shop #2`);
});

test('a shared file in place of a run is sent to `import`', async () => {
  await expect(findRun(scratchStore(), 'bug.herdlens', '/')).rejects.toThrow('`herdlens import bug.herdlens`');
});
