import { unzipSync } from 'fflate';
import { expect, test, vi } from 'vitest';
import { getRun } from '#server/store/runs.ts';
import { turnsOfRun } from '#server/store/turns.ts';
import { writeGateway } from '#src/replay/gateway/gateway.ts';
import { packArchive } from '#src/share/trace/archive.ts';
import { exportTrace } from '#src/share/trace/export.ts';
import { listRemote } from '#src/teams/list.ts';
import { pull } from '#src/teams/pull.ts';
import { push } from '#src/teams/push.ts';
import { scratchUser } from '#test/support/cli.ts';
import { assertSound, finishedEchoRun } from '#test/support/recorded.ts';
import { scratchDir, scratchHome, scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';
import { configure, snapshotRun, writeFiles } from '#test/support/snapshots.ts';
import { KEY, mockGateway, said, serve, smallRun } from './support.ts';

const cwd = '/srv/shop';

test('a recorded run is pushed, with its size told first, and pulled; only force replaces it', async () => {
  const { env, calls, archives } = await mockGateway();
  const [mine, theirs] = [scratchStore(), scratchStore()];
  const run = (await finishedEchoRun(mine, scratchDir(), 'one', `two sk-ant-api03-${'Ab1'.repeat(12)}`)).run();
  const told = [];
  const pushed = await push(mine, run, { env, onPacked: ({ bytes }) => told.push(bytes, calls.length) });
  const first = archives.get(run.id);
  expect(told).toEqual([first.length, 0]);
  expect(pushed).toMatchObject({ replaced: false, fs: false, secrets: [] });
  expect((await push(mine, run, { env })).replaced).toBe(true);
  expect(archives.get(run.id)).toEqual(first);

  expect(await pull(theirs, run.id, { env, cwd })).toMatchObject({ turns: 2, integrity: 'verified', replaced: false });
  await expect(pull(theirs, run.id, { env, cwd })).rejects.toMatchObject({ code: 'run-exists' });
  expect((await pull(theirs, run.id, { env, cwd, force: true })).replaced).toBe(true);
  expect(turnsOfRun(theirs, run.id)).toHaveLength(2);
  await expect(pull(theirs, 'run_000000', { env, cwd })).rejects.toMatchObject({ code: 'no-remote-run' });
});

test('a web page does not pass for a gateway that took the run', async () => {
  const { url } = await serve((_call, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end('Log in'),
  );
  const store = scratchStore();
  await expect(push(store, smallRun(store), { env: { ORCA_GATEWAY_KEY: KEY }, gateway: url })).rejects.toThrow(
    /web page/,
  );
});

test('snapshots travel only when asked for', async () => {
  const { env, archives } = await mockGateway();
  const [store, folder] = [scratchStore(), scratchDir()];
  const run = getRun(store, (await snapshotRun(store, folder, () => writeFiles(folder, { a: 'a' }))).id);
  for (const fs of [false, true]) {
    expect((await push(store, run, { env, fs })).fs).toBe(fs);
    expect(Object.keys(unzipSync(archives.get(run.id))).some((name) => name.includes('/fs/'))).toBe(fs);
  }
  expect((await pull(scratchStore(), run.id, { env, cwd })).integrity).toBe('verified');
});

test('a secret in any snapshot stops a push with the files, and a digest in one does not', async () => {
  const { env, calls } = await mockGateway();
  const [store, folder] = [scratchStore(), scratchDir()];
  writeFiles(folder, { 'src/a.ts': `ghp_${'Ab1'.repeat(12)}`, lock: 'sha512-Zk3vQ8mXw2LpR7tYb5NcJ9hGd4FsA6eK' });
  const run = getRun(store, (await snapshotRun(store, folder, () => writeFiles(folder, { 'src/a.ts': 'gone' }))).id);
  await expect(push(store, run, { env, fs: true })).rejects.toMatchObject({ code: 'secrets-found' });
  expect(calls).toEqual([]);
  expect((await push(store, run, { env })).secrets).toEqual([]);
  expect((await push(store, run, { env, fs: true, force: true })).secrets).toEqual([
    { rule: 'github_token', where: 'the file src/a.ts', count: 1 },
  ]);
});

test('a secret stops a push, is not repeated, and passes only with force', async () => {
  const gateway = await mockGateway();
  const store = scratchStore();
  const run = smallRun(store, {}, 'it is plum-pudding-42');
  const env = { ...gateway.env, DB_PASSWORD: 'plum-pudding-42' };
  const error = await push(store, run, { env }).catch((caught) => caught);
  expect(error.code).toBe('secrets-found');
  expect(error.message).not.toContain('plum');
  const shaped = smallRun(store, { args: [`ghp_${'Ab1'.repeat(12)}`] });
  await expect(push(store, shaped, gateway)).rejects.toThrow(/github_token in 1 place/);
  expect(gateway.calls).toEqual([]);
  expect((await push(store, run, { env, force: true })).secrets).toMatchObject([{ rule: 'known_secret' }]);
  expect(gateway.calls[0].url).toBe('/api/replay/runs?force=1');
});

test('there is no default, nothing is anonymous, and a key goes only to its own host', async () => {
  const [own, other] = [await mockGateway(), await mockGateway()];
  const home = scratchHome();
  const codeOf = (options) =>
    listRemote(home, options).then(
      () => 'ok',
      ({ code }) => code,
    );
  expect(await codeOf({ env: { ORCA_GATEWAY_KEY: KEY } })).toBe('no-remote');
  expect(await codeOf({ env: {}, gateway: other.url })).toBe('no-key');
  expect(await codeOf({ env: own.env, gateway: other.url })).toBe('no-key');
  expect(await codeOf({ env: { ORCA_GATEWAY_KEY: KEY }, gateway: own.url })).toBe('ok');
  expect(await codeOf({ env: { ORCA_GATEWAY_KEY: 'wrong' }, gateway: own.url })).toBe('remote-denied');
  writeGateway(home, { url: own.url, key: KEY });
  expect(await codeOf({ env: { ORCA_GATEWAY_KEY: 'for-another' } })).toBe('ok');
  expect(await codeOf({ env: {}, gateway: other.url })).toBe('no-key');
  configure(home, `[remote]\nbucket = "s3://runs"\nendpoint = "${other.url}"`);
  expect(await codeOf({ env: { AWS_ACCESS_KEY_ID: 'a', AWS_SECRET_ACCESS_KEY: 'b' } })).toBe('no-key');
  const moved = await serve(({ url }, response) => response.writeHead(307, { location: other.url + url }).end('moved'));
  expect(await codeOf({ env: { ORCA_GATEWAY_KEY: KEY }, gateway: moved.url })).toBe('remote-redirect');
  expect(other.calls).toEqual([]);
});

test('an oversized archive, and one that holds another run, store nothing', async () => {
  const { env, archives } = await mockGateway();
  const store = scratchStore();
  const run = smallRun(store);
  archives.set('run_000000', packArchive('run_000000', await exportTrace(store, run)));
  await expect(pull(store, 'run_000000', { env, cwd, force: true })).rejects.toMatchObject({ code: 'bad-trace' });
  const huge = await serve((_call, response) => response.writeHead(200, { 'content-length': 2 ** 32 }).write('PK'));
  const options = { env: { ORCA_GATEWAY_KEY: KEY }, gateway: huge.url, cwd };
  await expect(pull(store, 'run_000000', options)).rejects.toMatchObject({ code: 'too-large' });
  expect(store.all('SELECT id, kind FROM runs')).toEqual([{ id: run.id, kind: 'launch' }]);
});

test('list --remote pages, filters by source, and shows layers', async () => {
  const { env } = await mockGateway([
    { run_key: 'run_00000a', source: 'gateway', layers: ['model', 'route'], first_ts: 0, created_at: 1_780_000_000 },
    { source: 'gateway' },
    { run_key: 'run_00000b', source: 'upload', models: null, outcome: 'exit 1' },
  ]);
  const home = scratchHome();
  const first = { runs: [{ startedAt: 1_780_000_000_000 }], skipped: 1, nextPage: 2 };
  expect(await listRemote(home, { env, limit: 2 })).toMatchObject(first);
  expect(await listRemote(home, { env, limit: 2, page: 2 })).toMatchObject({
    runs: [{ runId: 'run_00000b', runKey: 'run_00000b' }],
    nextPage: null,
  });
  const user = scratchUser({ ...env, TZ: 'UTC' });
  expect((await user.run(['list', '--remote', '--source', 'gateway'])).stdout.split('\n')).toEqual([
    'RUN         STARTED           SOURCE   APP  TURNS  TOOLS  LAYERS       MODELS  OUTCOME',
    'run_00000a  2026-05-28 20:26  gateway  —        —      —  model,route  —       —',
    'Skipped 1 entry that named no run.',
  ]);
  expect((await user.json(['list', '--source', 'upload'])).error.code).toBe('usage');
});

test('a pull that is killed as it writes leaves the old run or the new one', async () => {
  const { env } = await mockGateway();
  const mine = scratchStore();
  const long = seedRun(mine);
  mine.transaction(() => {
    for (let count = 0; count < 300; count++) long.turn({ input: said(`step ${count}`) });
  });
  await push(mine, getRun(mine, long.id), { env });
  const user = scratchUser(env);
  const theirs = scratchStore(user.home);
  smallRun(theirs, { id: long.id });

  function isWriting() {
    try {
      theirs.exec('PRAGMA busy_timeout = 0; BEGIN IMMEDIATE; ROLLBACK');
      return false;
    } catch {
      return true;
    }
  }
  const child = user.run(['pull', long.id, '--force']);
  await vi.waitUntil(() => isWriting() || child.exitCode !== null, { interval: 2, timeout: 50_000 });
  child.kill('SIGKILL');
  expect((await child).signal).toBe('SIGKILL');
  expect([2, 300]).toContain(turnsOfRun(theirs, long.id).length);
  assertSound(theirs);
  expect(await user.json(['pull', long.id, '--force'])).toMatchObject({ turns: 300, replaced: true });
});
