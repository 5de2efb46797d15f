import { expect, onTestFinished, test } from 'vitest';
import { herdrAt } from '../../../plugins/herdr/client.ts';
import { createSurvey } from '../../../plugins/herdr/watcher/survey.ts';
import { homeAt } from '../../../server/config/home.ts';
import { tryLock } from '../../../server/store/lock.ts';
import { watcherLock, writePanes } from '../../../server/store/panes.ts';
import { openStore } from '../../../server/store/store.ts';
import { startHerdr } from '../../support/herdr/index.ts';
import { seedRun } from '../../support/seed.ts';

const UUID = '6513270e-269e-4d37-b2a7-4de452e6b438';
const claude = (pid, ...args) => ({ pid, name: 'claude', argv: ['claude', ...args] });
const launcher = (pid) => ({ pid, name: 'node', argv: ['node', '/opt/herdlens.js', 'claude'] });
const inferred = (sessionId) => ({ kind: 'transcript', sessionId, inferred: true });

async function surveyed() {
  const fake = await startHerdr();
  const store = openStore(homeAt(fake.machine.home));
  onTestFinished(() => store.close());
  const herdr = herdrAt(fake.socket);
  const state = { survey: createSurvey(herdr, store), elsewhere: [] };
  fake.addPane();

  const panes = async () =>
    state.survey((await herdr.call('session.snapshot', {})).snapshot, state.elsewhere, fake.now());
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
    for (const session of sessions) transcriptTurn(session);
    fake.setStatus(pane, 'idle');
    return linkOf(pane);
  }
  return { fake, herdr, store, state, panes, seen, linkOf, agentPane, run, transcriptTurn, work };
}

test('a run belongs to the pane that holds its process, whatever pane id its launcher saw', async () => {
  const { fake, agentPane, run, linkOf } = await surveyed();
  const [owner, namesake] = [agentPane([launcher(10), claude(11)]), agentPane([claude(20)])];
  const { id } = run(11, { pane: { socket: fake.socket, paneId: namesake.id } });

  expect(await linkOf(owner)).toEqual({ kind: 'recorded', runId: id });
  expect(await linkOf(namesake)).toMatchObject({ kind: 'none' });
});

test('neither a nested agent nor a replay takes the pane of the agent that started it', async () => {
  const { agentPane, run, linkOf } = await surveyed();
  const recorded = agentPane([launcher(10), claude(11), launcher(12), claude(13), claude(14)]);
  const typed = agentPane([claude(20), launcher(21), claude(22)], { session: 'own' });
  const replaying = agentPane([launcher(30), claude(31)], { session: 'original' });
  const [outer] = [run(11), run(13), run(14, { kind: 'replay' }), run(22), run(31, { kind: 'replay' })];

  expect(await linkOf(recorded)).toEqual({ kind: 'recorded', runId: outer.id });
  expect(await linkOf(typed)).toEqual({ kind: 'transcript', sessionId: 'own', inferred: false });
  expect(await linkOf(replaying)).toMatchObject({ kind: 'none', reason: 'It is replaying a recording.' });
});

test('a recorded program that Herdr does not take for an agent is found in its pane all the same', async () => {
  const { fake, agentPane, run, panes } = await surveyed();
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
  const { fake, agentPane, run, linkOf } = await surveyed();
  const pane = agentPane([launcher(10), claude(11)], { session: 'kept' });
  run(11);
  expect(await linkOf(pane)).toMatchObject({ kind: 'recorded' });

  await fake.restart();
  fake.setAgent(pane, { agent: 'claude', processes: [claude(40)] });

  expect(await linkOf(pane)).toEqual({ kind: 'transcript', sessionId: 'kept', inferred: false });
});

test("the session id that an earlier agent left in the pane is not the next agent's, until that goes on with it", async () => {
  const { fake, agentPane, linkOf, work } = await surveyed();
  const pane = agentPane([claude(10)], { session: 'old' });
  expect(await linkOf(pane)).toMatchObject({ sessionId: 'old' });

  fake.setAgent(pane, {});
  await fake.setAgent(pane, { agent: 'claude', processes: [claude(20)] });
  fake.advanceClock(60_000);
  expect(await linkOf(pane)).toMatchObject({ kind: 'none' });

  expect(await work(pane, 'old', 'outsider')).toEqual({ kind: 'transcript', sessionId: 'old', inferred: false });
});

test('with no session id, a pane is linked to the one session that took a turn while it worked', async () => {
  const { agentPane, linkOf, transcriptTurn, work } = await surveyed();
  const pane = agentPane([claude(10)]);
  transcriptTurn('from-an-editor');
  expect(await linkOf(pane)).toMatchObject({
    kind: 'none',
    remedy: expect.stringContaining('herdr integration install claude'),
  });

  expect(await work(pane, 'own', 'from-an-editor')).toMatchObject({
    kind: 'none',
    reason: expect.stringContaining('several sessions'),
  });
  expect(await work(pane, 'own')).toEqual(inferred('own'));
  expect(await work(pane, 'own', 'from-an-editor')).toEqual(inferred('own'));
  expect(await work(pane)).toEqual(inferred('own'));
  expect(await work(pane, 'after-clear')).toEqual(inferred('after-clear'));
});

test("another folder's session, another agent's and another pane's are no candidates", async () => {
  const { agentPane, linkOf, transcriptTurn, work } = await surveyed();
  const pane = agentPane([claude(10)]);
  agentPane([claude(20)], { session: 'neighbour' });
  await work(pane, 'neighbour');
  transcriptTurn('far', { cwd: '/srv/blog' });
  transcriptTurn('codex', { agent: 'codex' });

  expect(await linkOf(pane)).toMatchObject({ kind: 'none' });
});

test('two panes in one folder with no session id both stay unlinked, on one server or on two', async () => {
  const { fake, state, agentPane, seen, work } = await surveyed();
  const [pane, rival] = [agentPane([claude(10)]), agentPane([claude(20)])];
  const unlinked = { kind: 'none', reason: expect.stringContaining('another claude pane') };
  expect(await work(pane, 'whose')).toMatchObject(unlinked);

  state.elsewhere = [{ ...(await seen(rival)), socket: '/other.sock' }];
  await fake.closePane(rival);
  expect(await work(pane, 'whose')).toMatchObject(unlinked);
});

test('a command line that resumes a session names it, unless it forks it', async () => {
  const { agentPane, linkOf } = await surveyed();
  expect(await linkOf(agentPane([claude(10, '--resume', UUID)]))).toEqual(inferred(UUID));
  expect(await linkOf(agentPane([claude(20, '--resume', UUID, '--fork-session')]))).toMatchObject({ kind: 'none' });
});

test('a new watcher keeps the wait and the inferred link of the one before it', async () => {
  const { fake, herdr, store, state, agentPane, panes, seen, work } = await surveyed();
  const pane = agentPane([claude(10)]);
  await work(pane, 'own');
  const before = await seen(pane);
  writePanes(store, fake.socket, await panes());
  onTestFinished(tryLock(store.home, watcherLock(fake.socket)).release);

  fake.advanceClock(600_000);
  state.survey = createSurvey(herdr, store);

  expect(await seen(pane)).toEqual({ ...before, link: inferred('own') });
});
