// The first screen over a large history against a small one, the hub's memory, and scrolling. Needs Chromium.
//   node test/bench/dashboard.bench.mjs [TURNS]
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { launchChromium } from '#test/support/chromium.mjs';
import { figure, HERDLENS, median, scratch, usageOf } from './measure.mjs';

const TURNS = Number(process.argv[2] ?? 200_000);
const ROUNDS = 9;
const near = (path) => fileURLToPath(new URL(path, import.meta.url));

const root = scratch();
symlinkSync(near('../../node_modules'), join(root, 'node_modules'));
const contents = "export * from './dashboard-seed.ts'; export { askHub } from '#server/hub/client.ts';";
const outfile = join(root, 'seed.mjs');
await build({
  stdin: { contents, resolveDir: near('.') },
  outfile,
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
});
const { askHub, seedHistory, seedLongSession } = await import(outfile);

function user(turns) {
  const dir = join(root, `home-${turns}`);
  mkdirSync(dir);
  writeFileSync(join(dir, 'config.toml'), '[dashboard]\nport = 0\n');
  seedHistory(dir, turns);
  const env = { PATH: process.env.PATH, HOME: root, HERDLENS_HOME: dir };
  const run = (...args) => execFileSync(process.execPath, [HERDLENS, ...args], { env, encoding: 'utf8' }).trim();
  return { dir, link: (...args) => run('open', ...args, '--no-browser'), stop: () => run('hub', 'stop') };
}

/** From navigation until all of these are drawn. */
async function screenMs(page, origin, hash, selectors) {
  await page.goto('about:blank');
  await page.goto(`${origin}/${hash}`, { waitUntil: 'commit' });
  const drawn = (all) => all.every((selector) => document.querySelector(selector)) && performance.now();
  const ms = await (await page.waitForFunction(drawn, selectors, { timeout: 120_000 })).jsonValue();
  await page.waitForFunction(() => !document.querySelector('.loading'), null, { timeout: 120_000 });
  return ms;
}

/** The times between frames while scrolling 120 pixels in each, from the middle on. */
function frameTimes(box) {
  return box.evaluate(async (element) => {
    element.scrollTop = element.scrollHeight / 2;
    const times = [];
    for (let before = await new Promise(requestAnimationFrame); times.length < 240; ) {
      element.scrollTop += 120;
      const now = await new Promise(requestAnimationFrame);
      times.push(now - before);
      before = now;
    }
    return times.sort((a, b) => a - b);
  });
}

/** Smooth: nineteen frames in twenty come within two refreshes at 60 Hz. */
async function scrolling(name, box) {
  const times = await frameTimes(box);
  const slow = times[Math.floor(times.length * 0.95)];
  figure(`Scrolling ${name}: 95th percentile frame`, slow, ' ms', 34, `median ${median(times).toFixed(1)} ms`);
}

const [small, large] = [user(200), user(TURNS)];
const longRun = seedLongSession(large.dir);
const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const origins = [];
  for (const each of [small, large]) origins.push(new URL((await page.goto(each.link())).url()).origin);

  const screens = {
    overview: ['[aria-label=Agents] .note', '[aria-label=Spend] .plot', '.quotas'],
    sessions: ['.projects .row', '.runs .row', '.call', '.outcome'],
  };
  for (const [view, selectors] of Object.entries(screens)) {
    const times = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, origin] of origins.entries())
        times[index].push(await screenMs(page, origin, `#/${view}`, selectors));
    }
    const [few, many] = times.map(median);
    figure(
      `First screen, ${view}: ${TURNS} turns over 200`,
      many / few,
      '×',
      1.5,
      `${many.toFixed(0)} ms against ${few.toFixed(0)} ms`,
    );
  }

  const openMs = await screenMs(page, origins[1], `#/sessions?run=${longRun}`, ['.call', '.outcome']);
  figure('Opening a prompt of 2,000 turns', openMs, ' ms', 2000);
  await page.getByRole('button', { name: /earlier steps/ }).click();
  await scrolling('a conversation of 2,000 calls', page.locator('.pane'));
  await page.getByRole('button', { name: 'Model calls' }).click();
  await page.getByRole('button', { name: /^Show all/ }).click();
  await scrolling('2,000 turns', page.getByRole('listbox', { name: 'Turns' }));
  await scrolling('a 5 MB result', page.locator('.pane'));
  await screenMs(page, origins[1], `#/timeline?run=${longRun}`, ['.step']);
  await screenMs(page, origins[1], '#/sessions?q=passed', ['.runs .row']);
  const { pid } = await askHub({ dataDir: large.dir }, 'status');
  figure("The hub's peak memory after all that", usageOf(pid).peakMib, ' MiB', 150);
} finally {
  await browser.close();
  for (const each of [small, large]) each.stop();
}
