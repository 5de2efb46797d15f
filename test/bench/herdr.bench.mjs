// The real plugin under the fake Herdr: hooks, a turn's end to its badge, and the watcher with 50 panes.
import { chmodSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { history } from '#test/support/history.mjs';
import { importSources } from './import-sources.mjs';
import { figure, median, usageOf, wallMs } from './measure.mjs';

/** An argument such as 0.05 shrinks the stores and the waits, to try the script out. */
const SCALE = Number(process.argv[2] ?? 1);
const scaled = (count) => Math.ceil(count * SCALE);
const PANES = 50;
const IDLE_MS = scaled(60_000);
/** Real Herdr looks for a request's line this often, so it is the longest that a call waits. */
const HERDR_POLL_MS = 100;

const modules = ['herdr/fake', 'herdr/machine', 'seed', 'provider'].map((name) => `test/support/${name}`);
const { createMachine, homeAt, openStore, seedRun, serveHerdr, startProvider, tryLock } = await importSources(
  ...modules,
  'server/store/store',
  'server/store/lock',
  'server/config/home',
);

async function until(check) {
  while (!(await check())) await sleep(5);
}

const cost = (pane) => pane.tokens.read().herdlens_info?.match(/\$[\d.]+/)?.[0];

/** A Herdr with 50 recorded agents of 40 turns each, over a store that already holds `stored` turns. */
async function scene(stored, upstream = '') {
  const machine = createMachine('0.8.2');
  machine.write('.local/state/herdr/plugins/herdlens/welcomed', '');
  machine.write(
    '.bashrc',
    `export HERDLENS_HOME=~/lens HERDLENS_UPSTREAM_ANTHROPIC=${upstream} PATH=~/agents:"${process.env.PATH}"`,
  );
  machine.write('agents/claude', '#!/bin/sh\necho "$ANTHROPIC_BASE_URL"\nread line\n');
  chmodSync(join(machine.home, 'agents/claude'), 0o755);
  const store = openStore(homeAt(join(machine.home, 'lens')));
  store.transaction(() => {
    for (let done = 0; done < stored; done += 200) {
      const run = seedRun(store, { kind: 'transcript', startedAt: Date.now() - 3_600_000 - (done / stored) * 864e6 });
      const copy = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200)
        INSERT INTO turns (run_id, key, seq, session_id, lane, source, replayed, model, started_at, outcome, input, output,
          reasoning, cache_read, cache_write_5m, cache_write_1h, nano_usd)
        SELECT :id, i, i, :id, 'main', 'transcript', 0, 'claude-haiku-4-5', :at + i * 9000, 'done', 9, 9, 0, 0, 0, 0, 9 FROM n`;
      store.run(copy, { id: run.id, at: run.startedAt });
    }
  });

  const herdr = await serveHerdr(machine);
  const agents = Array.from({ length: PANES }, (_, index) => {
    const [id, pid] = [`run_${String(index).padStart(12, '0')}`, 5_000_000 + index];
    const lock = tryLock(store.home, id);
    const run = seedRun(store, { id, startedAt: Date.now() - 600_000 });
    run.apply({ op: 'run-fields', fields: { pid } });
    store.transaction(() => Array.from({ length: 40 }, () => run.turn()));
    return {
      run,
      lock,
      pane: herdr.addPane({
        workspace: `space ${index % 8}`,
        agent: 'claude',
        processes: [{ pid, name: 'claude', argv: ['claude'] }],
      }),
    };
  });
  herdr.link();
  await herdr.startup();
  await until(() => agents.every(({ pane }) => cost(pane)));
  const watcher = await herdr.watcher();

  async function close() {
    await herdr.stop();
    for (const { lock } of agents) lock.release();
    store.close();
    machine.remove();
  }
  return { machine, herdr, store, agents, watcher, close };
}

async function refreshCpuMs({ agents, watcher }, count) {
  const rounds = scaled(count);
  const before = usageOf(watcher).cpuMs;
  for (let round = 0; round < rounds; round++) {
    const { run, pane } = agents[round % PANES];
    const shown = cost(pane);
    run.turn();
    await until(() => cost(pane) !== shown);
  }
  return (usageOf(watcher).cpuMs - before) / rounds;
}

function hookRatio({ herdr, machine }) {
  const plugin = {
    HERDR_PLUGIN_ROOT: process.cwd(),
    HERDR_PLUGIN_STATE_DIR: join(machine.stateFolder, 'plugins/herdlens'),
  };
  const options = { env: { ...herdr.env, ...plugin } };
  machine.write('empty.js', '');
  const rounds = Array.from({ length: scaled(31) }, () => [
    wallMs(['sh', 'bin/wake.sh'], options),
    wallMs([process.execPath, join(machine.home, 'empty.js')], options),
  ]);
  const [hook, node] = [0, 1].map((at) => median(rounds.map((round) => round[at])));
  figure('a hook, against bare node', hook / node, '×', 1.5, `${hook.toFixed(0)} against ${node.toFixed(0)} ms`);
}

/** Launches an agent for real, and gives a function that takes one turn and times its badge. */
async function launchedTurns({ herdr }) {
  await herdr.invoke('launch-claude');
  const pane = herdr.session.focused();
  const baseUrl = () => /http:\S+/.exec(pane.terminal.screen())?.[0];
  await until(() => baseUrl() && pane.tokens.read().herdlens_info?.startsWith('ready'));
  const messages = [];
  return async () => {
    const shown = cost(pane);
    messages.push({ role: 'user', content: `Step ${messages.length}` });
    const tools = [{ name: 'Bash', input_schema: { type: 'object' } }];
    const body = JSON.stringify({ model: 'claude-sonnet-4-6', max_tokens: 1000, stream: true, tools, messages });
    await (await fetch(`${baseUrl()}/v1/messages`, { method: 'POST', body })).text();
    const ended = performance.now();
    await until(() => cost(pane) !== shown);
    const ms = performance.now() - ended;
    messages.push({ role: 'assistant', content: 'Done.' });
    await sleep(Math.random() * 200);
    return ms;
  };
}

function latency(name, times) {
  figure(name, Math.max(...times), ' ms', 500, `the slowest of ${times.length}; median ${median(times).toFixed(0)} ms`);
}

const provider = await startProvider({ script: () => ({ text: 'Done.', usage: { input: 10_000, output: 100 } }) });
const small = await scene(scaled(20_000), provider.url);
// The watcher reads a new agent's screen often for its first 20 s, and is not idle until then.
await sleep(scaled(25_000));
const before = usageOf(small.watcher).cpuMs;
await sleep(IDLE_MS);
figure(
  'idle watcher with 50 panes, share of a core',
  ((usageOf(small.watcher).cpuMs - before) / IDLE_MS) * 100,
  '%',
  1,
);
figure('idle watcher with 50 panes, memory', usageOf(small.watcher).residentMib, ' MiB', 100);
await refreshCpuMs(small, 20);
const atSmall = await refreshCpuMs(small, 60);
figure('the same after 80 turns, memory', usageOf(small.watcher).residentMib, ' MiB', 100);
hookRatio(small);

const takeTurn = await launchedTurns(small);
small.herdr.switches.delayMs = HERDR_POLL_MS;
const times = [];
while (times.length < scaled(30)) times.push(await takeTurn());
latency("from a turn's end to its badge", times);

history({ dir: join(small.machine.home, 'history'), turns: scaled(20_000) });
renameSync(join(small.machine.home, 'history'), join(small.machine.home, '.claude'));
const importing = [];
while (small.store.value("SELECT count(*) FROM turns WHERE source = 'transcript'") < scaled(40_000))
  importing.push(await takeTurn());
latency('the same during a first import of 20,000 turns', importing);
await sleep(scaled(30_000));
const { residentMib, peakMib } = usageOf(small.watcher);
figure('the watcher 30 s after that import, memory', residentMib, ' MiB', 100, `peak ${peakMib.toFixed(0)} MiB`);
await small.close();
await provider.close();

const large = await scene(scaled(200_000));
await refreshCpuMs(large, 20);
const atLarge = await refreshCpuMs(large, 60);
figure(
  'a refresh at 200,000 turns, against 20,000',
  atLarge / atSmall,
  '×',
  1.25,
  `${atLarge.toFixed(1)} against ${atSmall.toFixed(1)} ms of CPU`,
);
await large.close();
