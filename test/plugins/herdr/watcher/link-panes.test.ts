import { expect, onTestFinished, test } from 'vitest';
import { herdrAt } from '#plugins/herdr/client.ts';
import { createPaneLinker } from '#plugins/herdr/watcher/link-panes.ts';
import { homeAt } from '#server/config/home.ts';
import { tryLock } from '#server/store/lock.ts';
import { watcherLock, writePanes } from '#server/store/panes.ts';
import { openStore } from '#server/store/store.ts';
import { startHerdr } from '#test/support/herdr/index.ts';
import { seedRun } from '#test/support/seed.ts';

const UUID = '6513270e-269e-4d37-b2a7-4de452e6b438';
const named =
  (name) =>
  (pid, ...args) => ({ pid, name, argv: [name, ...args] });
const [claude, codex, grok, launcher] = ['claude', 'codex', 'grok', 'herdlens'].map(named);
const reported = (sessionId) => ({ kind: 'transcript', sessionId, inferred: false });
const inferred = (sessionId) => ({ kind: 'transcript', sessionId, inferred: true });

async function fingerprint() {
  const fake = await startHerdr();
  const store = openStore(homeAt(fake.machine.home));
  onTestFinished(() => store.close());
  const herdr = herdrAt(fake.socket);
  const state = { linkPanes: createPaneLinker(herdr, store, fake.machine.env), elsewhere: [] };
  fake.addPane();

  const panes = async () =>
    state.linkPanes((await herdr.call('session.snapshot', {})).snapshot, state.elsewhere, fake.now());
  const seen = async (pane) => (await panes()).find(({ terminalId }) => terminalId === pane.terminalId);
  const linkOf = async (pane) => (await seen(pane)).link;
  const agentPane = (processes, options = {}) =>
    fake.addPane({ agent: 'claude', cwd: '/srv/shop', processes, ...options });

  function run(pid, fields = {}) {
    const seeded = seedRun(store, { startedAt: fake.advanceClock(1) + Date.now(), ...fields });
    seeded.apply({ op: 'run-fields', fields: { pid } });
    return seeded;
  }
  const transcriptTurn = (sessionId, fields = {}) =>
    seedRun(store, { kind: 'transcript', ...fields }).turn({ sessionId, source: 'transcript', startedAt: fake.now() });

  /** The pane works for a while, and these sessions each take a turn meanwhile. */
  async function work(pane, ...sessions) {
    fake.advanceClock(60_000);
    fake.setStatus(pane, 'working');
    await panes();
    for (const session of sessions) transcriptTurn(session, { agent: pane.agent });
    fake.setStatus(pane, 'idle');
    return linkOf(pane);
  }
  return { fake, herdr, store, state, panes, seen, linkOf, agentPane, run, transcriptTurn, work };
}

test('a run belongs to the pane that holds its process, whatever pane id its launcher saw', async () => {
  const { fake, agentPane, run, linkOf } = await fingerprint();
  const [owner, namesake] = [agentPane([launcher(10), claude(11)]), agentPane([claude(20)])];
  const { id } = run(11, { pane: { socket: fake.socket, paneId: namesake.id } });

  expect(await linkOf(owner)).toEqual({ kind: 'recorded', runId: id });
  expect(await linkOf(namesake)).toMatchObject({ kind: 'none' });
});

test('neither a nested agent nor a replay takes the pane of the agent that started it', async () => {
  const { agentPane, run, linkOf } = await fingerprint();
  const recorded = agentPane([launcher(10), claude(11), launcher(12), claude(13), claude(14)]);
  const typed = agentPane([claude(20), launcher(21), claude(22)], { session: 'own' });
  const replaying = agentPane([launcher(30), claude(31)], { session: 'original' });
  const [outer] = [run(11), run(13), run(14, { kind: 'replay' }), run(22), run(31, { kind: 'replay' })];

  expect(await linkOf(recorded)).toEqual({ kind: 'recorded', runId: outer.id });
  expect(await linkOf(typed)).toEqual({ kind: 'transcript', sessionId: 'own', inferred: false });
  expect(await linkOf(replaying)).toMatchObject({ kind: 'none', reason: 'It is replaying a recording.' });
});

test('a recorded program that Herdr does not take for an agent is found in its pane all the same', async () => {
  const { fake, agentPane, run, panes } = await fingerprint();
  const pane = agentPane([launcher(10), { pid: 11, name: 'python3', argv: ['python3', 'agent.py'] }]);
  fake.session.setAgent(pane, undefined);
  expect(await panes()).toEqual([]);

  const script = run(11, { agent: 'exec', pane: { socket: fake.socket, paneId: pane.id } });
  fake.movePane(pane, 'other');
  expect(await panes()).toMatchObject([{ paneId: pane.id, agent: 'exec', link: { runId: script.id } }]);

  script.end();
  expect(await panes()).toEqual([]);
});

