import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { usageOf } from '#test/bench/measure.mjs';
import { startLaunch } from '#test/bench/proxies.mjs';
import { run as load, startMock } from '#test/support/load.mjs';
import { ask, haikuStream, post, recorderTo, startUpstream } from '#test/support/recorder.ts';
import { scratchDir, scratchStore } from '#test/support/scratch.ts';

test('neither 310 silent seconds before the head nor ten silent minutes in a stream cut a call', async () => {
  const stream = haikuStream();
  const upstream = await startUpstream(async (response, { body }) => {
    const isMidStream = body.includes('mid-stream');
    if (isMidStream) response.write(stream.subarray(0, 700));
    await sleep(isMidStream ? 605_000 : 310_000);
    response.end(stream.subarray(isMidStream ? 700 : 0));
  });
  upstream.server.requestTimeout = 0;
  const recorder = await recorderTo(upstream.url);

  const answers = await Promise.all(
    ['before the head', 'mid-stream'].map((text) => post(recorder.messages, ask(text))),
  );

  expect(answers.map(({ body }) => body)).toEqual([stream, stream]);
  expect(upstream.seen).toHaveLength(2);
  expect((await recorder.finish()).turns).toMatchObject([{ outcome: 'done' }, { outcome: 'done' }]);
});

test('a writer that holds the lock for a minute costs no turn', async () => {
  const store = scratchStore();
  const recorder = await recorderTo((await startUpstream()).url, { home: store.home });
  store.exec('BEGIN IMMEDIATE');
  for (let second = 0; second < 60; second++) {
    expect((await post(recorder.messages, ask(`Second ${second}`))).status).toBe(200);
    await sleep(1000);
  }
  store.exec('ROLLBACK');

  expect((await recorder.finish()).run).toMatchObject({ gaps: 0, totals: { turns: 60 } });
});

test('memory is flat over 20,000 turns, and every one is stored', async () => {
  const mock = await startMock();
  onTestFinished(() => mock.close());
  const launch = await startLaunch(mock.url, scratchDir());
  const store = scratchStore({ dataDir: launch.home, configDir: launch.home });
  const stored = () => store.value('SELECT total(turns) FROM run_totals');
  const resident = [];

  for (let seed = 0; seed < 50; seed++) {
    expect((await load({ mock, base: launch.base, sessions: 4, turns: 100, seed })).ok).toBe(true);
    // With no pause at all, calls outrun the worker, and what is measured is its backlog, which has a cap of its own.
    await vi.waitFor(() => expect(stored()).toBe((seed + 1) * 400), 60_000);
    resident.push(usageOf(launch.pids[0]).residentMib);
  }
  await launch.stop();

  const [early, late] = [resident.slice(10, 30), resident.slice(30)].map((readings) => Math.max(...readings));
  console.log(`Most resident memory: ${early.toFixed(0)} MiB in turns 4,000 to 12,000, ${late.toFixed(0)} MiB after.`);
  expect(late).toBeLessThan(early * 1.15);
  expect(stored()).toBe(20_000);
});
