// Imports a synthetic history and asks it questions. `node test/bench/ledger.bench.mjs 50000 200000` compares two sizes.
import { deepStrictEqual, ok } from 'node:assert';
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { history, ledgerTotals } from '#test/support/history.mjs';
import { importSources } from './import-sources.mjs';
import { FLOOR_PROGRAMS, importSteps } from './ledger-floors.mjs';
import { bytesUnder, figure, HERDLENS, median, scratch, wallMs } from './measure.mjs';
import { peakMibIn, REPORT_PEAK } from './peak.mjs';

const CCUSAGE = fileURLToPath(new URL('../agents/node_modules/.bin/ccusage', import.meta.url));
const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [50_000];
const SESSION = '0b9a6c1e-7f7e-4d55-9c11-5a1f3f6f2a10';
const ROUNDS = 7;
const QUESTIONS = [
  ['import'],
  ['list', '--limit', '1'],
  ['usage'],
  ['usage', '--by', 'session'],
  ['usage', '--by', 'branch'],
  ['list', '--all'],
  ['search', 'invoice'],
  ['search', '請求'],
  ['search', 'invoice', 'nowhere'],
];

const { BACKGROUND_LOCK, createMachine, fleet, homeAt, importerArguments, openStore, serveHerdr, tryLock } =
  await importSources(
    ...['herdr/fake', 'herdr/machine'].map((name) => `test/support/${name}`),
    ...['signals/fleet', 'store/store', 'store/lock', 'config/home', 'transcripts/background'].map(
      (name) => `server/${name}`,
    ),
  );

/** Of the children that have ended. Unlike their time, it hardly changes on a busy machine. */
function childCpuMs() {
  const [user, system] = readFileSync('/proc/self/stat', 'latin1')
    .replace(/^.*\) /s, '')
    .split(' ')
    .slice(13, 15);
  return (Number(user) + Number(system)) * 10;
}

function timed(argv, env) {
  const [started, cpuBefore] = [performance.now(), childCpuMs()];
  const { stdout, stderr, status } = spawnSync(argv[0], argv.slice(1), { env, encoding: 'utf8', maxBuffer: 2 ** 28 });
  if (status !== 0) throw new Error(`${argv.join(' ')} failed: ${stderr}`);
  return {
    ms: performance.now() - started,
    cpuMs: childCpuMs() - cpuBefore,
    result: stdout && JSON.parse(stdout),
    stderr,
  };
}

const seconds = ({ ms, cpuMs }) => `${(ms / 1000).toFixed(1)} s, with ${(cpuMs / 1000).toFixed(1)} s of CPU`;

const runCcusage = (env) => timed([CCUSAGE, 'claude', 'daily', '--offline', '--json'], env);

function compareWithCcusage(env, ours) {
  const ccusage = runCcusage(env);
  const ourMs = median([1, 2, 3].map(() => timed([process.execPath, HERDLENS, 'usage', '--json'], env).ms));
  figure(
    'usage, as a share of ccusage',
    ourMs / ccusage.ms,
    '×',
    0.1,
    `${ourMs.toFixed(0)} ms, ${ccusage.ms.toFixed(0)} ms`,
  );
  const { totals } = ccusage.result;
  const differences = {
    input: ours.input - totals.inputTokens,
    output: ours.output - totals.outputTokens,
    cacheRead: ours.cacheRead - totals.cacheReadTokens,
    cacheWrite: ours.cacheWrite5m + ours.cacheWrite1h - totals.cacheCreationTokens,
    usd: Number((ours.costUsd - totals.totalCost).toFixed(6)),
  };
  console.log(`ours less ccusage's: ${JSON.stringify(differences)}`);
}

/** The background process starts as `usage` ends. It is held back here, so that it can be measured by itself. */
function firstUsage(env, expected, { withBackground }) {
  const home = homeAt(join(env.HOME, 'unseen'));
  const unseen = { ...env, ...REPORT_PEAK, HERDLENS_HOME: home.dataDir };

  // By turns, since a virtual machine's speed drifts.
  const rounds = Array.from({ length: 3 }, () => {
    rmSync(home.dataDir, { recursive: true, force: true });
    const lock = tryLock(home, BACKGROUND_LOCK);
    const [theirs, ours] = [runCcusage(env), timed([process.execPath, HERDLENS, 'usage', '--json'], unseen)];
    lock.release();
    deepStrictEqual({ ...ours.result.totals, ...ledgerTotals(expected) }, ours.result.totals);
    return { theirs, ours, ratio: ours.ms / theirs.ms };
  });
  const [least, { ours, theirs, ratio }, most] = rounds.sort((a, b) => a.ratio - b.ratio);
  const range = `${least.ratio.toFixed(1)} to ${most.ratio.toFixed(1)}×`;
  figure('first usage, against ccusage', ratio, '×', 4, `${range}; ${seconds(ours)}; ccusage ${seconds(theirs)}`);
  const peakMib = Math.max(...rounds.map((round) => peakMibIn(round.ours.stderr)));
  figure('first usage, peak memory', peakMib, ' MiB', 300, 'totals exact');
  if (withBackground) {
    const rest = timed([process.execPath, ...importerArguments({ home, folders: [] })], unseen);
    figure('its text in the background, peak memory', peakMibIn(rest.stderr), ' MiB', 300, seconds(rest));
  }
  rmSync(home.dataDir, { recursive: true });
}

