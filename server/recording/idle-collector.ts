// V8 keeps the memory of a burst of work until it has been idle for many seconds, and an agent at work never leaves it
// that long. With a recorder for each agent, that is a fifth of their memory.
import { Session } from 'node:inspector/promises';
import { setImmediate } from 'node:timers/promises';

const CHECK_MS = 700;
/** The share of its time in which an idle thread may be running. */
const IDLE_UTILIZATION = 0.05;
/** More than the young generation, which grows back at once. So an ordinary call does not cause a collection. */
const GROWTH_BYTES = 3 * 1024 * 1024;

/** Unlike `gc()`, this compacts the heap and gives its pages back. It opens no port. */
async function collect(): Promise<void> {
  const session = new Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage');
  // V8 holds a lock while it answers, and disconnecting then would never return.
  await setImmediate();
  session.disconnect();
}

/** Shrinks this thread's heap when it has grown and the thread is idle. That takes some tens of milliseconds. */
export function collectWhenIdle(): void {
  let before = performance.eventLoopUtilization();
  let smallest = 0;
  setInterval(async () => {
    const { utilization } = performance.eventLoopUtilization(before);
    before = performance.eventLoopUtilization();
    if (utilization > IDLE_UTILIZATION || process.memoryUsage().heapTotal < smallest + GROWTH_BYTES) return;
    await collect();
    smallest = process.memoryUsage().heapTotal;
  }, CHECK_MS).unref();
}
