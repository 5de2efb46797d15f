// Real builds of the earlier releases, beside a store that this one upgrades and packs.
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { distFile, packageRoot } from '#server/config/home.ts';
import { readRequest } from '#server/store/content.ts';
import { getRun } from '#server/store/runs.ts';
import { listSpools } from '#server/store/spool-files.ts';
import { turnsOfRun } from '#server/store/turns.ts';
import { scratchUser } from '#test/support/cli.ts';
import { conversation, startMock } from '#test/support/load.mjs';
import { assertSound } from '#test/support/recorded.ts';
import { scratchDir, scratchStore } from '#test/support/scratch.ts';

const TURNS = 30;

async function releaseOf(commit, { env, cwd }) {
  const dir = scratchDir();
  await execa('tar', ['-xzf', join(packageRoot(), `test/herdr/${commit}.tgz`), '-C', dir]);
  symlinkSync(join(packageRoot(), 'node_modules'), join(dir, 'node_modules'));
  const options = { env, cwd, extendEnv: false, reject: false, stdin: 'ignore' };
  return (...args) => execa(process.execPath, [join(dir, 'package/dist/herdlens.js'), ...args], options);
}

async function startRecording(herdlens, mock, seed) {
  const child = herdlens('attach', '--json');
  onTestFinished(() => child.kill());
  const [line] = await once(createInterface(child.stdout), 'line');
  const { runId, baseUrl } = JSON.parse(line);
  const turns = [...conversation({ seed, turns: TURNS })];
  return {
    runId,
    sent: turns.map(({ body }) => String(body)),
    async send(from, to) {
      for (const turn of turns.slice(from, to)) {
        mock.expect(turn);
        await (await fetch(baseUrl + turn.path, { method: 'POST', headers: turn.headers, body: turn.body })).text();
      }
    },
    stop: () => child.kill() && child,
  };
}

test.each(['7a1af8d', '3074779', 'e720798'])('%s loses no turn to packing, and harms no pack', async (commit) => {
  const mock = await startMock();
  onTestFinished(mock.close);
  const user = scratchUser({ HERDLENS_UPSTREAM_ANTHROPIC: mock.url });
  const earlier = await releaseOf(commit, user);
  await earlier('list');
  const first = await startRecording(earlier, mock, 1);
  await first.send(0, 20);
  const store = scratchStore(user.home);
  const stored = ({ runId }, count) => vi.waitFor(() => expect(turnsOfRun(store, runId)).toHaveLength(count), 20_000);
  async function schemaAfterIndexing() {
    await execa(process.execPath, [distFile('indexer.js'), user.home.dataDir]);
    return store.value('PRAGMA user_version');
  }

  await stored(first, 20);
  expect(await schemaAfterIndexing()).toBe(1);
  await first.send(20);
  await stored(first, TURNS);

  // It began too late to be waited for, so the store is upgraded while it has it open.
  const second = await startRecording(earlier, mock, 2);
  await second.send(0, 20);
  await stored(second, 20);
  await first.stop();
  expect(await schemaAfterIndexing()).toBe(2);
  await second.send(20);
  await second.stop();

  // It finds the store upgraded, and sends what is already in packs.
  const third = await startRecording(earlier, mock, 1);
  await third.send(0);
  await third.stop();
  expect(listSpools(user.home)).toHaveLength(2);

  const { runId } = first;
  for (const args of [
    ['show', runId],
    ['rm', runId],
    ['gc', '--max-size', '1KB'],
    ['scrub', runId, '--match', 'ledger'],
  ]) {
    expect(await earlier(...args)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('Update herdlens') });
  }

  await user.json(['list']);
  await schemaAfterIndexing();
  expect(store.value('SELECT count(*) FROM packs')).toBeGreaterThan(3);
  for (const { runId, sent } of [first, second, third]) {
    expect(turnsOfRun(store, runId).map((turn) => String(readRequest(store, turn).body))).toEqual(sent);
    expect(getRun(store, runId).gaps).toBe(0);
  }
  assertSound(store);
});
