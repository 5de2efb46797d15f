// Does an import's jobs: takes their batches in order, and stores as many in each commit as are ready.
import { scrubbedVersion } from '#server/recording/erasure.ts';
import { tryLock } from '#server/store/lock.ts';
import { flushQueueIfFull } from '#server/store/search-index.ts';
import { type Store, tuneForBulkWrites } from '#server/store/store.ts';
import { writeUncounted } from '#server/store/transcripts/unread.ts';
import { COMMAND_LOCK } from './background.ts';
import { type Batch, type Failure, jobReader, type ReadJob } from './batches.ts';
import type { ImportOptions, ImportResult } from './import.ts';
import { bytesOf, isLong, type Job, passOf } from './jobs.ts';
import { commandPacer } from './pace.ts';
import { saveBatch, saveFailure } from './save.ts';
import { type BatchSource, readOnThreads } from './threads.ts';

/** It reads in `ready`, and so never while the store is locked. */
function readHere(read: ReadJob, jobs: readonly Job[]): BatchSource {
  const batches = (function* (): Generator<Batch | Failure, undefined> {
    for (const job of jobs) yield* read(job);
  })();
  const next: (Batch | Failure | undefined)[] = [];
  return {
    ready: async () => void next.push(batches.next().value),
    take: () => next.pop(),
    close: async () => void batches.return(undefined),
  };
}

/** How far an import has got. */
interface Progress {
  result: ImportResult;
  jobsDone: number;
  bytesDone: number;
}

/** Stops early if the user scrubs a text, since the batches that have been read ahead may hold it. */
async function saveJobs(
  store: Store,
  jobs: readonly Job[],
  progress: Progress,
  { signal, onProgress, pacer = commandPacer(store) }: ImportOptions,
  open: (jobs: readonly Job[]) => BatchSource,
): Promise<void> {
  const { result, jobsDone: first } = progress;
  const bytesInAll = bytesOf(jobs);
  const pass = passOf(jobs);
  const firstUncounted = isLong(jobs) ? jobs.findIndex(({ isCounted }) => !isCounted) : -1;
  const scrubbed = scrubbedVersion(store.home);
  const source = open(jobs.slice(first));
  let bytesOfJob = 0;

  /** False if no batch is ready. */
  function saveNext(): boolean {
    const job = jobs[progress.jobsDone];
    const batch = job && source.take(progress.jobsDone - first);
    if (!job || !batch) return false;
    if ('findings' in batch) saveBatch(store, result, job, batch);
    else saveFailure(store, result, job, batch);
    bytesOfJob = batch.isLast ? 0 : job.bytes * Math.min(1, batch.cursor.size / job.transcript.size);
    if (batch.isLast) {
      progress.jobsDone++;
      progress.bytesDone += job.bytes;
    }
    return true;
  }

  function commit(): boolean {
    if (scrubbedVersion(store.home) !== scrubbed) return false;
    while (saveNext() && !pacer.isDue());
    flushQueueIfFull(store);
    if (firstUncounted !== -1) writeUncounted(store, jobs.length - Math.max(progress.jobsDone, firstUncounted));
    return true;
  }

  try {
    while (progress.jobsDone < jobs.length && !signal?.aborted) {
      await source.ready(progress.jobsDone - first);
      if (!store.transaction(commit)) return;
      onProgress?.(progress.bytesDone + bytesOfJob, bytesInAll, pass);
      if (progress.jobsDone < jobs.length) await pacer.pause();
    }
  } finally {
    await source.close();
  }
}

/** A transcript that cannot be read is named in the result, and the rest go on. */
export async function runJobs(store: Store, jobs: readonly Job[], options: ImportOptions): Promise<ImportResult> {
  // It is made even if threads do the reading, so that a fault in the config is thrown here, with its code.
  const read = await jobReader(store.home, jobs);
  const isBulk = isLong(jobs);
  const open = (left: readonly Job[]): BatchSource =>
    isBulk ? readOnThreads(store.home, left, !options.pacer) : readHere(read, left);
  const progress: Progress = { result: { runs: 0, turns: 0, skipped: 0, unreadable: [] }, jobsDone: 0, bytesDone: 0 };
  const lock = isBulk && !options.pacer ? tryLock(store.home, COMMAND_LOCK) : undefined;
  const restore = isBulk ? tuneForBulkWrites(store) : undefined;
  try {
    while (progress.jobsDone < jobs.length && !options.signal?.aborted)
      await saveJobs(store, jobs, progress, options, open);
    return progress.result;
  } finally {
    lock?.release();
    restore?.();
  }
}
