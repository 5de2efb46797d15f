// The background process's work: every transcript's usage, and then the text, newest first.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isLocked, tryLock } from '#server/store/lock.ts';
import { isDeleted, openStore, type Store, storePath } from '#server/store/store.ts';
import { writeUncounted } from '#server/store/transcripts/unread.ts';
import { BACKGROUND_LOCK, type BackgroundImport, COMMAND_LOCK } from './background.ts';
import { listTranscripts, rootsOf, type SearchDir } from './files.ts';
import { importJobs, unreadIn, wholeJobs } from './import.ts';
import { jobsFor } from './jobs.ts';
import { backgroundPacer } from './pace.ts';

const POLL_MS = 500;

/** False if it stopped early, because a command took the work over or the store is gone. */
async function importAll(store: Store, roots: readonly SearchDir[]): Promise<boolean> {
  const stopping = new AbortController();
  const { signal } = stopping;
  const onProgress = (): void => {
    if (isDeleted(store) || isLocked(store.home, COMMAND_LOCK)) stopping.abort();
  };
  const options = { signal, onProgress, pacer: backgroundPacer() };
  await importJobs(store, jobsFor(store, unreadIn(store, listTranscripts(roots).files).files, 'usage'), options);
  if (signal.aborted) return false;
  writeUncounted(store, 0);
  await importJobs(store, wholeJobs(store, []), options);
  return !signal.aborted;
}

/** Resolves at once if another process is doing it. */
export async function finishImport({ home, folders }: BackgroundImport): Promise<void> {
  if (!existsSync(storePath(home)) || !tryLock(home, BACKGROUND_LOCK)) return;
  const store = openStore(home);
  const roots = await rootsOf(folders);
  for (let isDone = false; !isDone && !isDeleted(store); ) {
    if (isLocked(home, COMMAND_LOCK)) await sleep(POLL_MS);
    else isDone = await importAll(store, roots);
  }
  store.close();
}
