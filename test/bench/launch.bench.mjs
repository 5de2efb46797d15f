// What the launcher adds to an agent's start, and what eight launches hold in memory.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { run, startMock } from '#test/support/load.mjs';
import { figure, HERDLENS, median, scratch, usageOf } from './measure.mjs';
import { startEmptyNode, startFloor, startLaunch } from './proxies.mjs';

const root = scratch();
const [bin, cwd] = [join(root, 'bin'), join(root, 'project')];
for (const dir of [bin, cwd]) mkdirSync(dir);
for (const name of ['claude', 'codex', 'grok']) writeFileSync(join(bin, name), '#!/bin/sh\necho up\n', { mode: 0o755 });
const env = { PATH: `${bin}:${process.env.PATH}`, HOME: root, HERDLENS_HOME: join(root, 'lens') };

async function msToFirstOutput(program, ...args) {
  const started = performance.now();
  const child = spawn(program, args, { cwd, env, stdio: ['ignore', 'pipe', 'ignore'] });
  const exited = once(child, 'close');
  await once(child.stdout, 'data');
  const ms = performance.now() - started;
  await exited;
  return ms;
}

for (const agent of ['claude', 'codex', 'grok']) {
  const rounds = [];
  for (let round = 0; round < 11; round++) {
    const node = await msToFirstOutput(process.execPath, '-e', 'fs.writeSync(1, "up")');
    rounds.push({
      node,
      added: (await msToFirstOutput(process.execPath, HERDLENS, agent)) - (await msToFirstOutput(join(bin, agent))),
    });
  }
  const [added, node] = ['added', 'node'].map((key) => median(rounds.map((round) => round[key])));
  figure(
    `added to ${agent}'s start, against bare node`,
    added / node,
    '×',
    2,
    `${added.toFixed(0)} against ${node.toFixed(0)} ms`,
  );
}

/** V8 gives memory back some ten seconds after a process has gone quiet. */
const PAUSES_MS = { 'just after': 2000, 'at rest': 13_000 };

/** `start` gives a proxy, and whatever else belongs to one launch. */
async function eightLaunches(title, start, target) {
  const mock = await startMock();
  const launches = [];
  for (let seed = 0; seed < 8; seed++) {
    launches.push(await start(mock.url));
    await run({ mock, base: launches[seed][0].base, turns: 50, seed });
  }
  const pids = launches.map((programs) => programs.flatMap((program) => program.pids));
  for (const [when, pauseMs] of Object.entries(PAUSES_MS)) {
    await sleep(pauseMs);
    const total = (place, key) => pids.reduce((sum, pair) => sum + usageOf(pair[place])[key], 0);
    const [recorders, launchers] = [0, 1].map((place) => total(place, 'proportionalMib'));
    const own = total(0, 'privateMib') + total(1, 'privateMib');
    const detail = `${recorders.toFixed(0)} in recorders, ${launchers.toFixed(0)} in launchers; ${own.toFixed(0)} is private`;
    figure(`${title}, ${when}`, recorders + launchers, ' MiB', target, detail);
  }
  await Promise.all(launches.flat().map(({ stop }) => stop()));
  await mock.close();
}

const shared = scratch();
await eightLaunches('eight launches of 50 turns', async (upstream) => [await startLaunch(upstream, shared)], 280);
await eightLaunches('  their floor', async (upstream) => [await startFloor(upstream), await startEmptyNode()]);
