import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { promptsOf } from '#server/prompts/prompts.ts';
import { recap } from '#server/recap/recap.ts';
import { allSnapshotStores, runsIn } from '#server/snapshots/snapshot-store.ts';
import { followSpells } from '#server/spells/follow.ts';
import { resolveRun } from '#server/store/resolve-run.ts';
import { liveRuns, newestRuns } from '#server/store/runs.ts';
import { blame } from '#src/review/blame.ts';
import { patchOfRun } from '#src/review/diff.ts';
import { scratchDir, scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';

const words = (text) => ({ type: 'text', text });
/** File times are coarser than the clock. */
const tick = () => sleep(15);

function watchedFolder(config = '[snapshots]\nall_panes = true\n') {
  const [store, cwd] = [scratchStore(), scratchDir()];
  mkdirSync(store.home.configDir, { recursive: true });
  writeFileSync(join(store.home.configDir, 'config.toml'), config);
  const errors = [];
  const follower = followSpells(store, 'socket', (error) => errors.push(error));
  onTestFinished(() => follower.close().then(() => expect(errors).toEqual([])));
  const agents = new Map();
  follower.observe([], Date.now());

  /** An agent in a pane, whose states the test tells. `ahead` moves the watcher's clock. */
  function pane(agent, fields = {}) {
    const key = `${agent} ${agents.size}`;
    const place = { socket: 'socket', paneId: key, terminalId: key, pid: agents.size, label: key, agent, cwd };
    const status = { key, cwd, pane: place, link: 'none', runId: null, state: 'idle', ...fields };
    agents.set(key, status);
    async function becomes(state, ahead = 0) {
      await tick();
      status.state = state;
      follower.observe([...agents.values()], Date.now() + ahead);
      await tick();
    }
    async function works(work) {
      await becomes('working');
      await work();
      await becomes('idle');
      await follower.settled();
    }
    return { status, becomes, works };
  }

  const write = (path, text) => writeFileSync(join(cwd, path), text);
  const run = () => resolveRun(store, 'last', cwd);
  const prompts = () => promptsOf(store, run());
  const paths = () =>
    prompts().map(({ files }) => files.map(({ path, shared }) => (shared ? `${path} (shared)` : path)));
  return { store, cwd, follower, pane, write, run, prompts, paths };
}

/** A session whose transcript is being followed. */
function transcriptOf({ store, cwd }) {
  const run = seedRun(store, { kind: 'transcript', project: cwd, cwd });
  const turn = (input, reply) =>
    run.turn({
      source: 'transcript',
      startedAt: Date.now(),
      endedAt: Date.now(),
      input: [{ role: 'user', blocks: [input] }],
      reply: [reply],
    });
  return {
    link: { link: 'transcript', runId: run.id },
    asks: (text, command) => turn(words(text), { type: 'tool-call', id: text, name: 'Bash', input: { command } }),
    answers: (text) =>
      turn({ type: 'tool-result', callId: text, content: [words('ok')], isError: false }, words('Done.')),
  };
}

test("each spell of an unknown agent is a prompt, and what changed between two is nobody's", async () => {
  const folder = watchedFolder();
  const { store, cwd, write, run } = folder;
  const agent = folder.pane('amp');
  await agent.works(() => write('cart.js', 'one\n'));
  await agent.works(() => write('cart.js', 'one\ntwo\n'));
  write('cart.js', 'zero\none\ntwo\n');
  write('mine.txt', 'by hand\n');
  await agent.works(() => write('cart.js', 'zero\none\ntwo\nthree\n'));

  const [{ agent: name, prompts }] = recap(store, { cwd }).runs;
  const change = { files: [{ path: 'cart.js', insertions: 1, deletions: 0 }], outcome: 'answered', costUsd: null };
  expect([name, prompts]).toMatchObject(['amp', [change, change, change]]);
  // The edits by hand came so shortly before the third that they might have been its own.
  expect(prompts.slice(1).map(({ filesCaveat }) => filesCaveat)).toEqual([null, expect.stringContaining('too late')]);
  expect(String(await patchOfRun(store, run(), { prompt: 'p3' }))).toMatch(/@@\n zero\n one\n two\n\+three\n$/);
  expect(blame(store, { path: 'cart.js', cwd }).changes.map(({ prompt }) => prompt.n)).toEqual([3, 2, 1]);
  expect(blame(store, { path: 'mine.txt', cwd }).changes).toEqual([]);
  expect([liveRuns(store), allSnapshotStores(store.home).flatMap(runsIn)]).toEqual([[], [run().id]]);
});

test('a transcript gives a spell its words, and a prompt that Herdr missed is not charged to the next', async () => {
  const folder = watchedFolder();
  const { store, cwd, write } = folder;
  const session = transcriptOf(folder);
  const agent = folder.pane('claude', session.link);
  session.asks('Missed', 'touch quick.txt');
  write('quick.txt', '');
  session.answers('Missed');
  await tick();
  session.asks('Seen', 'touch slow.txt');
  await agent.works(async () => {
    write('slow.txt', 'slow\n');
    await tick();
    session.answers('Seen');
  });

  expect(newestRuns(store, undefined)).toHaveLength(1);
  expect(folder.prompts()).toMatchObject([
    { text: 'Missed', files: [], hasUnseenCommands: true },
    { text: 'Seen', files: [{ path: 'slow.txt', insertions: 1 }], hasUnseenCommands: false, filesCaveat: null },
  ]);
  await expect(patchOfRun(store, folder.run(), { prompt: 'p1' })).rejects.toThrow(/No snapshots were taken around p1/);
  expect(blame(store, { path: 'slow.txt', cwd }).changes).toMatchObject([{ prompt: { n: 2 }, call: { name: 'Bash' } }]);
});

test('a snapshot that came after the first edit says so, as does a spell that holds a second prompt', async () => {
  const folder = watchedFolder();
  const session = transcriptOf(folder);
  session.asks('First', 'touch early.txt');
  await tick();
  folder.write('early.txt', '');
  await folder.pane('claude', session.link).works(() => {
    session.answers('First');
    session.asks('Queued', 'touch late.txt');
    folder.write('late.txt', '');
    session.answers('Queued');
  });

  const [{ filesCaveat, hasUnseenCommands }] = folder.prompts();
  expect([filesCaveat, hasUnseenCommands]).toEqual([expect.stringMatching(/too late.*those of p2/), true]);
});

test("a prompt that pauses and goes on has both spells' changes, and not the pause's", async () => {
  const folder = watchedFolder();
  const session = transcriptOf(folder);
  const agent = folder.pane('claude', session.link);
  session.asks('Long', 'make');
  for (const name of ['a.txt', 'b.txt']) {
    await agent.works(() => {
      folder.write(name, name);
      session.answers('Long');
    });
    folder.write('mine.txt', name);
  }
  expect(folder.paths()).toEqual([['a.txt', 'b.txt']]);
  expect(String(await patchOfRun(folder.store, folder.run(), { prompt: 'p1' }))).not.toContain('mine.txt');
});

test('what changes while it waits at a question, or once another agent works there, is shared', async () => {
  const folder = watchedFolder();
  const [agent, other] = [folder.pane('amp'), folder.pane('codex', { link: 'recorded' })];
  await agent.works(async () => {
    folder.write('own.txt', '1');
    await agent.becomes('blocked');
    folder.write('asked.txt', '2');
    await agent.becomes('working', 1500);
    folder.write('resumed.txt', '3');
    await other.becomes('working', 1500);
    folder.write('both.txt', '4');
  });
  expect(folder.paths()).toEqual([['asked.txt (shared)', 'both.txt (shared)', 'own.txt', 'resumed.txt']]);
});

test('work that is under way when the watcher stops is saved, a deletion too', async () => {
  const folder = watchedFolder();
  folder.write('old.txt', 'old\n');
  await folder.pane('amp').becomes('working');
  rmSync(join(folder.cwd, 'old.txt'));
  await tick();
  await folder.follower.close();
  expect(folder.prompts()).toMatchObject([{ files: [{ path: 'old.txt', deletions: 1 }] }]);
});

test.for([
  ['it is off by default', '', 'working', {}],
  ['snapshots are off', '[snapshots]\nall_panes = true\nenabled = false\n', 'working', {}],
  ['a pane is idle', undefined, 'idle', {}],
  ['a pane only asks', undefined, 'blocked', {}],
  ['a pane is recorded', undefined, 'working', { link: 'recorded' }],
])('no snapshot is taken when %s', async ([, config, state, fields]) => {
  const { store, pane, follower } = watchedFolder(config);
  await pane('amp', fields).becomes(state);
  await follower.close();
  expect(existsSync(join(store.home.dataDir, 'snapshots'))).toBe(false);
});

test('under random edits inside and between spells, each prompt has exactly the files that changed in it', async () => {
  let seed = 4;
  const below = (limit) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % limit;
  };
  const folder = watchedFolder();
  const agent = folder.pane('amp');
  function edit() {
    const names = [...new Set(Array.from({ length: below(4) }, () => `${below(5)}.txt`))].sort();
    for (const name of names) {
      const path = join(folder.cwd, name);
      if (existsSync(path) && below(3) === 0) rmSync(path);
      else folder.write(name, `${existsSync(path) ? readFileSync(path) : ''}${below(1e9)}\n`);
    }
    return names;
  }
  const expected = [];
  for (let spell = 0; spell < 8; spell++) {
    edit();
    // Not waiting for the save, so that spells overlap it.
    await agent.becomes('working');
    expected.push(edit());
    await agent.becomes('idle');
  }
  await folder.follower.settled();
  expect(folder.paths()).toEqual(expected);
});
