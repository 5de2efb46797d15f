import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Chalk } from 'chalk';
import { expect, test } from 'vitest';
import { promptPage, runRow, stepPage } from '#server/hub/views/runs.ts';
import { turnPage } from '#server/hub/views/turns.ts';
import { formatFiles } from '#server/model/prompt.ts';
import { seqAt } from '#server/prompts/position.ts';
import { promptsOf } from '#server/prompts/prompts.ts';
import { search } from '#server/search/search.ts';
import { detailOf } from '#server/signals/detail.ts';
import { status } from '#server/signals/status.ts';
import { listCheckpoints } from '#server/snapshots/checkpoints.ts';
import { tryLock } from '#server/store/lock.ts';
import { getRun } from '#server/store/runs.ts';
import { turnsOfRun } from '#server/store/turns.ts';
import { removeTurn } from '#server/store/write/remove-turn.ts';
import { blamePlace } from '#src/review/blame-line.ts';
import { diffRun, patchOfRun } from '#src/review/diff.ts';
import { listEvents } from '#src/review/events.ts';
import { showRun } from '#src/review/show.ts';
import { renderDetail } from '#src/tui/mission-control/detail.ts';
import { scratchDir, scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';
import { observedRun, tick, writeFiles } from '#test/support/snapshots.ts';

const words = (text) => [{ type: 'text', text }];
const typed = (...texts) => texts.map((text) => ({ role: 'user', blocks: words(text) }));
const edit = (id, file_path) => ({ type: 'tool-call', id, name: 'Edit', input: { file_path } });
const result = (callId, isError = false) => ({ type: 'tool-result', callId, content: words('x'), isError });

function seeded() {
  const store = scratchStore();
  const run = seedRun(store);
  const ask = (text, reply = 'Done.', rest = {}) => run.turn({ input: typed(text), reply: words(reply), ...rest });
  return { store, run, ask, prompts: (filter) => promptsOf(store, getRun(store, run.id), filter) };
}

test('a prompt is over once its next request has been rejected, unless the agent goes on', () => {
  const { run, prompts } = seeded();
  const intercept = (action) => run.apply({ op: 'event', at: Date.now(), event: { kind: 'intercept', action } });
  run.turn({ input: typed('Fix the cart'), reply: [edit('a', 'cart.js')] });

  intercept('held');
  expect(prompts()).toMatchObject([{ outcome: 'running' }]);
  intercept('rejected');
  expect(prompts()).toMatchObject([{ outcome: 'interrupted' }]);
  run.turn({ input: [{ role: 'user', blocks: [result('a')] }], reply: [edit('b', 'tax.js')] });
  expect(prompts()).toMatchObject([{ outcome: 'running' }]);
});

test('each prompt has its words, outcome and cost, and without snapshots the files of its edits that worked', () => {
  const { run, ask, prompts } = seeded();
  run.turn({ input: typed('Fix\nthe cart'), reply: [edit('a', '/srv/shop/src/cart.js'), edit('b', 'tax.js')] });
  run.turn({ input: [{ role: 'user', blocks: [result('a'), result('b', true)] }], reply: words('Fixed.') });
  run.turn({ input: typed('<bash-input>ls</bash-input>'), reply: words('I see src.') });
  ask('Again', '', { outcome: 'aborted', usage: null });
  ask('Pay', '', { outcome: 'error', error: 'No credit', usage: null });
  run.turn({ input: typed('Last'), open: true });

  expect(prompts()).toMatchObject([
    {
      n: 1,
      text: 'Fix\nthe cart',
      reply: 'Fixed.',
      outcome: 'answered',
      costUsd: 0.03,
      files: [{ path: 'src/cart.js' }],
    },
    { n: 2, reply: null, outcome: 'interrupted', costUsd: null, files: [] },
    { n: 3, outcome: 'error', error: 'No credit' },
    { n: 4, outcome: 'running', endedAt: null },
  ]);
  expect(prompts({ last: 2 })).toEqual(prompts().slice(2));
  expect(prompts({ afterSeq: prompts()[0].seq })).toEqual(prompts().slice(1));
  expect(prompts({ n: 2 })).toEqual([prompts()[1]]);
});

test('a command that no snapshot saw is not said to have changed nothing', () => {
  const { run, ask, prompts } = seeded();
  run.turn({
    input: typed('Build'),
    reply: [{ type: 'tool-call', id: 'a', name: 'Bash', input: { command: 'make' } }],
  });
  ask('Why?');

  expect(prompts().map(formatFiles)).toEqual(['files unknown', 'no change']);
});

test("a prompt before a compaction's summary is new, unless it is a copy of the one being worked on", () => {
  const { store, run, ask, prompts } = seeded();
  const summarized = (text) => typed(text, 'This session is being continued from an earlier one.');
  ask('Go on', 'Done.', { stopReason: 'end_turn' });
  run.turn({ input: summarized('Go on'), reply: [edit('a', 'cart.js')], stopReason: 'tool_use' });
  run.turn({ input: summarized('Go on'), reply: [edit('b', 'cart.js')], stopReason: 'tool_use' });
  run.turn({ input: summarized('Feed\nthe wombat'), reply: words('Fed.') });

  expect(prompts().map(({ text }) => text)).toEqual(['Go on', 'Go on', 'Feed\nthe wombat']);
  expect(search(store, { text: 'wombat' }).hits).toMatchObject([{ prompt: 3 }]);
});

test("a subagent's turn that is stored late counts for the prompt of its time", () => {
  const { run, ask, prompts } = seeded();
  ask('One');
  ask('Two');
  run.turn({ lane: { kind: 'subagent', id: 's', label: null }, startedAt: run.startedAt + 1200 });

  expect(prompts().map(({ costUsd }) => costUsd)).toEqual([0.02, 0.01]);
});

test("the first release's prompts are read clean, and keep their numbers when one is added or removed", () => {
  const { store, run, ask, prompts } = seeded();
  for (const text of ['One', 'Replaced', 'Two', 'Three']) ask(text);
  const old = ['/model sonnet One', '<bash-input>ls</bash-input>', '<ide_selection>a</ide_selection> Two', 'Three'];
  for (const [index, text] of old.entries()) {
    store.run("UPDATE events SET data = json_object('text', ?) WHERE data ->> 'n' = ?", text, index + 1);
  }
  const listed = () => prompts().map(({ n, text }) => `${n} ${text}`);
  ask('Four');

  expect(listed()).toEqual(['1 One', '2 Two', '3 Three', '4 Four']);
  expect(prompts({ last: 2 }).map(({ n }) => n)).toEqual([3, 4]);
  expect(listEvents(store, run.id, { kinds: ['prompt'], to: 'p1' }).events[0]).toMatchObject({
    prompt: 1,
    detail: 'One',
  });
  removeTurn(store, run.id, turnsOfRun(store, run.id)[2].id);
  expect(listed()).toEqual(['1 One', '3 Three', '4 Four']);
});

test('events, search hits and the dashboard name the prompt, and a prompt stands for its first request', () => {
  const { store, run, ask, prompts } = seeded();
  ask('One');
  ask('Two', 'A wombat.');
  ask('Three', '', { outcome: 'error', usage: null });

  const { events } = listEvents(store, run.id, { from: 'p2', to: 'p2' });
  expect(events.map(({ kind, prompt }) => `${prompt} ${kind}`)).toEqual([
    '2 prompt',
    '2 model.request',
    '2 model.response',
  ]);
  expect([seqAt(store, run.id, 'p2'), prompts()[1].seq]).toEqual([events[1].seq, events[1].seq]);
  expect(() => seqAt(store, run.id, 'p4')).toThrow('has no prompt p4. Its last is p3.');
  expect(search(store, { text: 'wombat' }).hits).toMatchObject([{ prompt: 2 }]);
  expect(stepPage(store, run.id, -1, 99).items.flatMap(({ kind, label }) => (kind === 'prompt' ? label : []))).toEqual([
    'p1',
    'p2',
    'p3',
  ]);
  expect(turnPage(store, run.id, -1, 99).items.map(({ promptNumber }) => promptNumber)).toEqual([1, 2, 3]);
  const page = (before) => promptPage(store, getRun(store, run.id), before, 2);
  expect(page(undefined)).toEqual({ items: prompts().slice(1).reverse(), next: '2' });
  expect(page(2)).toEqual({ items: [prompts()[0]], next: null });
  expect(runRow(store, getRun(store, run.id)).turns).toBe(3);
});

test("Mission Control's detail has the newest prompts, each with its last words and its own calls", async () => {
  const { store, run, ask } = seeded();
  const lock = tryLock(store.home, run.id);
  run.turn({ input: typed('Fix the cart'), reply: [edit('a', 'cart.js')] });
  run.turn({ input: [{ role: 'user', blocks: [result('a')] }], reply: words('Fixed.') });
  ask('Drop v1', 'Keep the route?');
  const [agent] = (await status(store)).agents;
  const frame = { width: 100, height: 20, chalk: new Chalk({ level: 0 }) };
  const lines = renderDetail(agent, detailOf(store, agent, Date.now()), Date.now(), frame);
  lock.release();

  expect(lines.slice(-6).map((line) => line.replace(/ +/g, ' '))).toEqual([
    'p2 Drop v1 no change $0.01',
    ' “Keep the route?”',
    'p1 Fix the cart 1 file $0.02',
    ' “Fixed.”',
    ' cart.js',
    ' ✓ Edit(cart.js)',
  ]);
});

test.each([
  ['call', (run) => run.turn({ lane: { kind: 'side', id: null, label: 'compaction' } })],
  [
    'event',
    (run) =>
      run.apply({
        op: 'event',
        at: run.startedAt + 1900,
        event: { kind: 'compaction', trigger: null, tokensBefore: null },
      }),
  ],
])('after a compaction %s, no reader gives the old context size', async (_name, compact) => {
  const { store, run, ask } = seeded();
  const lock = tryLock(store.home, run.id);
  async function readings() {
    const [{ context, signals, weather }] = (await status(store)).agents;
    const stored = getRun(store, run.id);
    return [
      showRun(store, stored).context?.tokens ?? null,
      context.tokens,
      context.trend.at(-1),
      runRow(store, stored).contextShare,
      signals.length,
      weather === 'sunny',
    ];
  }
  ask('One', 'Done.', { usage: { input: 190_000 } });
  expect(await readings()).toEqual([190_000, 190_000, 0.95, 0.95, 1, false]);

  compact(run);
  expect(await readings()).toEqual([null, null, null, null, 0, true]);
  ask('Two', 'Done.', { usage: { input: 9000 } });
  expect((await readings()).slice(0, 2)).toEqual([9000, 9000]);
  lock.release();
});

test("a prompt's files, diff and blame hold its own net change, and not the user's edits between prompts", async () => {
  const store = scratchStore();
  const cwd = writeFiles(scratchDir(), { 'a.txt': 'one\n}\n' });
  const live = observedRun(store, cwd);
  const write = (files, rest) =>
    live.turn({ calls: [['Bash', { command: 'sh make' }]], act: () => writeFiles(cwd, files), ...rest });
  await write({ 'a.txt': 'one\n}\ndraft\n', 'src/b.txt': 'b\n' }, { input: typed('First') });
  await write({ 'a.txt': 'one\n}\ntwo\n}\n' });
  await live.turn({ text: 'Paris.' });
  writeFiles(cwd, { 'a.txt': 'mine\none\n}\ntwo\n}\n', 'mine.txt': 'x\n' });
  await tick();
  await write({ 'a.txt': `${readFileSync(join(cwd, 'a.txt'))}three\n}\n` }, { input: typed('Second') });
  await live.turn({ text: 'Added.' });
  await live.turn({ input: typed('Third'), text: 'No need.' });
  const run = await live.end();
  const counts = ({ files }) => files.map(({ path, insertions, deletions }) => `${path} +${insertions} -${deletions}`);
  const expected = [['a.txt +2 -0', 'src/b.txt +1 -0'], ['a.txt +2 -0'], []];

  expect(promptsOf(store, run).map(counts)).toEqual(expected);
  expect((await Promise.all(['p1', 'p2', 'p3'].map((prompt) => diffRun(store, run, { prompt })))).map(counts)).toEqual(
    expected,
  );
  const inSrc = String(await patchOfRun(store, run, { prompt: 'p1', paths: ['.'], cwd: join(cwd, 'src') }));
  expect(inSrc.match(/^diff .*/gm)).toEqual(['diff --git a/src/b.txt b/src/b.txt']);
  expect(await patchOfRun(store, run, { prompt: 'p3' })).toHaveLength(0);
  expect(counts(await diffRun(store, run, { from: 'p2', to: 'p3' }))).toEqual(['a.txt +2 -0']);
  expect(
    listCheckpoints(store, run).checkpoints.flatMap(({ prompt, startsPrompt }) => (startsPrompt ? prompt : [])),
  ).toEqual([1, 2, 3]);

  const writerOf = async (line) => (await blamePlace(store, { cwd, path: `a.txt:${line}` })).changes;
  expect(await writerOf(1)).toMatchObject([{ prompt: null, call: null }]);
  expect(await writerOf(3)).toEqual([]);
  expect(await writerOf(5)).toMatchObject([{ prompt: { n: 1, text: 'First' } }]);
  expect(await writerOf(7)).toMatchObject([{ prompt: { n: 2, text: 'Second' }, said: null }]);
  await expect(writerOf(8)).rejects.toThrow('has 7 lines');
});

test("a prompt's files and diff leave out those that another agent's edit or command named meanwhile", async () => {
  const [store, cwd] = [scratchStore(), scratchDir()];
  const [mine, other] = [observedRun(store, cwd), observedRun(store, cwd)];
  const writing = (path, name, input) => ({ calls: [[name, input]], act: () => writeFiles(cwd, { [path]: 'x\n' }) });
  await mine.turn({ input: typed('Test'), calls: [['Bash', { command: 'npm test both.js' }]] });
  await other.turn({ input: typed('Write'), ...writing('edited.js', 'Write', { file_path: 'edited.js' }) });
  await other.turn(writing('echoed.js', 'Bash', { command: 'echo x >echoed.js' }));
  await other.turn(writing('both.js', 'Write', { file_path: 'both.js' }));
  await other.turn(writing('unnamed.js', 'Bash', { command: 'make lib/unnamed.js' }));
  await other.turn({ text: 'Written.' });
  await mine.turn({ text: 'Tested.' });
  const [run] = await Promise.all([mine.end(), other.end()]);

  const doubtful = ['both.js', 'unnamed.js'].map((path) => ({ path, shared: true }));
  expect(promptsOf(store, run)[0].files).toMatchObject(doubtful);
  expect((await diffRun(store, run, { prompt: 'p1' })).files).toMatchObject(doubtful);
  const sure = promptsOf(store, other.run())[0].files.flatMap(({ path, shared }) => (shared ? [] : path));
  expect(sure).toEqual(['both.js', 'echoed.js', 'edited.js']);
});
