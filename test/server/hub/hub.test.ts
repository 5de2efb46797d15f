import { once } from 'node:events';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { homeAt, packageRoot } from '#server/config/home.ts';
import { createApi } from '#server/hub/api/api.ts';
import { askHub, stopHub } from '#server/hub/client.ts';
import { storePath } from '#server/store/store.ts';
import { scratchUser } from '#test/support/cli.ts';
import { startHub } from '#test/support/hub.ts';
import { scratchDir, scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';

const STRANGER = { authorization: 'Bearer guess' };
const apiRoutes = () => createApi(scratchStore(), '', {}).routes.filter(({ method }) => method !== 'ALL');

test('every route needs the secret and a loopback host, and every write our own origin', async () => {
  const hub = await startHub(scratchUser());
  const pages = ['/', '/dashboard.js', '/style.css'].map((path) => ({ method: 'GET', path }));
  const routes = apiRoutes().map(({ method, path }) => ({ method, path: `/api/v1${path.replace(/:\w+/g, '1')}` }));
  expect(routes.length).toBeGreaterThan(20);
  for (const { method, path } of [...pages, ...routes]) {
    const statusWith = async (headers) => (await hub.call(path, { method, headers })).status;
    expect(await statusWith(STRANGER), path).toBe(401);
    expect(await statusWith({ host: `127.0.0.1.example.com:${hub.port}` }), path).toBe(403);
    if (method === 'GET') continue;
    for (const origin of ['http://127.0.0.1:1', 'null', undefined])
      expect(await statusWith({ origin }), path).toBe(403);
  }
});

async function addressesListeningOn(port) {
  if (process.platform === 'darwin') {
    const { stdout } = await execa('/usr/sbin/lsof', ['-nP', `-iTCP:${port}`, '-sTCP:LISTEN', '-Fn']);
    return Array.from(stdout.matchAll(/^n(.*):\d+$/gm), ([, address]) => address);
  }
  const listening = new RegExp(`(\\w+):${port.toString(16).padStart(4, '0')} 0+:0000 0A `, 'gi');
  const sockets = ['/proc/net/tcp', '/proc/net/tcp6'].filter(existsSync).map((table) => readFileSync(table, 'utf8'));
  // The kernel writes an address in hex, last byte first.
  return Array.from(sockets.join('').matchAll(listening), ([, hex]) => Buffer.from(hex, 'hex').reverse().join('.'));
}

test('the hub listens on 127.0.0.1, and on no other address', async () => {
  const { port } = await startHub(scratchUser());
  expect(new Set(await addressesListeningOn(port))).toEqual(new Set(['127.0.0.1']));
});

test('the manual names every route', () => {
  const manual = readFileSync(join(packageRoot(), 'docs/api.md'), 'utf8');
  for (const { method, path } of apiRoutes())
    expect(manual).toContain(`${method} ${path.replace(/:\w+/g, (name) => name.slice(1).toUpperCase())}\``);
});

test('a link signs in once, with a cookie that scripts cannot read and that is not the secret', async () => {
  const user = scratchUser();
  const hub = await startHub(user);
  const link = hub.url.slice(hub.origin.length).replace(/#.*/, '');
  const first = await hub.call(link, { headers: STRANGER });
  const cookie = first.headers['set-cookie'];
  expect(first).toMatchObject({ status: 302, headers: { location: '/' } });
  expect(cookie).toMatch(/; HttpOnly; SameSite=Lax/);
  expect((await hub.call(link, { headers: STRANGER })).status).toBe(401);

  const page = await hub.call('/', { headers: { ...STRANGER, cookie: cookie.split(';')[0] } });
  expect(page.status).toBe(200);
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  const secret = join(user.home.dataDir, 'hub.secret');
  expect(statSync(secret).mode & 0o777).toBe(0o600);
  expect(cookie).not.toContain(readFileSync(secret, 'utf8'));
});

test('another site can link to the page but not to the API, and a mistyped path leads to a view', async () => {
  const hub = await startHub(scratchUser());
  const typed = (path) => hub.call(path, { headers: { accept: 'text/html' } });
  const linked = async (path) => (await hub.call(path, { headers: { 'sec-fetch-site': 'cross-site' } })).status;
  expect([await linked('/'), await linked('/api/v1/runs')]).toEqual([200, 403]);
  const views = { '/waste/?days=30': '/#/waste?days=30', '/prompts': '/#/system-prompts', '/x': '/#/overview' };
  for (const [path, location] of Object.entries({ ...views, '/sign-in/': '/' }))
    expect((await typed(path)).headers.location).toBe(location);
  expect((await typed('/api/v1/run')).text).toContain('no route GET /api/v1/run');
});

test('a busy port gives way to another, and an upgrade replaces the hub on that one', async () => {
  const squatter = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void squatter.close());
  await once(squatter, 'listening');
  const user = scratchUser();
  const old = await startHub(user, `port = ${squatter.address().port}`);
  expect(old.port).not.toBe(squatter.address().port);
  squatter.close();

  const upgrade = scratchDir();
  for (const name of ['dist', 'package.json', 'herdr-plugin.toml'])
    cpSync(join(packageRoot(), name), join(upgrade, name), { recursive: true });
  symlinkSync(join(packageRoot(), 'node_modules'), join(upgrade, 'node_modules'));
  appendFileSync(join(upgrade, 'dist/hub.js'), '// newer');
  await execa(process.execPath, [join(upgrade, 'dist/herdlens.js'), 'open', '--no-browser'], {
    env: user.env,
    extendEnv: false,
  });

  const now = await askHub(user.home, 'status');
  expect(now.pid).not.toBe(old.pid);
  expect(now.port).toBe(old.port);
  expect((await old.api('/pulse')).build).not.toBe(old.build);
});

test('several opens at once share one hub, even in a home too long for a socket, and `hub stop` ends it', async () => {
  const home = homeAt(join(scratchDir(), 'é'.repeat(60)));
  mkdirSync(home.dataDir);
  writeFileSync(join(home.configDir, 'config.toml'), '[dashboard]\nport = 0\n');
  const user = scratchUser({ HERDLENS_HOME: home.dataDir });
  onTestFinished(() => stopHub(home));
  const opened = await Promise.all([1, 2, 3].map(() => user.json(['open', '--no-browser'])));
  expect(new Set(opened.map(({ url }) => new URL(url).origin)).size).toBe(1);
  expect(await user.json(['hub', 'stop'])).toEqual({ stopped: true });
  expect(await user.json(['hub', 'stop'])).toEqual({ stopped: false });
});

test('`open RUN` gives the browser a link of its own, to that run', async () => {
  const user = scratchUser();
  await startHub(user);
  const run = seedRun(scratchStore(user.home));
  run.turn();
  run.turn();
  const browser = join(user.root, 'browser');
  writeFileSync(browser, '#!/bin/sh\nprintf %s "$1" > "$0.url"\n', { mode: 0o755 });

  const { url, opened } = await user.json(['open', run.id], { env: { BROWSER: browser } });
  const shown = await vi.waitFor(() => new URL(readFileSync(`${browser}.url`, 'utf8')), 20_000);
  expect(opened).toBe(true);
  expect(shown.hash).toBe(`#/sessions?run=${run.id}`);
  expect(shown.href).not.toBe(url);
  expect((await user.json(['open', 'run_ffff'])).error.code).toBe('no-such-run');
});

test('a hub that nobody uses exits', async () => {
  const user = scratchUser();
  await startHub(user, 'port = 0\nidle_minutes = 0.03');
  await vi.waitFor(async () => expect(await askHub(user.home, 'status')).toBeUndefined(), 30_000);
});

test('a bad setting is named, and the hub runs with the others', async () => {
  const user = scratchUser();
  const hub = await startHub(user, 'port = 0\nidle_minutes = "soon"');
  expect((await hub.call('/')).status).toBe(200);
  for (const command of [
    ['open', '--no-browser'],
    ['hub', 'status'],
  ])
    expect((await user.run(command)).stderr).toMatch(/config\.toml, line 3: dashboard\.idle_minutes has a bad value/);
});

test('a hub whose store is deleted stops, so that the next one shows the new store', async () => {
  const user = scratchUser();
  await startHub(user);
  rmSync(storePath(user.home));
  await vi.waitFor(async () => expect(await askHub(user.home)).toBeUndefined(), 20_000);
});
