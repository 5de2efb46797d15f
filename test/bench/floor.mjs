// The least that a recorder of this design does: the bare pipe, which also copies each body to a worker. The worker has
// SQLite open, and does nothing. Usage: floor.mjs UPSTREAM DATABASE
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';

if (isMainThread) {
  const { pipe } = await import('#test/support/pipe.mjs');
  const [upstream, database] = process.argv.slice(2);
  const worker = new Worker(new URL(import.meta.url), { workerData: database });
  const tap = (stream) => {
    const chunks = [];
    stream.on('data', (chunk) => chunks.push(chunk)).on('end', () => worker.postMessage(Buffer.concat(chunks)));
  };
  console.log((await pipe({ upstream, tap })).url);
} else {
  const { DatabaseSync } = await import('@photostructure/sqlite');
  const db = new DatabaseSync(workerData);
  db.exec('PRAGMA journal_mode = WAL');
  parentPort.on('message', () => db.isOpen);
}
