// Mission Control's first frame with 50 panes, against a bare node start; a recap of them; and one status at two sizes of history.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { importSources } from './import-sources.mjs';
import { figure, HERDLENS, median, scratch, wallMs } from './measure.mjs';

const PANES = 50;
const ROUNDS = 11;
const TURNS_A_PROMPT = 8;
const UNREAD_PROMPTS = 2;

const { createMachine, fleet, homeAt, openStore, putReadMark, seedRun, serveHerdr, tryLock } = await importSources(
  ...['herdr/fake', 'herdr/machine', 'seed'].map((name) => `test/support/${name}`),
  ...['store', 'lock', 'read-marks'].map((name) => `server/store/${name}`),
  'server/signals/fleet',
  'server/config/home',
);

function addTurn(run, index) {
  const result = { type: 'tool-result', callId: `${index - 1}`, content: [], isError: false };
  const call = { type: 'tool-call', id: `${index}`, name: 'Edit', input: { file_path: `${run.id}/${index % 9}.ts` } };
  const step = index % TURNS_A_PROMPT;
  const input = [{ role: 'user', blocks: [step === 0 ? { type: 'text', text: `Do task ${index}` } : result] }];
  const reply = [step === TURNS_A_PROMPT - 1 ? { type: 'text', text: 'It is done.' } : call];
  run.turn({ input, reply, usage: { cacheRead: 20_000 + index, cacheWrite5m: 1, output: 100 } });
}

/** Live runs, each with its last prompts unread. */
function seed(dataDir, count, turns) {
  const store = openStore(homeAt(dataDir));
  const runs = Array.from({ length: count }, () => seedRun(store, { startedAt: Date.now() - turns * 1000 }));
  for (const { id } of runs) tryLock(store.home, id);
  store.transaction(() => {
    for (const run of runs) {
      for (let index = 0; index < turns; index++) addTurn(run, index);
      putReadMark(store, run.id, { at: 0, prompt: Math.ceil(turns / TURNS_A_PROMPT) - UNREAD_PROMPTS });
    }
  });
  return { store, runs };
}

/** The real plugin under the fake Herdr, with a pane for each run. */
async function watch(machine, runs) {
  machine.write('.local/state/herdr/plugins/herdlens/welcomed', '');
  machine.write('.bashrc', `export HERDLENS_HOME=~/lens PATH="${process.env.PATH}"`);
  const herdr = await serveHerdr(machine);
  const panes = runs.map((run, index) => {
    const pid = 5_000_000 + index;
    run.apply({ op: 'run-fields', fields: { pid } });
    return herdr.addPane({ agent: 'claude', processes: [{ pid, name: 'claude', argv: ['claude'] }] });
  });
  herdr.link();
  await herdr.startup();
  while (!panes.every(({ tokens }) => tokens.read().herdlens_info)) await sleep(50);
  return herdr;
}

/** Until `sign` shows on a terminal of the program's own. `script` provides that, for the bare node too. */
async function msUntil(sign, command, env) {
  const started = performance.now();
  const child = spawn('script', ['-qec', `stty cols 140 rows 60; exec ${command}`, '/dev/null'], {
    env: { SHELL: '/bin/sh', TERM: 'xterm-256color', ...env },
  });
  const closed = once(child, 'close');
  let [output, ms] = ['', undefined];
  for await (const chunk of child.stdout) {
    output += chunk;
    if (ms !== undefined || !output.includes(sign)) continue;
    ms = performance.now() - started;
    child.stdin.on('error', () => {}).write('q');
  }
  await closed;
  if (ms === undefined) throw new Error(`${command} never showed "${sign}":\n${output}`);
  return ms;
}

/** `round` gives the milliseconds of our command and of a bare node. */
async function compare(name, target, round) {
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push(await round());
  const [ours, node] = [0, 1].map((side) => median(rounds.map((times) => times[side])));
  const detail = `${ours.toFixed(0)} ms against ${node.toFixed(0)} ms; the first took ${rounds[0][0].toFixed(0)} ms`;
  figure(name, ours / node, '×', target, detail);
}

async function firstFrame(sign, env) {
  const node = `"${process.execPath}"`;
  return [await msUntil(sign, `${node} "${HERDLENS}" top`, env), await msUntil('42', `${node} -p 42`, env)];
}

async function measure(where, turns, { home }, targets = {}) {
  const env = { PATH: process.env.PATH, HOME: home, HERDLENS_HOME: join(home, 'lens') };
  const recap = [HERDLENS, 'recap', '--all'];
  await compare(`recap, ${PANES} agents of ${turns} turns, ${where}`, targets.recap, async () => {
    // The fake Herdr runs in this process, and must get its turn.
    await sleep(50);
    return [recap, ['-e', '']].map((args) => wallMs([process.execPath, ...args], { env }));
  });
  const [heading] = String(execFileSync(process.execPath, recap, { env })).split('\n');
  if (!heading.includes(`${PANES} agents · ${PANES * UNREAD_PROMPTS} prompts`))
    throw new Error(`recap said: ${heading}`);
  await compare(`Mission Control's first frame, ${where}`, targets.frame, () => firstFrame(`${PANES} agents`, env));
}

for (const turns of [60, 600]) {
  const machine = createMachine('0.8.2');
  const { runs } = seed(join(machine.home, 'lens'), PANES, turns);
  const herdr = await watch(machine, runs);
  await measure('in Herdr', turns, machine, { recap: 5, frame: 4 });
  await herdr.stop();
  await measure('no Herdr', turns, machine);
  machine.remove();
}

const emptyHome = { PATH: process.env.PATH, HOME: scratch() };
await compare("The first frame's floor: an empty store", undefined, () => firstFrame('No agent', emptyHome));

function refreshMs(turns) {
  const { store, runs } = seed(scratch(), 1, turns);
  const times = Array.from({ length: 101 }, (_, index) => {
    addTurn(runs[0], turns + index);
    const started = performance.now();
    fleet(store);
    return performance.now() - started;
  });
  return median(times);
}
const [long, short] = [10_000, 1000].map(refreshMs);
figure(
  'One status, at 10,000 turns against 1,000',
  long / short,
  '×',
  1.5,
  `${long.toFixed(2)} ms against ${short.toFixed(2)} ms`,
);
