import { constants, getPriority, setPriority } from 'node:os';
import { parentPort, workerData } from 'node:worker_threads';
import { collectWhenIdle } from '#server/recording/idle-collector.ts';
import { runRecordingWorker } from '#server/recording/worker/worker.ts';
import { indexerObserver } from '#server/search/indexer.ts';
import { snapshotObserver } from '#server/snapshots/observer.ts';
import { branchObserver } from '#src/record/recorder/branch.ts';
import type { RecorderSpec } from '#src/record/recorder/spec.ts';

// The proxy's thread must run before this one. Only on Linux does a priority apply to one thread alone.
if (process.platform === 'linux') setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
collectWhenIdle();
if (parentPort)
  runRecordingWorker<RecorderSpec>(parentPort, workerData, [snapshotObserver, branchObserver, indexerObserver]);
