import { parentPort, workerData } from 'node:worker_threads';
import { runScribe } from '../server/recording/scribe/scribe.ts';
import { snapshotObserver } from '../src/capture/snapshots/observer.ts';
import type { RecorderSpec } from '../src/runs/recorder/spec.ts';

if (parentPort) runScribe<RecorderSpec>(parentPort, workerData, [snapshotObserver]);
