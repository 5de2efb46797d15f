// What the benchmarks share. Every figure is a ratio or a difference within one run, so that a machine's speed cancels.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const HERDLENS = fileURLToPath(new URL('../../dist/herdlens.js', import.meta.url));

const CLOCK_TICK_MS = 10;

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

let scratchRoot;

/** A folder that is removed when the benchmark exits. */
export function scratch() {
  if (!scratchRoot) process.on('exit', () => rmSync(scratchRoot, { recursive: true, force: true, maxRetries: 5 }));
  scratchRoot ??= realpathSync(mkdtempSync(join(tmpdir(), 'hl-bench-')));
  return mkdtempSync(`${scratchRoot}/`);
}

export function bytesUnder(dir) {
  const stats = readdirSync(dir, { recursive: true }).map((name) => statSync(join(dir, name)));
  return stats.reduce((sum, stat) => sum + (stat.isFile() ? stat.size : 0), 0);
}

/** A live process's CPU so far, with that of the children it has waited for, and its memory in MiB. Linux only. */
export function usageOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'latin1')
    .replace(/^.*\) /s, '')
    .split(' ');
  const status = readFileSync(`/proc/${pid}/status`, 'latin1') + readFileSync(`/proc/${pid}/smaps_rollup`, 'latin1');
  const mib = (name) => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(status)[1]) / 1024;
  const cpuMs = fields.slice(11, 15).reduce((sum, ticks) => sum + ticks * CLOCK_TICK_MS, 0);
  return {
    cpuMs,
    peakMib: mib('VmHWM'),
    residentMib: mib('VmRSS'),
    proportionalMib: mib('Pss'),
    privateMib: mib('Anonymous'),
  };
}

export function childrenOf(pid) {
  return readFileSync(`/proc/${pid}/task/${pid}/children`, 'latin1').split(' ').filter(Boolean).map(Number);
}

export function wallMs(argv, options = {}) {
  const started = performance.now();
  spawnSync(argv[0], argv.slice(1), { stdio: 'ignore', ...options });
  return performance.now() - started;
}

/** Prints one figure, and whether it is within its target. */
export function figure(name, value, unit, target, detail = '') {
  const verdict = target === undefined ? '' : `target ${target}${unit}  ${value <= target ? 'met' : 'MISSED'}`;
  console.log(
    `${name.padEnd(46)} ${`${value.toFixed(2)}${unit}`.padStart(11)}  ${verdict.padEnd(24)} ${detail}`.trimEnd(),
  );
}
