import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AwsClient } from 'aws4fetch';
import { execa } from 'execa';
import { beforeAll, expect, test, vi } from 'vitest';
import { packArchive } from '#src/share/trace/archive.ts';
import { exportTrace } from '#src/share/trace/export.ts';
import { listRemote } from '#src/teams/list.ts';
import { pull } from '#src/teams/pull.ts';
import { push } from '#src/teams/push.ts';
import { smallRun } from '#test/src/teams/support.ts';
import { scratchUser } from '#test/support/cli.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { configure } from '#test/support/snapshots.ts';

const WEED = join(import.meta.dirname, '.seaweedfs/bin/weed');
const [ID, SECRET] = ['team', 'team-secret-1'];
const s3 = new AwsClient({ accessKeyId: ID, secretAccessKey: SECRET, service: 's3', retries: 0 });
let endpoint = '';

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer());
  await Promise.all(servers.map((server) => new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))));
  return ports;
}

async function put(path, body) {
  const response = await s3.fetch(`${endpoint}/${path}`, { method: 'PUT', body });
  expect(response.status, await response.text()).toBe(200);
}

beforeAll(async () => {
  const dir = mkdtempSync(join(tmpdir(), 'hl-s3-'));
  const identity = { name: 't', credentials: [{ accessKey: ID, secretKey: SECRET }], actions: ['Admin'] };
  writeFileSync(join(dir, 's3.json'), JSON.stringify({ identities: [identity] }));
  const ports = await freePorts(8);
  const listeners = ['master', 'volume', 'filer', 's3'].flatMap((name, at) => [
    `-${name}.port=${ports[at]}`,
    `-${name}.port.grpc=${ports[at + 4]}`,
  ]);
  const alone = ['-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.peers=none', '-master.telemetry=false'];
  const small = ['-master.volumeSizeLimitMB=64', '-volume.max=32', '-s3.port.iceberg=0'];
  const args = ['server', `-dir=${dir}`, '-s3', '-s3.config=s3.json', ...alone, ...small, ...listeners];
  const weed = execa(WEED, args, { cwd: dir, reject: false, killSignal: 'SIGKILL' });
  endpoint = `http://127.0.0.1:${ports[3]}`;
  const died = weed.then(({ message }) => Promise.reject(new Error(message)));
  await Promise.race([died, vi.waitFor(() => put('runs'), { timeout: 60_000, interval: 200 })]);
  return async () => {
    weed.kill();
    await weed;
    rmSync(dir, { recursive: true });
  };
});

const awsEnv = () => ({ AWS_ENDPOINT_URL: endpoint, AWS_ACCESS_KEY_ID: ID, AWS_SECRET_ACCESS_KEY: SECRET });

test('one user pushes to the bucket, and another lists, pulls and shows the run', async () => {
  const mine = scratchUser({ HERDLENS_S3_ACCESS_KEY_ID: ID, HERDLENS_S3_SECRET_ACCESS_KEY: SECRET });
  const run = smallRun(scratchStore(mine.home));
  configure(mine.home, `[remote]\nbucket = "s3://runs/shop"\nendpoint = "${endpoint}"`);
  const pushed = await mine.run(['push', run.id]);
  expect(pushed.stderr).toMatch(/^Sending run_\w+ to s3:\/\/runs\/shop\/ .*: 1 file, [\d.]+ (Ki)?B, no snapshots\.$/);
  expect(pushed.exitCode).toBe(0);

  const theirs = scratchUser(awsEnv());
  const where = ['--bucket', 's3://runs/shop'];
  expect((await theirs.json(['list', '--remote', ...where])).runs).toMatchObject([
    { runKey: run.id, startedAt: run.startedAt, turns: 2, toolCalls: 1, layers: ['model'], outcome: 'exit 0' },
  ]);
  expect(await theirs.json(['pull', run.id, ...where])).toMatchObject({ turns: 2, integrity: 'verified' });
  expect((await theirs.run(['show', run.id, '--events'])).stdout).toContain('ls apricot');
});

test("an earlier release's ZIP is pulled, is emptied by a push, and counts again when that release pushes after it", async () => {
  const store = scratchStore();
  const options = { env: awsEnv(), bucket: 's3://runs/old', cwd: '/srv/shop' };
  const run = smallRun(store);
  const [key, zip] = [`runs/old/runs/${run.id}.orca.zip`, packArchive(run.id, await exportTrace(store, run))];
  const pulledBytes = async () => (await pull(scratchStore(), run.id, options)).bytes;
  await put(key, zip);
  expect(await pulledBytes()).toBe(zip.length);

  const pushed = await push(store, run, options);
  expect([pushed.replaced, await pulledBytes()]).toEqual([true, pushed.bytes]);
  expect(await (await s3.fetch(`${endpoint}/${key}`)).text()).toBe('');
  expect(await (await s3.fetch(`${endpoint}/runs/old/runs/${run.id}.herdlens`)).text()).toMatch(/^herdlens run 1\n/);

  await put(key, zip);
  expect(await pulledBytes()).toBe(zip.length);
});

test('the list is newest first and paged, past files that are not ours', async () => {
  const store = scratchStore();
  const options = { env: awsEnv(), bucket: 's3://runs/paged' };
  const runs = [3, 2, 1].map((day) => smallRun(store, { startedAt: Date.UTC(2026, 0, day) }));
  for (const run of runs) expect((await push(store, run, options)).replaced).toBe(false);
  expect((await push(store, runs[1], options)).replaced).toBe(true);
  for (const stray of ['0a', '0b', '0c', '0d']) await put(`runs/paged/index/${stray}`, 'stray');

  const pages = await Promise.all([1, 2].map((page) => listRemote(store.home, { ...options, limit: 2, page })));
  expect(pages.flatMap((page) => page.runs.map(({ runKey }) => runKey))).toEqual(runs.map(({ id }) => id));
  expect(pages.map(({ nextPage }) => nextPage)).toEqual([2, null]);
  expect((await listRemote(store.home, { ...options, source: 'gateway' })).runs).toEqual([]);
});

test('a wrong key, a missing run and a damaged archive are each named, and store nothing', async () => {
  const store = scratchStore();
  const options = { env: awsEnv(), bucket: 's3://runs', cwd: '/srv/shop' };
  const env = { ...awsEnv(), AWS_SECRET_ACCESS_KEY: 'wrong' };
  await expect(pull(store, 'run_000000', { ...options, env })).rejects.toMatchObject({ code: 'remote-denied' });
  await expect(pull(store, 'run_000000', options)).rejects.toMatchObject({ code: 'no-remote-run' });
  await put('runs/runs/run_000000.orca.zip', 'PK');
  await expect(pull(store, 'run_000000', options)).rejects.toMatchObject({ code: 'bad-trace' });
  expect(store.value('SELECT count(*) FROM runs')).toBe(0);
});
