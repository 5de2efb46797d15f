import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fleet } from '#server/signals/fleet.ts';
import { tryLock } from '#server/store/lock.ts';
import { resolveRun } from '#server/store/resolve-run.ts';
import { readState } from '#server/store/state.ts';
import { openStore } from '#server/store/store.ts';
import { catchUp } from '#server/transcripts/catch-up.ts';
import { Herdlens } from '#src/index.ts';
import { scratchUser } from '#test/support/cli.ts';
import { seedRun } from '#test/support/seed.ts';
import { configure } from '#test/support/snapshots.ts';
import { claudeSession, codexThread, jsonl, transcriptHome } from '#test/support/transcripts.ts';

function homeWithSession(home = transcriptHome(), fields = {}) {
  const session = claudeSession();
  const exchange = () => [session.user('Fix the wombat', fields), session.answer('Done.', fields)];
  home.write(session.path, exchange());
  const open = (pid, startedAt = Date.now()) =>
    home.write(`.claude/sessions/${pid}.json`, JSON.stringify({ pid, sessionId: session.sessionId, startedAt }));
  return { ...home, session, exchange, open, catchUp: () => catchUp(home.store, { env: home.env }) };
}

test('commands and the library count a plain session with no import', async () => {
  const user = scratchUser();
  const store = openStore(user.home);
  onTestFinished(store.close);
  const older = seedRun(store, { project: user.cwd, cwd: user.cwd, startedAt: 1 });
  const home = homeWithSession(transcriptHome(store, user.userHome), { cwd: user.cwd, gitBranch: 'fix/tax' });
  const grow = () => home.append(home.session.path, home.exchange());

  expect(await user.json(['show', 'last'])).toMatchObject({ sessionId: home.session.sessionId, branch: 'fix/tax' });
  expect(resolveRun(store, 'last', user.cwd, { prefersRecorded: true }).id).toBe(older.id);
  expect((await user.run(['diff'])).stderr).toContain('It was read from a transcript');
  grow();
  expect((await user.json(['usage'])).totals.turns).toBe(2);
  grow();
  expect((await user.json(['list'])).runs[0].turns).toBe(3);
  grow();
  expect((await user.json(['search', 'wombat'])).hits).toHaveLength(4);
  grow();
  expect((await new Herdlens({ env: user.env }).usage()).totals.turns).toBe(5);
});

test.each([
  ['footprint --all --since 2026-01-01', { unreadSessions: 2 }],
  ['prices', { models: [{ model: 'claude-haiku-4-5' }, { model: 'gpt-5.5' }] }],
  ['quota', { cards: expect.arrayContaining([expect.objectContaining({ agent: 'codex', plan: 'pro' })]) }],
])('%s answers from transcripts that were never imported', async (command, expected) => {
  const user = scratchUser();
  const { write } = transcriptHome(undefined, user.userHome);
  const [s, t] = [claudeSession(), codexThread()];
  const { event } = t.usage(100, 10);
  event.payload.rate_limits = { plan_type: 'pro', primary: { used_percent: 40, window_minutes: 300 } };
  write(s.path, [s.user('Hi'), s.answer('Hello')]);
  write(t.path, [...t.opening(), t.message('user', 'Hi'), t.message('assistant', 'Hello'), event]);
  expect(await user.json(command.split(' '))).toMatchObject(expected);
});

test('with follow off, nothing is read', async () => {
  const home = homeWithSession();
  configure(home.store.home, '[transcripts]\nfollow = false');
  expect([await home.catchUp(), home.turns()]).toEqual([{}, []]);
});

test('a read-only or busy store still answers, and says that the answer is incomplete', async () => {
  const home = homeWithSession();
  home.store.exec('PRAGMA query_only = ON');
  expect((await home.catchUp()).incomplete).toContain('cannot be written to');
  home.store.exec('PRAGMA query_only = OFF');
  const other = openStore(home.store.home);
  other.exec('BEGIN IMMEDIATE');
  expect((await home.catchUp()).incomplete).toContain('another program is writing');
  other.exec('ROLLBACK');
  other.close();
  expect([await home.catchUp(), home.totals().turns]).toEqual([{}, 1]);
});

test('in a long history, old files are looked at only once a session is opened or added', async () => {
  const home = homeWithSession();
  const recent = homeWithSession(home);
  home.age(home.session.path);
  mkdirSync(join(home.dir, '.claude/sessions'));
  for (let count = 0; count < 500; count++) home.write(`.claude/projects/old/${count}.jsonl`, '');
  const settle = (after = 0) =>
    vi.waitFor(async () => {
      await home.catchUp();
      expect(readState(home.store, 'short-list-at')).toBeGreaterThan(after);
    }, 30_000);
  const turns = () => home.catchUp().then(() => home.totals().turns);
  await settle();

  home.append(home.session.path, home.exchange());
  recent.append(recent.session.path, recent.exchange());
  expect(await turns()).toBe(3);
  const openedAt = Date.now();
  home.open(process.pid);
  expect(await turns()).toBe(4);
  await settle(openedAt);
  const added = claudeSession();
  home.write('.claude/projects/old/new.jsonl', jsonl([added.user('Hello'), added.answer('Hello.')]));
  expect(await turns()).toBe(5);
});

test('a plain session is listed while its process lives, even if that leaves its file behind', async () => {
  const home = homeWithSession();
  const agent = execa('sleep', ['60'], { reject: false });
  onTestFinished(() => void agent.kill());
  home.open(agent.pid, 1);
  await home.catchUp();
  expect(fleet(home.store), 'from before the last boot').toEqual([]);
  home.open(agent.pid);
  await home.catchUp();
  expect(fleet(home.store)).toMatchObject([{ sessionId: home.session.sessionId, link: 'transcript', turns: 1 }]);
  agent.kill('SIGKILL');
  await once(agent, 'close');
  expect(fleet(home.store)).toEqual([]);
});

test('a session that a pane or a recording stands for is listed once', async () => {
  const home = homeWithSession();
  home.open(process.pid);
  await home.catchUp();
  const pane = {
    socket: 's',
    terminalId: 't',
    paneId: 'w1:p1',
    label: 'shop',
    agent: 'claude',
    cwd: '/srv/shop',
    state: 'idle',
  };
  for (const link of [{ kind: 'transcript', sessionId: home.session.sessionId }, { kind: 'none' }])
    expect(fleet(home.store, { panes: [{ ...pane, link }] }).map(({ name }) => name)).toEqual(['shop']);

  const run = seedRun(home.store, { cwd: '/srv/elsewhere' });
  onTestFinished(tryLock(home.store.home, run.id).release);
  expect(fleet(home.store)).toHaveLength(2);
  run.apply({ op: 'run-fields', fields: { pid: process.pid } });
  expect(fleet(home.store).map(({ runId }) => runId)).toEqual([run.id]);
});