test("a pane that Herdr restored shows its session's transcript, and not the run that went on in the background", async () => {
  const { fake, agentPane, run, linkOf } = await fingerprint();
  const pane = agentPane([launcher(10), claude(11)], { session: 'kept' });
  run(11);
  expect(await linkOf(pane)).toMatchObject({ kind: 'recorded' });

  await fake.restart();
  fake.setAgent(pane, { agent: 'claude', processes: [claude(40)] });

  expect(await linkOf(pane)).toEqual({ kind: 'transcript', sessionId: 'kept', inferred: false });
});

test("the session id of an agent whose exit Herdr missed is not the next agent's, until that goes on with it", async () => {
  const { fake, agentPane, linkOf, work } = await fingerprint();
  const pane = agentPane([claude(10)], { session: 'old' });
  expect(await linkOf(pane)).toEqual(reported('old'));

  fake.setAgent(pane, { agent: 'claude', processes: [claude(20)] });
  fake.advanceClock(60_000);
  expect(await linkOf(pane)).toMatchObject({ kind: 'none' });

  expect(await work(pane, 'old')).toEqual(inferred('old'));
});

test('a session that Herdr forgot at an exit, and reports again, is linked at once', async () => {
  const { fake, agentPane, panes, linkOf } = await fingerprint();
  const pane = agentPane([claude(10)], { session: 'old' });
  await panes();
  fake.setAgent(pane, {});
  await panes();

  fake.setAgent(pane, { agent: 'claude', processes: [claude(20, '--continue')], session: 'old' });

  expect(await linkOf(pane)).toEqual(reported('old'));
});

test('a session that Herdr forgot at Ctrl-Z is still linked after fg', async () => {
  const { fake, agentPane, panes, linkOf } = await fingerprint();
  const pane = agentPane([claude(10)], { session: 'own' });
  await panes();
  fake.setAgent(pane, {});
  await panes();

  fake.setAgent(pane, { agent: 'claude', processes: [claude(10)] });

  expect(await linkOf(pane)).toEqual(reported('own'));
});

test("Codex's daemon reports every session for the first pane, and each pane still gets its own", async () => {
  const { fake, agentPane, linkOf, work } = await fingerprint();
  const [first, second] = [10, 20].map((pid) => agentPane([codex(pid)], { agent: 'codex' }));
  fake.setSession(first, 'small');
  expect(await work(first, 'small')).toEqual(inferred('small'));

  fake.setSession(first, 'big');
  expect(await linkOf(first)).toEqual(inferred('small'));
  expect(await work(second, 'big')).toEqual(inferred('big'));
  expect(await linkOf(first)).toEqual(inferred('small'));
});

test("after Grok's /new, of which Herdr does not tell, the pane follows the session that takes its turns", async () => {
  const { agentPane, linkOf, work } = await fingerprint();
  const pane = agentPane([grok(10)], { agent: 'grok', session: 'first' });
  expect(await work(pane, 'first')).toEqual(reported('first'));

  expect(await work(pane, 'second')).toEqual(inferred('second'));
  expect(await work(pane)).toEqual(inferred('second'));
  expect(await linkOf(pane)).toEqual(inferred('second'));
});

test("a reported Claude session is kept while its answer is awaited, and after /clear the old one's turns count for nothing", async () => {
  const { fake, agentPane, linkOf, transcriptTurn, panes } = await fingerprint();
  const pane = agentPane([claude(10)], { session: 'own' });
  fake.setStatus(pane, 'working');
  await panes();
  transcriptTurn('from-an-editor');
  expect(await linkOf(pane)).toEqual(reported('own'));

  transcriptTurn('own');
  fake.setStatus(pane, 'idle');
  await panes();
  fake.setSession(pane, 'cleared');
  expect(await linkOf(pane)).toEqual(reported('cleared'));
});

test.each([
  ['claude', '.claude-work/sessions/10.json', (sessionId) => ({ pid: 10, sessionId })],
  [
    'grok',
    '.grok/active_sessions.json',
    (id) => [
      { pid: 9, session_id: 'other' },
      { pid: 10, session_id: id },
    ],
  ],
])(
  "%s's own note of its process's session goes before Herdr's report, and before any turn",
  async (agent, path, note) => {
    const { fake, agentPane, linkOf, work } = await fingerprint();
    const pane = agentPane([named(agent)(10)], { agent, session: 'first' });
    fake.machine.write(path, '{"pid": 1');
    expect(await linkOf(pane)).toEqual(reported('first'));

    fake.machine.write(path, JSON.stringify(note('second')));

    expect(await linkOf(pane)).toEqual(reported('second'));
    expect(await work(pane, 'from-an-editor')).toEqual(reported('second'));
  },
);

