import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Chalk } from 'chalk';
import { describe, expect, test } from 'vitest';
import { watcherSocket } from '#plugins/herdr/wake.ts';
import { homeAt } from '#server/config/home.ts';
import { livePanes } from '#server/store/panes.ts';
import { withStore } from '#server/store/with-store.ts';
import { missionControlView } from '#src/tui/mission-control/run.ts';
import { isRunning } from '#test/support/herdr/processes.ts';
import { eventually, pluginMachine, watchedHerdr } from '#test/support/herdr/watched.ts';

describe.each(['0.8.0', '0.9.5'])('on Herdr %s', (version) => {
  test('two agents in one folder each keep their own badge through a resize, a move and a handoff', async () => {
    const herdr = await watchedHerdr({ version });
    const [one, two] = [herdr.recorded(), herdr.recorded()];
    await herdr.shows(one.pane, /^ready/);

    one.run.spend(1.5, 20_000);
    two.run.spend(0.25, 100_000);
    await herdr.shows(one.pane, /^▂ 10%\n\$1\.50 · now$/);
    await herdr.shows(two.pane, /^▅ 50%\n\$0\.25 · now$/);
    expect([one, two].map(({ pane }) => herdr.sidebar(pane)[1].fg)).toEqual(['#4f9f5f', '#c8921e']);
    await eventually(() => expect(herdr.workspaceSidebar('main')[1]?.text).toBe('$1.75 · 2 agents'));

    herdr.resize(18);
    herdr.movePane(one.pane, 'other');
    one.run.spend(1, 60_000);
    await herdr.shows(one.pane, /^▂▃ 30%\n\$2\.50 · now$/);
    await eventually(() => expect(herdr.workspaceSidebar('other')[1]?.text).toBe('$2.50'));
    await eventually(() => expect(herdr.stored(one.pane)).toMatchObject({ paneId: 'w2:p1', workspace: 'other' }));

    await herdr.handoff();
    await herdr.shows(one.pane, /30%\n\$2\.50/);
    await herdr.shows(two.pane, /50%\n\$0\.25/);

    await herdr.closePane(two.pane, 'tab.closed');
    await eventually(() => expect(livePanes(herdr.store)).toHaveLength(1));
    await eventually(() => expect(herdr.workspaceSidebar('main')[1]?.text).toBe('$0.25'));
  });
});

test('two servers that both have w1:p2 share the store and never a badge', async () => {
  const machine = pluginMachine();
  const servers = [await watchedHerdr({ machine }), await watchedHerdr({ machine, session: 'work' })];
  const [one, two] = servers.map((herdr) => herdr.recorded());
  one.run.spend(1);
  two.run.spend(2);

  expect(one.pane.id).toBe(two.pane.id);
  await servers[0].shows(one.pane, /\$1\.00/);
  await servers[1].shows(two.pane, /\$2\.00/);
  expect(await servers[0].watcher()).not.toBe(await servers[1].watcher());
});

test("one agent's turn soon changes the badge of another that has edited the same file", async () => {
  const herdr = await watchedHerdr();
  const [one, two] = [herdr.recorded(), herdr.recorded()];
  function edit({ run }) {
    const reply = [{ type: 'tool-call', id: run.id, name: 'Edit', input: { file_path: '/srv/shop/cart.js' } }];
    const input = [{ role: 'user', blocks: [{ type: 'tool-result', callId: run.id, content: [], isError: false }] }];
    for (const turn of [{ reply }, { input }]) run.turn({ ...turn, startedAt: Date.now() - 500 });
  }
  edit(one);
  await herdr.shows(one.pane, /\$0\.02/);

  edit(two);

  await eventually(() => expect(herdr.sidebar(one.pane).at(-1).text).toMatch(/cart\.js/), 3000);
});

test('a badge goes with its agent, and the next agent in the pane does not inherit it', async () => {
  const herdr = await watchedHerdr({ version: '0.9.0' });
  const { pane, run } = herdr.recorded();
  run.spend(3);
  await herdr.shows(pane, /\$3\.00/);

  herdr.setAgent(pane, {});
  await eventually(() => expect(pane.tokens.read()).toEqual({}));
  herdr.typed(pane);
  await herdr.shows(pane, /^not linked$/);
});

test('a recorded program that Herdr takes for no agent has its tokens, and its row in Mission Control', async () => {
  const herdr = await watchedHerdr();
  const pane = herdr.addPane({ label: 'nightly' });
  const run = herdr.liveRun(pane, { agent: 'exec' });
  herdr.setAgent(pane, { processes: [{ pid: run.pid, name: 'python3', argv: ['python3', 'job.py'] }] });
  run.spend(1.25);

  await eventually(() => expect(Object.values(pane.tokens.read()).join('\n')).toMatch(/10%\n\$1\.25/));
  await eventually(() => expect(herdr.stored(pane)).toBeDefined());
  const board = missionControlView(herdr.store, {}, () => {});
  const screen = board.render({ width: 110, height: 24, chalk: new Chalk({ level: 0 }) }).join('\n');
  expect(screen).toMatch(/^ 1 agent [\s\S]*▶ nightly .*exec.*\$1\.25/);

  run.end();
  await eventually(() => expect(pane.tokens.read()).toEqual({}));
});

