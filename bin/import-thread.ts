import { parentPort, workerData } from 'node:worker_threads';
import { readJobs } from '#server/transcripts/thread.ts';

if (parentPort) void readJobs(parentPort, workerData);