test('work that began and ended between two looks still links the pane', async () => {
  const { fake, agentPane, linkOf, transcriptTurn, panes } = await fingerprint();
  const pane = agentPane([claude(10)]);
  await panes();

  fake.setStatus(pane, 'working');
  transcriptTurn('quick');
  fake.setStatus(pane, 'idle');

  expect(await linkOf(pane)).toEqual(inferred('quick'));
});

test("a pane's folder is its agent's, and not that of an MCP server", async () => {
  const { agentPane, seen, work } = await fingerprint();
  const server = { pid: 11, name: 'node', argv: ['node', 'server.js'], cwd: '/opt/mcp' };
  const pane = agentPane([{ ...claude(10), cwd: '/srv/shop' }, server], { cwd: '/srv' });

  expect(await seen(pane)).toMatchObject({ cwd: '/srv/shop' });
  expect(await work(pane, 'own')).toEqual(inferred('own'));
});

test('with no session id, a pane is linked to the one session that took a turn while it worked', async () => {
  const { agentPane, linkOf, transcriptTurn, work } = await fingerprint();
  const pane = agentPane([claude(10)]);
  transcriptTurn('from-an-editor');
  expect(await linkOf(pane)).toMatchObject({
    kind: 'none',
    remedy: 'It links at its next prompt.',
  });

  expect(await work(pane, 'own', 'from-an-editor')).toMatchObject({
    kind: 'none',
    reason: expect.stringContaining('Several sessions'),
  });
  expect(await work(pane, 'own')).toEqual(inferred('own'));
  expect(await work(pane, 'own', 'from-an-editor')).toEqual(inferred('own'));
  expect(await work(pane)).toEqual(inferred('own'));
  expect(await work(pane, 'after-clear')).toEqual(inferred('after-clear'));
});

test("another folder's session, another agent's and another pane's are no candidates", async () => {
  const { agentPane, linkOf, transcriptTurn, work } = await fingerprint();
  const pane = agentPane([claude(10)]);
  agentPane([claude(20)], { session: 'neighbour' });
  await work(pane, 'neighbour');
  transcriptTurn('far', { cwd: '/srv/blog' });
  transcriptTurn('codex', { agent: 'codex' });

  expect(await linkOf(pane)).toMatchObject({ kind: 'none' });
});

test('two panes in one folder that work at the same time stay unlinked, on one server or on two', async () => {
  const { fake, state, agentPane, seen, work } = await fingerprint();
  const [pane, rival] = [agentPane([claude(10)]), agentPane([claude(20)])];
  const unlinked = { kind: 'none', reason: expect.stringContaining('Another claude pane') };
  fake.setStatus(rival, 'working');
  expect(await work(pane, 'whose')).toMatchObject(unlinked);
  expect((await seen(rival)).link).toMatchObject(unlinked);

  state.elsewhere = [{ ...(await seen(rival)), socket: '/other.sock' }];
  await fake.closePane(rival);
  expect(await work(pane, 'whose')).toMatchObject(unlinked);

  state.elsewhere = [{ ...state.elsewhere[0], state: 'idle', workedAt: fake.now() }];
  expect(await work(pane, 'own')).toEqual(inferred('own'));
});

test('a command line that resumes a session names it, unless it forks it', async () => {
  const { agentPane, linkOf } = await fingerprint();
  expect(await linkOf(agentPane([claude(10, '--resume', UUID)]))).toEqual(inferred(UUID));
  expect(await linkOf(agentPane([claude(20, '--resume', UUID, '--fork-session')]))).toMatchObject({ kind: 'none' });
});

test('a new watcher keeps the wait and the inferred link of the one before it, through a handoff', async () => {
  const { fake, herdr, store, state, agentPane, panes, seen, work } = await fingerprint();
  const pane = agentPane([claude(10)]);
  await work(pane, 'own');
  const before = await seen(pane);
  writePanes(store, fake.socket, await panes());
  onTestFinished(tryLock(store.home, watcherLock(fake.socket)).release);

  fake.advanceClock(600_000);
  await fake.handoff();
  state.linkPanes = createPaneLinker(herdr, store, fake.machine.env);

  expect(await seen(pane)).toEqual({ ...before, terminalId: pane.terminalId, link: inferred('own') });
});

test('a session that Herdr reports by its path links the pane, before that file exists', async () => {
  const { fake, agentPane, linkOf } = await fingerprint();
  const fileOf = (id) => `/home/user/.pi/agent/sessions/--srv-shop--/2026-12-31T09-27-35-675Z_${id}.jsonl`;
  const processes = [named('pi')(10)];
  const pane = agentPane(processes, { agent: 'pi', session: fileOf(UUID) });
  expect(await linkOf(pane)).toEqual(reported(UUID));

  fake.setAgent(pane, { agent: 'pi', processes, session: fileOf('my_own-id') });
  expect(await linkOf(pane)).toEqual(reported('my_own-id'));
});
