import { Chalk } from 'chalk';
import { expect, onTestFinished, test } from 'vitest';
import { recap } from '#server/recap/recap.ts';
import { tryLock } from '#server/store/lock.ts';
import { noteTake } from '#server/store/takes.ts';
import { noteReversal, noteUndo } from '#server/store/undone-prompts.ts';
import { recapMarkdown } from '#src/review/recap-markdown.ts';
import { renderRecap } from '#src/tui/recap/render.ts';
import { promptedRun } from '#test/support/prompts.ts';
import { scratchStore } from '#test/support/scratch.ts';

const HOUR = 3_600_000;
const SHOP = { cwd: '/srv/shop' };
const texts = ({ runs }) => runs.map(({ prompts }) => prompts.map(({ text }) => text));

function liveRun(store, fields = {}) {
  const run = promptedRun(store, fields);
  const lock = tryLock(store.home, run.id);
  onTestFinished(() => lock.release());
  return run;
}

test('live and ended runs are told, with a false claim first, and their cost is added up', () => {
  const store = scratchStore();
  const ended = promptedRun(store, { startedAt: Date.now() - HOUR, branch: 'fix-flaky' });
  ended.prompt('Fix the cart', 'All tests pass.', { command: 'npm test | tail', output: 'Tests: 1 failed, 41 passed' });
  ended.end();
  liveRun(store).prompt('Explain the router', 'It maps paths.');

  const { runs, costUsd } = recap(store, SHOP);
  expect(runs).toMatchObject([
    { runId: ended.id, agent: 'claude', project: '/srv/shop', branch: 'fix-flaky', live: null, needsLook: true },
    { live: { state: 'done' }, needsLook: false, prompts: [{ n: 1, reply: 'It maps paths.', outcome: 'answered' }] },
  ]);
  expect(costUsd).toBeCloseTo(0.03);
});

test("the runs of compare and check are no news, and an interactive fork is not told as the branch's work", () => {
  const store = scratchStore();
  const original = promptedRun(store, { branch: 'main' });
  const parent = { runId: original.id, seq: 1, model: 'gpt-5.5' };
  for (const interactive of [false, true]) {
    const fork = liveRun(store, { kind: 'fork', branch: 'main', parent });
    const event = { kind: 'fork', parentRunId: original.id, fromSeq: 1, model: parent.model, interactive };
    fork.apply({ op: 'event', at: Date.now(), event });
    fork.prompt(interactive ? 'Typed' : 'Compared', 'Done.');
  }
  promptedRun(store, { kind: 'fork', branch: 'main' }).prompt('Checked', 'Done.');

  const told = recap(store, SHOP);
  expect(told.runs).toMatchObject([{ forkOf: original.id, branch: null, prompts: [{ text: 'Typed' }] }]);
  expect(recapMarkdown(told)[2]).toMatch(/^### fork.* gpt-5.* · claude · fork in a copy of shop$/);
});

test('a prompt that was undone or replaced is marked, until that is reversed', () => {
  const store = scratchStore();
  const run = promptedRun(store);
  run.prompt('Drop it', 'All tests pass.', { command: 'npm test', output: 'Tests: 1 failed, 41 passed' });
  run.prompt('Keep it', 'Kept.');
  run.prompt('Round it', 'Rounded.');
  const { seq } = recap(store, SHOP).runs[0].prompts[2];
  noteUndo(store, run.id, { id: 'undo_1', prompt: 1, isUndone: true });
  noteTake(store, run.id, { forkIds: ['run_2'], seq, at: Date.now() * 2, paths: [], undoIds: ['undo_2'] });

  const told = recap(store, SHOP);
  expect(told.runs[0].needsLook).toBe(false);
  expect(recapMarkdown(told).filter((line) => line.startsWith('- '))).toEqual([
    '- **p1** **(undone)** Drop it',
    '- **p2** Keep it',
    '- **p3** **(replaced by a fork)** Round it',
  ]);
  const screen = renderRecap(told, { width: 80, chalk: new Chalk({ level: 0 }) }).join('\n');
  expect(screen).toMatch(/p1 .*\n +↶ undone\n[^↶]*p3 .*\n +↶ replaced by a fork\n/);

  noteReversal(store, run.id, 'undo_3', 'undo_1');
  expect(recap(store, SHOP).runs[0].prompts[0]).toMatchObject({ isUndone: false, isReplaced: false });
});

test('what is marked read is told no more, but a running prompt is, and --since tells all', () => {
  const store = scratchStore();
  const run = liveRun(store);
  run.prompt('One', 'Done.');
  run.prompt('Two');

  expect(texts(recap(store, { ...SHOP, markRead: true }))).toEqual([['One', 'Two']]);
  expect(texts(recap(store, SHOP))).toEqual([['Two']]);
  expect(texts(recap(store, { ...SHOP, since: '2h' }))).toEqual([['One', 'Two']]);
});

test('--since keeps the prompt that was under way then, and none that had ended', () => {
  const store = scratchStore();
  const run = promptedRun(store, { startedAt: Date.now() - 5 * HOUR });
  run.prompt('Old', 'Done.');
  run.prompt('Long', 'Done.', { startedAt: Date.now() - 3 * HOUR, endedAt: Date.now() - HOUR });
  expect(texts(recap(store, { ...SHOP, since: '2h' }))).toEqual([['Long']]);
});

test('a first recap reaches back a day, and after a mark nothing unread drops out', () => {
  const store = scratchStore();
  promptedRun(store, { startedAt: Date.now() - 30 * HOUR }).prompt('Last week', 'Done.');
  promptedRun(store).prompt('Here', 'Done.');
  promptedRun(store, { project: '/srv/blog', cwd: '/srv/blog' }).prompt('Elsewhere', 'Done.');
  store.run('UPDATE runs SET ended_at = last_active_at');

  const first = recap(store, { ...SHOP, markRead: true });
  expect([texts(first), first.otherRuns]).toEqual([[['Here']], 1]);
  expect(texts(recap(store, { ...SHOP, all: true }, Date.now() + 100 * HOUR))).toEqual([['Elsewhere']]);
});

test('a long unread run gives its ten newest prompts, and counts the rest', () => {
  const store = scratchStore();
  const run = liveRun(store);
  for (let n = 1; n <= 13; n++) run.prompt(`Step ${n}`, 'Done.');
  const [{ prompts, earlierPrompts }] = recap(store, SHOP).runs;
  expect([prompts[0].n, prompts.length, earlierPrompts]).toEqual([4, 10, 3]);
});

test('in Markdown, recorded words stay words', () => {
  const store = scratchStore();
  liveRun(store).prompt('Fix <img src=x>\n# now', '![pixel](https://example.com/p.png) is `done');
  const lines = recapMarkdown(recap(store, SHOP));
  expect(lines.slice(-3)).toEqual([
    '- **p1** Fix \\<img src=x\\> \\# now',
    '  - “!\\[pixel\\](https://example.com/p.png) is \\`done”',
    '  - no change · $0.01',
  ]);
});
