// The proxies that the benchmarks compare, each in a process of its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { childrenOf, HERDLENS, scratch } from './measure.mjs';

const PIPE = fileURLToPath(new URL('../support/pipe.mjs', import.meta.url));
const FLOOR = fileURLToPath(new URL('floor.mjs', import.meta.url));

async function firstLine(child) {
  const [line] = await once(createInterface(child.stdout), 'line');
  return line;
}

async function startProgram(args, env = {}) {
  const child = spawn(process.execPath, args, {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const base = await firstLine(child);
  return { base, pids: [child.pid], stop: () => child.kill() && once(child, 'exit') };
}

export function startPipe(upstream) {
  return startProgram([PIPE, '--upstream', upstream]);
}

/** The recorder's own settings of V8 and its idle collection, as a file that each thread loads first. */
function recorderTuning() {
  const contents = `import { setRecorderV8Flags } from '#src/record/recorder/v8-flags.ts';
    import { collectWhenIdle } from '#server/recording/idle-collector.ts';
    setRecorderV8Flags();
    collectWhenIdle();`;
  const outfile = join(scratch(), 'tuning.cjs');
  buildSync({ stdin: { contents, resolveDir: import.meta.dirname }, bundle: true, platform: 'node', outfile });
  return outfile;
}

export function startFloor(upstream) {
  const flags = ['--max-semi-space-size=1', '--v8-pool-size=1', '--require', recorderTuning()];
  return startProgram([...flags, FLOOR, upstream, join(scratch(), 'floor.db')], { MALLOC_ARENA_MAX: '1' });
}

/** The least that a launcher takes: Node, waiting. */
export function startEmptyNode() {
  return startProgram(['-e', 'fs.writeSync(1, "\\n"); setInterval(() => {}, 1000)']);
}

/** A launch with everything on, snapshots too. Its agent only prints the base URL and waits. The recorder's id comes first. */
export async function startLaunch(upstream, root = scratch()) {
  const [home, cwd, bin] = ['lens', 'project', 'bin'].map((name) => join(root, name));
  for (const dir of [cwd, bin]) mkdirSync(dir, { recursive: true });
  for (let n = 0; n < 20; n++) writeFileSync(join(cwd, `file-${n}.txt`), `file ${n}\n`);
  writeFileSync(join(bin, 'claude'), '#!/bin/sh\necho "$ANTHROPIC_BASE_URL"\nread line\nexit 0\n', { mode: 0o755 });
  const env = {
    PATH: `${bin}:${process.env.PATH}`,
    HOME: root,
    HERDLENS_HOME: home,
    HERDLENS_UPSTREAM_ANTHROPIC: upstream,
  };
  const child = spawn(process.execPath, [HERDLENS, 'claude'], { cwd, env, stdio: ['pipe', 'pipe', 'inherit'] });
  const base = await firstLine(child);
  await fetch(`${base}/_herdlens/ready`);
  const [pid] = childrenOf(child.pid);
  return { base, pids: [pid, child.pid], home, env, stop: () => child.stdin.end() && once(child, 'exit') };
}
