// One of the threads that read transcripts for a long import.
import type { MessagePort } from 'node:worker_threads';
import { type Batch, type Failure, jobReader } from './batches.ts';
import type { ThreadData, ThreadMessage } from './threads.ts';

/** Enough to fill one long commit, in about 20 MiB. */
const MAX_BACKLOG = 2500;
const BYTES_PER_WEIGHT = 2048;

function weightOf(batch: Batch | Failure): number {
  const findings = 'findings' in batch ? batch.findings : [];
  const bytes = findings.reduce((sum, found) => sum + (('text' in found && found.text?.exchange.data.length) || 0), 0);
  return 1 + findings.length + Math.floor(bytes / BYTES_PER_WEIGHT);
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
