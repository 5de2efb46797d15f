// One of the threads that read transcripts for a long import.
import type { MessagePort } from 'node:worker_threads';
import { type Batch, type Failure, jobReader } from './batches.ts';
import type { ThreadData, ThreadMessage } from './threads.ts';

/** Enough that a thread need not wait during a long commit. */
const MAX_BACKLOG = 10_000;
const TEXT_WEIGHT = 14;
const BYTES_PER_WEIGHT = 1024;

function weightOf(batch: Batch | Failure): number {
  let weight = 1;
  for (const found of 'findings' in batch ? batch.findings : []) {
    const text = found.kind === 'turn' && found.text;
    const bytes = text ? text.exchange.data.length + text.inputTerms.length + text.replyTerms.length : 0;
    weight += (text ? TEXT_WEIGHT : 1) + Math.floor(bytes / BYTES_PER_WEIGHT);
  }
  return weight;
}

export async function readJobs(port: MessagePort, { home, jobs, backlog }: ThreadData): Promise<void> {
  const read = await jobReader(home, jobs);
  for (const job of jobs) {
    for (const batch of read(job)) {
      const message: ThreadMessage = { batch, weight: weightOf(batch) };
      let sent = Atomics.add(backlog, 0, message.weight) + message.weight;
      port.postMessage(message);
      for (; sent > MAX_BACKLOG; sent = Atomics.load(backlog, 0)) Atomics.wait(backlog, 0, sent);
      if (sent < 0) return;
    }
  }
}