test('the watcher outlasts a slow Herdr, is replaced after SIGKILL, and ends with its Herdr', async () => {
  const herdr = await watchedHerdr();
  const { pane, run } = herdr.recorded();
  Object.assign(herdr.switches, { delayMs: 200, splitReplies: true });
  run.spend(1);
  await herdr.shows(pane, /\$1\.00/);
  herdr.switches.delayMs = 0;

  // A hook that was still on its way would start the next watcher.
  await herdr.runner.settled();
  await herdr.endWatcher('SIGKILL');
  expect(livePanes(herdr.store)).toEqual([]);
  run.spend(1);
  for (const target of [pane, herdr.shell, pane]) herdr.focus(target);
  await herdr.shows(pane, /\$2\.00/);
  await eventually(() => expect(herdr.subscribers()).toBe(1));
  // A hook that is still `running` would be holding one of Herdr's slots.
  await eventually(() => expect(new Set(herdr.logs.map(({ status }) => status))).toEqual(new Set(['succeeded'])));

  const watcher = await herdr.watcher();
  await herdr.crash();
  await eventually(async () => expect(await isRunning(watcher)).toBe(false));
  // Each of the three hooks started a watcher, and a slow one may get the lock only now.
  await eventually(() => expect(existsSync(watcherSocket(herdr.socket))).toBe(false));
  expect(existsSync(join(herdr.machine.stateFolder, 'plugins/herdlens/watcher.log'))).toBe(false);
});

test("a change of any agent's state runs no hook, and reaches the watcher through one wait for each agent", async () => {
  const herdr = await watchedHerdr();
  const [first, closed] = [herdr.recorded().pane, herdr.recorded().pane];
  await herdr.shows(closed, /ready/);
  await herdr.closePane(closed);
  const late = herdr.recorded().pane;
  await eventually(() => expect(herdr.awaitedPanes()).toEqual([first.id, late.id]));
  await herdr.runner.settled();
  const hooks = herdr.logs.length;

  herdr.setStatus(late, 'working');

  await eventually(() => expect(herdr.stored(late)?.state).toBe('working'));
  expect([herdr.logs.length, herdr.subscribers()]).toEqual([hooks, 1]);
  const lastWait = () => herdr.requests.findLast(({ method }) => method === 'agent.wait').params;
  await eventually(() =>
    expect(lastWait()).toEqual({ target: late.id, until: ['idle', 'blocked', 'done', 'unknown'] }),
  );
});

test('a hook wakes a running watcher with no Node, and starts one if the process in its file is another program', async () => {
  const herdr = await watchedHerdr();
  // An earlier hook would start a second watcher, which could take over from the one that is killed.
  await eventually(async () => expect(await herdr.watcher()).toBeDefined());
  const { pane } = herdr.recorded();
  await herdr.shows(pane, /ready/);
  await herdr.runner.settled();
  const { machine } = herdr;
  machine.write('node', `#!/bin/sh\necho started >&2\nexec '${process.execPath}' "$@"\n`);
  chmodSync(join(machine.home, 'node'), 0o755);
  machine.write('.local/state/herdr/plugins/herdlens/node', `${machine.home}/node\n`);
  async function hook(focused) {
    herdr.focus(focused);
    await herdr.runner.settled();
    return herdr.logs.at(-1);
  }

  expect(await hook(pane)).toMatchObject({ status: 'succeeded', stderr: '' });

  await herdr.endWatcher('SIGKILL');
  machine.write(watcherSocket(herdr.socket).replace(/sock$/, 'pid'), `${process.pid}\n`);
  expect(await hook(herdr.shell)).toMatchObject({ status: 'succeeded', stderr: 'started\n' });
  await eventually(async () => expect(await herdr.watcher()).toBeDefined());
});

test('the watcher goes on after a Herdr that did not answer, or that dropped its events', async () => {
  const herdr = await watchedHerdr({ version: '0.9.5' });
  const { pane, run } = herdr.recorded();
  await herdr.shows(pane, /ready/);
  const [watcher, asked] = [await herdr.watcher(), herdr.requests.length];

  herdr.switches.silent = true;
  await eventually(() => expect(herdr.requests.length).toBeGreaterThan(asked));
  herdr.switches.silent = false;
  herdr.loseEvents();
  run.spend(1);

  await herdr.shows(pane, /\$1\.00/);
  await eventually(() => expect(herdr.subscribers()).toBe(1));
  expect(await herdr.watcher()).toBe(watcher);
});

