import { expect, test, vi } from 'vitest';
import { usageReport } from '#server/ledger/usage.ts';
import { checkpointOf } from '#server/prompts/position.ts';
import { createWorkspace } from '#server/snapshots/workspace.ts';
import { getRun } from '#server/store/runs.ts';
import { readTask } from '#src/handoff/task.ts';
import { changesSince } from '#src/replay/fork/changes-since.ts';
import { blamePlace } from '#src/review/blame-line.ts';
import { takeFork } from '#src/review/undo/take.ts';
import { restoreSaved, undoPrompt } from '#src/review/undo/undo.ts';
import { programUser, shell } from '#test/src/replay/program.ts';
import { scratchDir } from '#test/support/scratch.ts';
import { commitAll } from '#test/support/snapshots.ts';
import { contents, numbered, setLine, sh, userAtWork, workingAgent } from '#test/support/undo.ts';

const FILES = { a: numbered('a'), b: numbered('b') };

async function forkOf(store, run, from, command) {
  const { seq, tree } = checkpointOf(store, run, from);
  const { root } = await createWorkspace(store, run, tree, `${scratchDir()}/fork`);
  const fork = workingAgent(store, root, {
    kind: 'fork',
    project: run.project,
    parent: { runId: run.id, seq, model: null },
  });
  await fork.prompt('Try again', command);
  return fork.end();
}

test("a real fork's work replaces the original's attempt", async () => {
  const user = programUser();
  const slow = { delayMs: 150 };
  const { runId } = await user.record([shell('echo 1 > kept', slow), shell('echo 1 > first', slow), { text: 'Done.' }]);
  await user.provide([{}, shell('echo 2 > second', slow), { text: 'Done.' }]);
  const { runId: forkId } = await user.json(['fork', runId, '--yes', '--from', await user.seqAfter(runId, 1)]);

  expect(await user.json(['take', forkId, '--yes'])).toMatchObject({
    files: [
      { path: 'first', action: 'deleted' },
      { path: 'second', action: 'added' },
    ],
  });
  expect(Object.keys(contents(user.cwd))).toEqual(['agent.mjs', 'kept', 'second']);
  const { stdout } = await user.run(['blame', 'first']);
  expect(stdout).toMatch(/you took this fork.*undo: herdlens undo undo_\w+ -- first.*↶ replaced by a fork/s);
  expect(stdout).not.toContain(`herdlens undo ${runId}`);
});

test("it keeps the user's edits from between the prompts and from afterwards, and can be undone", async () => {
  const { store, root, agent } = userAtWork(FILES);
  sh(root, `ln -s ${root}/a link`);
  await agent.prompt('One', 'echo 1 > one');
  await agent.prompt('Two', `${setLine('a', 1, 'original')}; echo 1 > first`);
  sh(root, `${setLine('a', 10, 'between')}; echo mine > notes`);
  await agent.prompt('Three', `${setLine('a', 15, 'original')}; rm b`);
  const run = await agent.end();
  const fork = await forkOf(store, run, 'p2', `${setLine('a', 1, 'fork')}; pwd > second`);
  sh(root, setLine('a', 20, 'after'));
  const before = contents(root);

  const { id, warnings } = await takeFork(store, fork);

  const a = FILES.a.replace('a 1', 'fork').replace('a 10', 'between').replace('a 20', 'after');
  expect(contents(root)).toEqual({
    ...FILES,
    a,
    link: before.link,
    one: '1\n',
    notes: 'mine\n',
    second: `${fork.cwd}\n`,
  });
  expect(warnings).toEqual([`second names the fork's folder, ${fork.cwd}.`]);
  expect(readTask(store, run).prompts.map(({ isReplaced }) => isReplaced)).toEqual([false, true, true]);
  await restoreSaved(store, id);
  expect(contents(root)).toEqual(before);
});

test('it takes a fork of a fork, after the attempt has been undone, and counts it toward a commit only while taken', async () => {
  const { store, root, agent } = userAtWork(FILES);
  await agent.prompt('One', `${setLine('a', 1, 'original')}; echo 1 > same`);
  const run = await agent.end();
  const first = await forkOf(store, run, 'p1', 'echo 1 > first');
  const second = await forkOf(store, first, 'p1', `${setLine('a', 1, 'fork')}; echo 1 > same`);
  await undoPrompt(store, run);

  const { id } = await takeFork(store, second);

  expect(contents(root)).toEqual({ ...FILES, a: FILES.a.replace('a 1', 'fork'), same: '1\n' });

  async function committedRuns() {
    const { rows } = await usageReport(store, { by: 'commit,prompt' });
    return rows.filter(({ commit }) => commit).map(({ prompt }) => prompt.runId);
  }
  commitAll(root);
  expect(await committedRuns()).toContain(second.id);
  await restoreSaved(store, id);
  expect(await committedRuns()).not.toContain(second.id);
});

test("a fork is warned only of the run's own later work, and take names the prompt that it replaces", async () => {
  const { store, root, agent } = userAtWork(FILES);
  await agent.prompt('One', 'echo one > one');
  await agent.prompt('Two', setLine('a', 1, 'two'));
  sh(root, 'rm b; echo mine > notes');
  await agent.prompt('Three');
  const run = await agent.end();
  const warning = async () =>
    (await changesSince({ store, recording: { run } }, checkpointOf(store, run, 'p2'))).laterWork;

  expect(await warning()).toMatch(/^The run went on to change a, and/);
  await undoPrompt(store, run, { prompt: 'p2' });
  sh(root, setLine('a', 20, 'mine'));
  expect(await warning()).toBeUndefined();

  const show = vi.fn();
  await takeFork(store, await forkOf(store, run, 'p2', 'echo fork > fork'), { dryRun: true, show });
  expect(show.mock.lastCall[0].title).toMatch(/did from p2 on$/);
});

test('blame credits a taken fork and marks what was taken back, and a conflict names the take', async () => {
  const { store, root, agent } = userAtWork(FILES);
  await agent.prompt('One', setLine('a', 20, 'kept'));
  await agent.prompt('Two', setLine('a', 10, 'undone'));
  await agent.prompt('Three', setLine('a', 1, 'original'));
  await agent.prompt('Four');
  const run = getRun(store, agent.id);
  const fork = await forkOf(store, run, 'p3', setLine('a', 1, 'fork'));
  const { id } = await takeFork(store, fork);
  await agent.end();
  await undoPrompt(store, run, { prompt: 'p2' });
  const changesOf = async (path) => (await blamePlace(store, { path, cwd: root })).changes;

  const taken = { runId: fork.id, takeId: id, path: `${root}/a`, prompt: { text: 'Try again' } };
  expect(await changesOf('a')).toMatchObject([
    taken,
    { prompt: { n: 3 }, isReplaced: true, isUndone: false },
    { prompt: { n: 2 }, isReplaced: false, isUndone: true },
    { prompt: { n: 1 }, isReplaced: false, isUndone: false, takeId: null },
  ]);
  expect(await changesOf('a:1')).toMatchObject([taken]);
  expect(await changesOf('a:20')).toMatchObject([{ runId: run.id, prompt: { n: 1 } }]);
  expect((await undoPrompt(store, run, { prompt: 'p3' })).warnings).toEqual([
    `You took the fork ${fork.id} later, which changed a. To undo that first: herdlens undo ${id}`,
  ]);

  await restoreSaved(store, id);
  expect(await changesOf('a:1')).toMatchObject([{ runId: run.id, prompt: { n: 3 }, isReplaced: false }]);
});
