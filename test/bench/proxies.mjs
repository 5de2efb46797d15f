// The two proxies that the benchmarks compare, each in a process of its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { childrenOf, HERDLENS, scratch } from './measure.mjs';

const PIPE = fileURLToPath(new URL('../support/pipe.mjs', import.meta.url));

async function firstLine(child) {
  const [line] = await once(createInterface(child.stdout), 'line');
  return line;
}

export async function startPipe(upstream) {
  const child = spawn(process.execPath, [PIPE, '--upstream', upstream], { stdio: ['ignore', 'pipe', 'inherit'] });
  const base = await firstLine(child);
  return { base, pid: child.pid, stop: () => child.kill() && once(child, 'exit') };
}

/** A launch with everything on, snapshots too. Its agent only prints the base URL and waits. */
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
  return { base, pid, launcherPid: child.pid, home, env, stop: () => child.stdin.end() && once(child, 'exit') };
}
