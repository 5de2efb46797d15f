import type { Env } from '#server/config/home.ts';
import { correctEarlierTurns } from '#server/ledger/upgrade.ts';
import type { Store } from '#server/store/store.ts';
import { withNews } from '#server/store/transcripts/cursors.ts';
import { writeUncounted } from '#server/store/transcripts/unread.ts';
import { unreadSessions } from './databases.ts';
import { agentFolders, listTranscripts, rootsOf, type TranscriptFile, type Unreadable } from './files.ts';
import { type Job, jobsFor, textJobs, unreadFamilies } from './jobs.ts';
import { commandPacer, type Pacer } from './pace.ts';

export interface ImportOptions {
  env?: Env;
  /** Stops at the next commit. What was read stays. */
  signal?: AbortSignal;
  onProgress?: (bytesDone: number, bytesInAll: number, pass: Job['pass']) => void;
  /** For work that nobody waits for. */
  pacer?: Pacer;
}

export interface ImportCounts {
  runs: number;
  /** Calls that reported usage. */
  turns: number;
  skipped: number;
}

export interface ImportResult extends ImportCounts {
  /** Files and folders that could not be opened. They are tried again next time. */
  unreadable: Unreadable[];
}

/** A parent is read before its forks, so that the turns they copied are counted as the parent's. */
function inOrderOfWriting(files: readonly TranscriptFile[]): TranscriptFile[] {
  return files
    .map((file) => ({ file, key: file.folder.format.sortKey?.(file.path) ?? '' }))
    .sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key) || a.file.createdAt - b.file.createdAt)
    .map(({ file }) => file);
}

/** Those of the files that have something unread, with a database's sessions in its place. */
export function unreadIn(store: Store, found: readonly TranscriptFile[]): { files: TranscriptFile[]; skipped: number } {
  let skipped = 0;
  const files = inOrderOfWriting(withNews(store, found, Date.now())).flatMap((file) => {
    const { storage } = file.folder.format;
    if (storage.kind !== 'sqlite' || file.session) return file;
    const unread = unreadSessions(store, file, storage);
    skipped += unread.skipped;
    return unread.sessions;
  });
  return { files, skipped };
}

export async function importJobs(store: Store, jobs: readonly Job[], options: ImportOptions): Promise<ImportResult> {
  if (jobs.length === 0) return { runs: 0, turns: 0, skipped: 0, unreadable: [] };
  // Most calls find nothing new, and need not load the redactor or the prices.
  return (await import('./importer.ts')).runJobs(store, jobs, options);
}

/** The jobs that leave nothing unread: first the text of what is counted, and then what is new in these files. */
export function wholeJobs(store: Store, files: readonly TranscriptFile[]): Job[] {
  const jobs = [...textJobs(unreadFamilies(store)), ...jobsFor(store, files, 'whole')];
  // A transcript that is in both keeps its earlier place, and is read as it is now.
  return [...new Map(jobs.map((job) => [job.transcript.path, job])).values()];
}

/** Reads what is new in every agent's transcripts. Safe to repeat, to interrupt, and to run beside a follower. */
export async function importTranscripts(store: Store, options: ImportOptions = {}): Promise<ImportResult> {
  await correctEarlierTurns(store, commandPacer(store).pause, options.signal);
  const listing = listTranscripts(await rootsOf(agentFolders(store.home, options.env ?? process.env)));
  const { files, skipped } = unreadIn(store, listing.files);
  const result = await importJobs(store, wholeJobs(store, files), options);
  if (!options.signal?.aborted) writeUncounted(store, 0);
  return { ...result, skipped: skipped + result.skipped, unreadable: [...listing.unreadable, ...result.unreadable] };
}
