// The recorder beside a proxy that records nothing, and beside the floor for its design, under the same load.
// Usage: [ROUNDS=N] recorder.bench.mjs [paced] [SESSIONSxTURNS…]
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import { run, startMock } from '#test/support/load.mjs';
import { bytesUnder, figure, HERDLENS, median, usageOf } from './measure.mjs';
import { startFloor, startLaunch, startPipe } from './proxies.mjs';

const ROUNDS = Number(process.env.ROUNDS ?? 3);
const FIRST_BYTE_TARGETS = { '1x200': 1.2, '16x100': 1.5 };
const PROXIES = { pipe: startPipe, floor: startFloor, ours: startLaunch };
/** A conversation's requests pass 1 MB at about this turn. */
const PACED = { from: 300, calls: 15, pace: 2000 };

const totalOf = ({ pids }, key) => pids.reduce((sum, pid) => sum + usageOf(pid)[key], 0);

async function cpuOnceIdle(proxy) {
  for (let before = -1; before !== totalOf(proxy, 'cpuMs'); await sleep(300)) before = totalOf(proxy, 'cpuMs');
  return totalOf(proxy, 'cpuMs');
}

async function drive(load) {
  const report = await run(load);
  if (!report.ok) throw new Error(`The load failed: ${JSON.stringify(report.problems)}`);
  return report;
}

/** Runs the indexer before the recorder would, so that its CPU is counted as a child's of this process. */
function indexingCpuMs({ home }) {
  const before = usageOf(process.pid).cpuMs;
  execFileSync(process.execPath, [join(HERDLENS, '../indexer.js'), home]);
  return usageOf(process.pid).cpuMs - before;
}

function sizesOf({ home, env }, turns) {
  const { totals } = JSON.parse(execFileSync(process.execPath, [HERDLENS, 'usage', '--json'], { env }));
  if (totals.turns !== turns) throw new Error(`${totals.turns} turns were stored, of ${turns}.`);
  const db = new DatabaseSync(join(home, 'store.db'));
  if (db.prepare("SELECT 1 FROM state WHERE key GLOB 'unindexed:*'").get()) throw new Error('A turn is not indexed.');
  const pages = (names) => db.prepare('SELECT total(pgsize) AS n FROM dbstat WHERE name GLOB ?').get(names).n;
  const [index, bodies] = [pages('search*'), pages('pieces') + pages('packs')];
  db.close();
  return { all: bytesUnder(home), index, bodies };
}

async function measure(start, load) {
  const mock = await startMock();
  const proxy = await start(mock.url);
  await cpuOnceIdle(proxy);
  const report = await drive({ ...load, mock, base: proxy.base });
  const cpuMs = await cpuOnceIdle(proxy);
  const { peakMib } = usageOf(proxy.pids[0]);
  const laterMs = proxy.home ? indexingCpuMs(proxy) : 0;
  await proxy.stop();
  await mock.close();
  const sizes = proxy.home && sizesOf(proxy, report.requests);
  const figures = { cpuMs, allCpuMs: cpuMs + laterMs, peakMib, firstByteMs: report.firstByteMs.p50 };
  return { ...figures, sizes, unique: report.uniqueContentBytes };
}

async function unpaced(shape) {
  const [sessions, turns] = shape.split('x').map(Number);
  const rounds = [];
  for (let seed = 0; seed < ROUNDS; seed++) {
    const round = { load: { sessions, turns, seed } };
    for (const [name, start] of Object.entries(PROXIES)) round[name] = await measure(start, round.load);
    rounds.push(round);
  }
  const typical = (read) => median(rounds.map(read));

  function compare(title, name, key, target) {
    const [own, pipe] = [name, 'pipe'].map((each) => typical((round) => round[each][key]).toFixed(1));
    const ratio = typical((round) => round[name][key] / round.pipe[key]);
    figure(`${shape} ${title}`, ratio, '×', target, `${own} against ${pipe} ms`);
  }
  compare('median time to first byte', 'ours', 'firstByteMs', FIRST_BYTE_TARGETS[shape]);
  compare('  its floor', 'floor', 'firstByteMs');
  compare('CPU of launcher and recorder', 'ours', 'cpuMs', 2.5);
  compare('  with the indexing and packing left for later', 'ours', 'allCpuMs', 2.5);
  compare('  its floor', 'floor', 'cpuMs');
  const extraMib = typical(({ ours, pipe }) => ours.peakMib - pipe.peakMib);
  figure(`${shape} recorder's peak memory over the pipe's`, extraMib, ' MiB', 70);
  if (shape !== '16x100') return;

  const disk = (title, read, target) =>
    figure(
      `${shape} ${title}`,
      typical(({ ours }) => read(ours.sizes) / ours.unique),
      '×',
      target,
    );
  disk('disk, against the unique content', ({ all }) => all, 1.25);
  disk('  of which bodies', ({ bodies }) => bodies);
  disk('  of which the search index', ({ index }) => index);
}

/** The first call, which brings the whole history at once, is left out. */
async function measurePaced(start) {
  const { from, calls, pace } = PACED;
  const mock = await startMock();
  const proxy = await start(mock.url);
  await drive({ mock, base: proxy.base, from, turns: from + 1 });
  const before = await cpuOnceIdle(proxy);
  const report = await drive({ mock, base: proxy.base, from: from + 2, turns: from + 1 + calls, pace });
  const cpuMs = ((await cpuOnceIdle(proxy)) - before) / calls;
  const privateMib = totalOf(proxy, 'privateMib');
  await proxy.stop();
  await mock.close();
  return { cpuMs, privateMib, firstByteMs: report.firstByteMs.p50, megabytes: report.bytesSent / calls / 1e6 };
}

async function paced() {
  const [pipe, ours] = [await measurePaced(startPipe), await measurePaced(startLaunch)];
  const show = (title, key, unit) =>
    figure(title, ours[key], unit, undefined, `the pipe: ${pipe[key].toFixed(2)}${unit}`);
  show(`paced, ${ours.megabytes.toFixed(1)} MB: median time to first byte`, 'firstByteMs', ' ms');
  show('paced: CPU for each call', 'cpuMs', ' ms');
  show('paced: private memory of a launch', 'privateMib', ' MiB');
}

const cases = process.argv.length > 2 ? process.argv.slice(2) : ['paced', '1x200', '16x100'];
for (const name of cases) await (name === 'paced' ? paced() : unpaced(name));
