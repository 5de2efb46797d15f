import { expect, test } from 'vitest';
import { collectWhenIdle } from '#server/recording/idle-collector.ts';

const heapMib = (): number => process.memoryUsage().heapTotal / 2 ** 20;

test('the memory of a burst of work is given back once the thread is idle', async () => {
  const work = Array.from({ length: 1_000_000 }, (_, n) => ({ n }));
  const busyMib = heapMib();
  work.length = 0;

  collectWhenIdle();

  await expect.poll(heapMib, { interval: 250, timeout: 6000 }).toBeLessThan(busyMib - 30);
});
