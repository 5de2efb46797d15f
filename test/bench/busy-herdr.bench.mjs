// A busy minute of 30 panes in the real Herdr, with the plugin and without it. Needs `herdr` and tmux on PATH.
// Usage: busy-herdr.bench.mjs [SECONDS]
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { constants, mkdirSync, openSync, readdirSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { importSources } from './import-sources.mjs';
import { figure, HERDLENS, scratch, usageOf } from './measure.mjs';

const SECONDS = Number(process.argv[2] ?? 60);
const PANES = 30;
/** In ticks. Each agent works for 20 s of every 30, redraws its status line at each tick, and ends a turn every 5 s. */
const [TICK_MS, CYCLE, WORK, TURN] = [250, 120, 80, 20];
/** The user moves to another pane every 5 s. */
const FOCUS = 20;
/** The watcher reads a new agent's screen often for its first 20 s. */
const SETTLE_MS = 22_000;
const QUIET =
  'onboarding = false\n[update]\nversion_check = false\nmanifest_check = false\n[ui.sound]\nenabled = false\n';

if (spawnSync('herdr', ['--version']).error) {
  console.log('Skipped: there is no herdr on PATH.');
  process.exit();
}
const { homeAt, openStore, seedRun, tryLock } = await importSources(
  'test/support/seed',
  'server/store/store',
  'server/store/lock',
  'server/config/home',
);

async function until(check) {
  const deadline = Date.now() + 60_000;
  while (!(await check().catch(() => false))) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${check}`);
    await sleep(200);
  }
}

/** Herdr's server and the watcher leave their parents, but each keeps the user's HOME. */
function processesOf(home, command) {
  return readdirSync('/proc').filter((pid) => {
    try {
      const read = (name) => readFileSync(`/proc/${pid}/${name}`, 'latin1').split('\0');
      return read('environ').includes(`HOME=${home}`) && command.test(read('cmdline').join(' '));
    } catch {
      return false;
    }
  });
}

async function startHerdr(hasPlugin) {
  const home = scratch();
  const env = { PATH: process.env.PATH, HOME: home, SHELL: '/bin/sh', LANG: 'C.UTF-8', TERM: 'xterm-256color' };
  const run = (program, ...args) => execFileSync(program, args, { cwd: home, env, stdio: 'ignore' });
  mkdirSync(join(home, '.config/herdr'), { recursive: true });
  writeFileSync(join(home, '.config/herdr/config.toml'), QUIET);
  writeFileSync(join(home, 'claude'), 'read line\n');
  if (hasPlugin) run(process.execPath, HERDLENS, 'install', '--yes');
  const tmux = (...args) => run('tmux', '-u', '-S', join(home, 'tmux'), ...args);
  tmux('new-session', '-d', '-x', '160', '-y', '45', 'env', '-u', 'TMUX', '-u', 'TMUX_PANE', 'herdr');

  async function api(method, params = {}) {
    const connection = connect(join(home, '.config/herdr/herdr.sock'));
    connection.write(`${JSON.stringify({ id: 'bench', method, params })}\n`);
    const [line] = await once(createInterface(connection), 'line');
    connection.destroy();
    const { result, error } = JSON.parse(line);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }
  function stop() {
    try {
      run('herdr', 'server', 'stop');
    } finally {
      spawnSync('tmux', ['-S', join(home, 'tmux'), 'kill-server']);
    }
  }
  return { home, api, stop };
}

/** Each is a script named `claude` that only waits, with a live run in the store. */
async function startAgents({ home, api }, store) {
  const agents = async () => (await api('pane.list')).panes.filter(({ agent }) => agent);
  await until(() => api('ping'));
  const root = { type: 'pane', cwd: home, command: ['sh', join(home, 'claude')] };
  for (let count = 0; count < PANES; count++) await api('layout.apply', { root });
  await until(async () => (await agents()).length === PANES);
  return Promise.all(
    (await agents()).map(async ({ pane_id }, index) => {
      const [{ pid }] = (await api('pane.process_info', { pane_id })).process_info.foreground_processes;
      const id = `run_${String(index).padStart(12, '0')}`;
      tryLock(store.home, id);
      const run = seedRun(store, { id, env: { HOME: home }, startedAt: Date.now() - 600_000 });
      run.apply({ op: 'run-fields', fields: { pid } });
      store.transaction(() => Array.from({ length: 40 }, () => run.turn()));
      return { pane_id, run, screen: openSync(`/proc/${pid}/fd/1`, constants.O_WRONLY | constants.O_NOCTTY) };
    }),
  );
}

/**
 * The fewest calls that keep the watcher's promises. A dialog may be drawn 3 s after a turn and must show within 2 s, and
 * only a snapshot tells of a new session or of a pane that the user has seen.
 */
function leastCalls({ api }) {
  const readAfter = (ms, pane_id) => sleep(ms).then(() => api('pane.read', { pane_id, source: 'detection' }));
  return {
    onState(pane_id, state) {
      const until = state === 'working' ? ['idle', 'done'] : ['working'];
      // The last wait ends with the server.
      api('agent.wait', { target: pane_id, until }).catch(() => {});
    },
    onTurn: (pane_id, tick) =>
      Promise.all([
        api('pane.report_metadata', { pane_id, source: 'bench', tokens: { cost: `$${tick}` } }),
        ...[0, 1600, 3200].map((ms) => readAfter(ms, pane_id)),
      ]),
    async onSecond(tick) {
      const [{ workspace_id }] = (await api('session.snapshot')).snapshot.workspaces;
      await api('workspace.report_metadata', { workspace_id, source: 'bench', tokens: { total: `$${tick}` } });
    },
  };
}

/** Gives the calls that it has made, of which the last are still under way. */
async function work({ api }, agents, { onState, onTurn, onSecond } = {}) {
  const calls = [];
  const started = performance.now();
  for (let tick = 0; tick < (SECONDS * 1000) / TICK_MS; tick++) {
    await sleep(started + tick * TICK_MS - performance.now());
    if (tick % FOCUS === 0) calls.push(api('agent.focus', { target: agents[(tick / FOCUS) % PANES].pane_id }));
    if ((tick * TICK_MS) % 1000 === 0) calls.push(onSecond?.(tick));
    agents.forEach(({ pane_id, run, screen }, index) => {
      const at = (tick + index * 37) % CYCLE;
      const state = at < WORK ? 'working' : 'idle';
      if (tick === 0 || at === 0 || at === WORK)
        calls.push(
          api('pane.report_agent', { pane_id, source: 'bench', agent: 'claude', state }).then(() =>
            onState?.(pane_id, state),
          ),
        );
      if (at < WORK) writeSync(screen, `\rWorking (${at})`);
      if (at >= WORK || at % TURN !== TURN - 1) return;
      run.turn({ startedAt: Date.now() - 500 });
      calls.push(onTurn?.(pane_id, tick));
    });
  }
  return calls;
}

/** The server's figure includes the hooks, which are its children. */
async function measure({ hasPlugin = false, callsOf } = {}) {
  const herdr = await startHerdr(hasPlugin);
  const store = openStore(homeAt(join(herdr.home, '.local/share/herdlens')));
  try {
    const agents = await startAgents(herdr, store);
    const hasCost = ({ tokens }) => JSON.stringify(tokens ?? '').includes('$');
    if (hasPlugin) await until(async () => (await herdr.api('pane.list')).panes.filter(hasCost).length === PANES);
    if (hasPlugin) await sleep(SETTLE_MS);
    const cpuOf = (command) => processesOf(herdr.home, command).reduce((sum, pid) => sum + usageOf(pid).cpuMs, 0);
    const read = () => [cpuOf(/herdr server/), cpuOf(/^herdlens/), usageOf(process.pid).cpuMs];
    const before = read();
    const calls = await work(herdr, agents, callsOf?.(herdr));
    const [server, ours, benchmark] = read().map((cpuMs, index) => cpuMs - before[index]);
    await Promise.all(calls);
    if (server === 0 || (hasPlugin && ours === 0)) throw new Error('A process was not found.');
    return { server, ours, benchmark };
  } finally {
    herdr.stop();
    store.close();
  }
}

const bare = await measure();
const least = await measure({ callsOf: leastCalls });
const plugged = await measure({ hasPlugin: true });
const added = plugged.server - bare.server;
figure(
  "the watcher, against Herdr's server alone",
  plugged.ours / bare.server,
  '×',
  undefined,
  `${plugged.ours} against ${bare.server} ms`,
);
figure(
  "with the hooks and the server's work for us",
  (plugged.ours + added) / bare.server,
  '×',
  1,
  `those add ${added} ms`,
);
const [answering, calling] = [least.server - bare.server, least.benchmark - bare.benchmark];
figure(
  'the floor: making and answering the fewest calls',
  (calling + answering) / bare.server,
  '×',
  undefined,
  `${calling} and ${answering} ms`,
);