/** From the plugin's start to the cost on a pane whose agent is not recorded, and has just answered. */
async function firstBadgeMs(historyDir) {
  const machine = createMachine('0.8.2');
  machine.write('.local/state/herdr/plugins/herdlens/welcomed', '');
  const message = {
    id: 'msg_1',
    model: 'claude-haiku-4-5',
    content: [],
    usage: { input_tokens: 90_000, output_tokens: 9 },
  };
  const line = { type: 'assistant', sessionId: SESSION, uuid: '1', timestamp: new Date(), message };
  machine.write(`.claude/projects/shop/${SESSION}.jsonl`, `${JSON.stringify(line)}\n`);
  machine.write(`.claude/sessions/${process.pid}.json`, JSON.stringify({ pid: process.pid, sessionId: SESSION }));
  if (historyDir) symlinkSync(historyDir, join(machine.home, '.claude-work'));
  const herdr = await serveHerdr(machine);
  const processes = [{ pid: 5_000_000, name: 'claude', argv: ['claude'] }];
  const pane = herdr.addPane({ agent: 'claude', session: SESSION, processes });
  herdr.link();
  const started = performance.now();
  await herdr.startup();
  while (!pane.tokens.read().herdlens_info?.includes('$')) await sleep(5);
  const ms = performance.now() - started;
  await herdr.stop();
  // The background process ends once it sees that its store is gone, and writes beside it until then.
  renameSync(join(machine.home, '.local/share/herdlens'), join(machine.home, 'gone'));
  await sleep(1500);
  machine.remove();
  return ms;
}

async function firstBadge(historyDir) {
  const rounds = [];
  while (rounds.length < 5) rounds.push([await firstBadgeMs(historyDir), await firstBadgeMs()]);
  const [unread, none] = [0, 1].map((side) => median(rounds.map((round) => round[side])));
  figure(
    'first badge, against no history',
    unread / none,
    '×',
    1.25,
    `${unread.toFixed(0)} against ${none.toFixed(0)} ms`,
  );
}

/** What the watcher asks the store for one pane whose session has some length. */
function refreshMs(home) {
  const store = openStore(homeAt(home));
  const sessionId = store.value('SELECT session_id FROM run_totals WHERE turns >= 100 ORDER BY turns LIMIT 1');
  const link = { kind: 'transcript', sessionId, inferred: false };
  const pane = {
    socket: 's',
    terminalId: 't',
    label: 'pane',
    agent: 'claude',
    cwd: null,
    state: 'idle',
    stateSince: 0,
    link,
  };
  const rounds = Array.from({ length: 200 }, () => {
    const started = performance.now();
    ok(fleet(store, { panes: [pane] })[0].turns >= 100);
    return performance.now() - started;
  });
  store.close();
  return Math.min(...rounds);
}

function inBareStarts(name, argv, env, target) {
  const rounds = Array.from({ length: ROUNDS }, () => [
    wallMs(argv, { env }),
    wallMs([process.execPath, '-e', '0'], { env }),
  ]);
  const [ours, bare] = [0, 1].map((side) => median(rounds.map((round) => round[side])));
  figure(`${name}, in bare node starts`, ours / bare, '×', target, `${ours.toFixed(0)} ms`);
}

function importFloor(dir, turns) {
  const steps = Object.entries(importSteps(join(dir, '.claude/projects'), join(dir, 'lens')));
  const eachStep = steps.map(([name, ms]) => `${name} ${(ms / turns).toFixed(2)}`).join(', ');
  const totalMs = steps.reduce((sum, [, ms]) => sum + ms, 0);
  figure(
    "an import's floor on all cores, each turn",
    totalMs / turns / availableParallelism(),
    ' ms',
    undefined,
    eachStep,
  );
}

async function measure(turns, dir) {
  const expected = history({ dir: join(dir, '.claude'), turns, days: Math.max(10, turns / 2000) });
  const env = { PATH: process.env.PATH, HOME: dir, HERDLENS_HOME: join(dir, 'lens') };
  const herdlens = [process.execPath, HERDLENS];
  console.log(`${turns} turns in ${expected.sessions + expected.subagentFiles} files`);

  firstUsage(env, expected, { withBackground: turns === SIZES[0] });
  await firstBadge(join(dir, '.claude'));

  const first = timed([...herdlens, 'import', '--json'], { ...env, ...REPORT_PEAK });
  const { totals } = timed([...herdlens, 'usage', '--json'], env).result;
  deepStrictEqual({ ...totals, ...ledgerTotals(expected) }, totals);
  deepStrictEqual(timed([...herdlens, 'usage', '--by', 'branch', '--json'], env).result.totals, totals);
  figure('first import, each turn', first.ms / turns, ' ms', undefined, `totals exact; ${seconds(first)}`);
  figure('first import, peak memory', peakMibIn(first.stderr), ' MiB', 300);
  figure('store, as a share of the transcripts', bytesUnder(env.HERDLENS_HOME) / expected.bytes, '×');

  for (const args of QUESTIONS) {
    const question = args.join(' ');
    inBareStarts(question, [...herdlens, ...args], env, 4);
    if (FLOOR_PROGRAMS[question]) inBareStarts('  its floor', [process.execPath, '-e', FLOOR_PROGRAMS[question]], env);
  }
  compareWithCcusage(env, totals);
  const refresh = refreshMs(env.HERDLENS_HOME);
  figure('a badge refresh', refresh, ' ms');
  return { 'import time a turn': first.ms / turns, 'a badge refresh': refresh };
}

if (!existsSync(CCUSAGE)) throw new Error('ccusage is not installed. Run `npm ci --prefix test/agents`.');
const costs = [];
const dirs = SIZES.map(() => scratch());
for (const [index, turns] of SIZES.entries()) costs.push(await measure(turns, dirs[index]));
// Last, since it makes this process large, and so slow to start another.
importFloor(dirs[0], SIZES[0]);
for (const name of costs.length > 1 ? Object.keys(costs[0]) : []) {
  figure(`${name}, last size over first`, costs.at(-1)[name] / costs[0][name], '×', 1.25);
}
