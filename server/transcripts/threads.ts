// A long import reads on other threads while this one writes. Each thread takes every Nth job, so the order is kept.
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { distFile, type Home } from '#server/config/home.ts';
import type { Batch, Failure } from './batches.ts';
import { type Job, passOf } from './jobs.ts';

export interface BatchSource {
  /** Resolves once `take` has something for this job. */
  ready(jobIndex: number): Promise<void>;
  /** Undefined when it would have to wait. */
  take(jobIndex: number): Batch | Failure | undefined;
  close(): Promise<void>;
}

export interface ThreadData {
  home: Home;
  jobs: Job[];
  /** Its one value is the weight of the batches that were sent and not yet taken, or `STOP`. */
  backlog: Int32Array;
}

export interface ThreadMessage {
  batch: Batch | Failure;
  /** One for each turn's usage and more for its text, so that the memory in use has a bound. */
  weight: number;
}

export const STOP = -(2 ** 30);

/** Under limits, V8 collects sooner and so needs less memory. The longest line that is read still fits. */
const OLD_MIB = 1024;
/** The usage pass has memory to spare, and with less V8 spends a fifth of its time copying the batch in hand. */
const YOUNG_MIB = { usage: 24, whole: 6 };

function startThread(home: Home, jobs: Job[]): BatchSource {
  const backlog = new Int32Array(new SharedArrayBuffer(4));
  const workerData: ThreadData = { home, jobs, backlog };
  const worker = new Worker(distFile('import-thread.js'), {
    workerData,
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MIB[passOf(jobs)], maxOldGenerationSizeMb: OLD_MIB },
    execArgv: [],
  });
  const received: ThreadMessage[] = [];
  // Not a race against `exited`, which would keep every winning message until the thread ends.
  let wake = (): void => {};
  let failure: unknown;
  worker.on('message', (message: ThreadMessage) => {
    received.push(message);
    wake();
  });
  const exited = once(worker, 'exit')
    .then(
      () => new Error('A thread that read transcripts ended early.'),
      (error) => error,
    )
    .then((error) => {
      failure = error;
      wake();
    });
  return {
    async ready() {
      if (received.length === 0 && !failure) await new Promise<void>((resolve) => (wake = resolve));
      if (received.length === 0) throw failure;
    },
    take() {
      const message = received.shift();
      Atomics.sub(backlog, 0, message?.weight ?? 0);
      Atomics.notify(backlog, 0);
      return message?.batch;
    },
    // Not terminate(): in the middle of a query of an agent's database, the SQLite addon would abort the process.
    async close() {
      Atomics.store(backlog, 0, STOP);
      Atomics.notify(backlog, 0);
      await exited;
    },
  };
}

/** Preparing text takes twice as long as storing it, so it gets a second thread while the user waits. */
export function readOnThreads(home: Home, jobs: readonly Job[], isAwaited: boolean): BatchSource {
  const wanted = isAwaited && passOf(jobs) === 'whole' ? 2 : 1;
  const count = Math.min(wanted, availableParallelism(), jobs.length);
  const threads = Array.from({ length: count }, (_, thread) =>
    startThread(
      home,
      jobs.filter((_job, index) => index % count === thread),
    ),
  );
  return {
    ready: async (index) => threads[index % count]?.ready(index),
    take: (index) => threads[index % count]?.take(index),
    async close() {
      await Promise.all(threads.map((thread) => thread.close()));
    },
  };
}