test('a watcher that is told to end between two passes ends, though its Herdr goes on', async () => {
  const herdr = await watchedHerdr();
  await herdr.shows(herdr.recorded().pane, /ready/);
  const [watcher, asked] = [await herdr.watcher(), herdr.requests.length];
  await eventually(() => expect(herdr.requests.slice(asked).map(({ method }) => method)).toContain('pane.layout'));

  process.kill(watcher, 'SIGTERM');

  await eventually(async () => expect(await isRunning(watcher)).toBe(false));
});

test('a disabled plugin takes its tokens away and ends', async () => {
  const herdr = await watchedHerdr();
  const { pane } = herdr.recorded();
  await herdr.shows(pane, /ready/);
  const watcher = await herdr.watcher();

  herdr.registry.enable('herdlens', false);

  await eventually(async () => expect(await isRunning(watcher)).toBe(false));
  expect(pane.tokens.read()).toEqual({});
});

test('a locked store delays no badge, and a bad config blanks none, and an unreadable store says so', async () => {
  const herdr = await watchedHerdr();
  const { pane, run } = herdr.recorded();
  run.spend(1);
  await herdr.shows(pane, /\$1\.00/);

  herdr.store.exec('BEGIN IMMEDIATE');
  const late = herdr.typed(herdr.addPane());
  await herdr.shows(late, /not linked/);
  herdr.store.exec('COMMIT');
  await eventually(() => expect(herdr.stored(late)).toBeDefined());

  herdr.machine.write('lens/config.toml', '[notifications]\nmode = "loud"\n');
  await herdr.passed();
  await herdr.shows(pane, /\$1\.00/);
  const log = readFileSync(join(herdr.machine.stateFolder, 'plugins/herdlens/watcher.log'), 'utf8');
  expect(log).toMatch(/config\.toml, line 2: notifications\.mode/);

  herdr.store.exec('ALTER TABLE runs RENAME TO gone');
  await herdr.shows(pane, /^run doctor$/);
});

test('after an rc file names another store, the next launch takes the watcher there', async () => {
  const herdr = await watchedHerdr();
  await herdr.shows(herdr.recorded().pane, /ready/);

  herdr.machine.write('.bashrc', 'export HERDLENS_HOME=~/moved PATH=~/bin\n');
  await herdr.invoke('launch-claude');

  const moved = homeAt(join(herdr.machine.home, 'moved'));
  await eventually(async () => expect(await withStore(moved, livePanes)).not.toEqual([]));
});

test('after the store is deleted, a watcher goes on in the new one', async () => {
  const herdr = await watchedHerdr();
  await herdr.shows(herdr.recorded().pane, /ready/);

  rmSync(herdr.store.home.dataDir, { recursive: true, maxRetries: 9 });

  await eventually(async () => expect(await withStore(herdr.store.home, livePanes)).not.toEqual([]));
});

test("Herdr's agent list is put in attention order only on request, and again after a handoff", async () => {
  const herdr = await watchedHerdr();
  const [calm, blocked] = [herdr.recorded().pane, herdr.recorded().pane];
  herdr.setStatus(blocked, 'blocked');
  herdr.view = { source: 'plugin:other' };
  await herdr.passed();
  expect(herdr.view).toEqual({ source: 'plugin:other' });

  herdr.machine.write('lens/config.toml', '[sidebar]\nattention_order = true\n');
  const ranks = () => [blocked, calm].map((pane) => pane.tokens.read().herdlens_rank);
  await eventually(() => expect(ranks()).toEqual(['0000', '0001']));
  await herdr.handoff();
  await eventually(() => expect(herdr.view?.sort).toEqual([{ field: { token: 'herdlens_rank' }, order: 'asc' }]));

  herdr.machine.write('lens/config.toml', '');
  await eventually(() => expect([herdr.view, ...ranks()]).toEqual([undefined, undefined, undefined]));
});

test("a recorded pane's session is reported once, with a resume command that is tried until Herdr takes it", async () => {
  const herdr = await watchedHerdr({ version: '0.9.5' });
  herdr.switches.acceptsResume = false;
  const { pane, run } = herdr.recorded();
  run.spend(1);
  const reports = () => herdr.requests.filter(({ method }) => method === 'pane.report_agent_session');
  await eventually(() => expect(reports()).not.toEqual([]));

  herdr.switches.acceptsResume = true;
  await eventually(() => expect(pane.resumeArgv?.slice(-3)).toEqual(['claude', '--resume', `session-${run.id}`]));
  const sent = reports().length;
  await herdr.passed();
  expect(reports()).toHaveLength(sent);
});
