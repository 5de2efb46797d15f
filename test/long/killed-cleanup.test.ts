import { cpSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { execaNode } from 'execa';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { distFile } from '#server/config/home.ts';
import { usage } from '#server/ledger/usage.ts';
import { collectGarbage } from '#server/retention/gc.ts';
import { filesOf } from '#server/snapshots/checkpoints.ts';
import { git } from '#server/snapshots/git.ts';
import { snapshotStoreOf } from '#server/snapshots/snapshot-store.ts';
import { readTreeFile } from '#server/snapshots/trees.ts';
import { packRuns } from '#server/store/cleanup/pack-runs.ts';
import { isLocked } from '#server/store/lock.ts';
import { getRun } from '#server/store/runs.ts';
import { openStore } from '#server/store/store.ts';
import { scratchUser } from '#test/support/cli.ts';
import { code, random } from '#test/support/load.mjs';
import { assertSound, everythingIn, finishedEchoRun } from '#test/support/recorded.ts';
import { scratchDir, scratchHome, scratchStore } from '#test/support/scratch.ts';
import { snapshotRun, writeFiles } from '#test/support/snapshots.ts';

const TURNS = 60;
const KILLS = 3;

async function history() {
  const [store, root] = [openStore(scratchHome()), scratchDir()];
  const prompts = Array.from({ length: TURNS }, (_, count) => `step ${count} zebraquokka`);
  const [old, kept] = await Promise.all([
    finishedEchoRun(store, root, 'same start', ...prompts),
    finishedEchoRun(store, root, 'same start', 'kept'),
  ]);
  const oldFiles = await snapshotRun(store, writeFiles(root, { both: 'both', own: 'old' }));
  const keptFiles = (await snapshotRun(store, writeFiles(root, { own: 'kept' }))).run();
  store.run('UPDATE runs SET last_active_at = 1, ended_at = 1 WHERE id IN (?, ?)', old.id, oldFiles.id);
  const { turns } = usage(store).totals;
  await packRuns(store);
  store.close();
  return { home: store.home, old: [old.id, oldFiles.id], kept, keptFiles, turns };
}

/** Resolves with the time at which the command began to change things. */
async function whenWorking(user, child) {
  const hasBegun = () => child.exitCode !== null || isLocked(user.home, 'retention');
  await vi.waitFor(() => expect(hasBegun()).toBe(true), { timeout: 30_000, interval: 2 });
  return performance.now();
}

test('gc, rm and scrub can each be killed at any moment, and finish when they are run again', async () => {
  const { home, old, kept, keptFiles, turns } = await history();
  const copy = () => {
    const user = scratchUser();
    cpSync(home.dataDir, user.home.dataDir, { recursive: true });
    return user;
  };
  const commands = {
    gc: { args: ['gc', '--older-than', '1d'], turnsLeft: turns },
    rm: { args: ['rm', ...old], turnsLeft: turns - TURNS - 2 },
    scrub: { args: ['scrub', old[1], '--match', 'zebraquokka', '--drop-fs'], turnsLeft: turns },
  };

  for (const [name, { args, turnsLeft }] of Object.entries(commands)) {
    const [undisturbed, user] = [copy(), copy()];
    const whole = undisturbed.run(args);
    const began = await whenWorking(undisturbed, whole);
    await whole;
    const lasts = performance.now() - began;

    const store = scratchStore(user.home);
    const isDone = () => name === 'rm' && old.some((id) => !getRun(store, id));
    for (const share of fc.sample(fc.integer({ min: 0, max: 80 }), {
      seed: name.length,
      numRuns: KILLS,
      unbiased: true,
    })) {
      if (isDone()) break;
      const child = user.run(args);
      await whenWorking(user, child);
      await sleep((lasts * share) / 100);
      child.kill('SIGKILL');
      await child;
      assertSound(store);
    }
    if (isDone()) await collectGarbage(store);
    else expect((await user.run(args)).exitCode).toBe(0);

    const expected = scratchStore(undisturbed.home);
    for (const table of ['runs', 'turns', 'events', 'links', 'pieces', 'packs']) {
      expect(store.value(`SELECT count(*) FROM ${table}`), `${name} ${table}`).toBe(
        expected.value(`SELECT count(*) FROM ${table}`),
      );
    }
    expect(usage(store).totals.turns).toBe(turnsLeft);
    expect(store.value('SELECT count(*) FROM turns WHERE run_id = ? AND request_tail IS NOT NULL', kept.id)).toBe(2);
    const snapshotStore = snapshotStoreOf(user.home, keptFiles);
    expect(String(await readTreeFile(snapshotStore, filesOf(store, keptFiles).last.tree, 'both'))).toBe('both');
    await git(snapshotStore, ['fsck', '--no-dangling']);
    if (name === 'scrub') expect(everythingIn(store)).not.toContain('quokka');
  }
}, 180_000);

test('packing can be killed at any moment, and carries on when it is run again', async () => {
  const [store, r] = [scratchStore(), random('packing')];
  const run = await finishedEchoRun(store, scratchDir(), ...Array.from({ length: 100 }, () => code(r, 1500)));
  const responses = run.responses();
  const packs = () => store.value('SELECT count(*) FROM packs');
  const loose = () => store.value("SELECT count(*) FROM pieces WHERE typeof(data) = 'blob'");
  const startIndexer = () =>
    execaNode(distFile('indexer.js'), [store.home.dataDir], { reject: false, nodeOptions: [] });

  for (let kills = 0; kills < KILLS; kills++) {
    const [before, child] = [packs(), startIndexer()];
    await vi.waitFor(() => expect(packs()).toBeGreaterThan(before), { timeout: 30_000, interval: 1 });
    await sleep(r.int(0, 5));
    child.kill('SIGKILL');
    await child;
    assertSound(store);
  }
  const left = loose();
  await startIndexer();

  expect(loose()).toBeLessThan(left);
  expect([run.requests(), run.responses()]).toEqual([run.sent, responses]);
}, 180_000);
