import { type FSWatcher, statSync, watch } from 'node:fs';
import type { Env } from '#server/config/home.ts';
import { correctEarlierTurns } from '#server/ledger/upgrade.ts';
import { isLocked, type Lock, tryLock } from '#server/store/lock.ts';
import type { Store } from '#server/store/store.ts';
import { importProgress, writeUncounted } from '#server/store/transcripts/unread.ts';
import { BACKGROUND_LOCK, importInBackground } from './background.ts';
import {
  agentFolders,
  listTranscripts,
  QUIET_MS,
  rootsOf,
  type SearchDir,
  type TranscriptFile,
  transcriptAt,
  transcriptSettings,
} from './files.ts';
import { importJobs, unreadIn } from './import.ts';
import { isLong, jobsFor } from './jobs.ts';
import { liveSessionIds, noteOpenSessions } from './open-sessions.ts';
import { backgroundPacer, type Pacer } from './pace.ts';

export interface FollowOptions {
  env?: Env;
  /** Something was written, which `dataVersion` does not show to the connection that wrote it. */
  onChange?: () => void;
  /** Following goes on, and what failed is tried again. */
  onError?: (error: unknown) => void;
}

export interface Follower {
  /** Resolves once the store is no longer in use. */
  stop(): Promise<void>;
}

/** How often to try for the lock, and to look for an agent's first transcript folder. */
const TICK_MS = 2000;
/** How often to list every folder, in case a watch missed a change. */
const RESCAN_MS = 60_000;
/** How long to wait after a change, so that the lines of one response are read together. */
const SETTLE_MS = 50;
const ACTIVE_MS = 24 * 3_600_000;
/** How many old files to read before live sessions are read again. */
const BACKLOG_STEP = 5;
/** On macOS, a watch on a folder reports nothing of a file that its writer holds open, as Codex does. */
const POLLS_ACTIVE_FILES = process.platform === 'darwin';

function isActive({ modifiedAt }: TranscriptFile): boolean {
  return Date.now() - modifiedAt < ACTIVE_MS;
}

/** Watching a folder reports changes to the files in it. Those of finished subagents are not worth a watch. */
function isWorthWatching({ folder, dir, depth }: SearchDir, files: readonly TranscriptFile[]): boolean {
  if (depth <= folder.format.sessionDepth || files.some(({ path }) => path.startsWith(dir))) return true;
  return Date.now() - (statSync(dir, { throwIfNoEntry: false })?.mtimeMs ?? 0) < ACTIVE_MS;
}

/**
 * Keeps the store up with every agent's transcripts, live sessions first. A long history is left to the background
 * process. Any number of processes may call it: one follows, and another takes over when that one ends.
 */
export function followTranscripts(
  store: Store,
  { env = process.env, onChange, onError }: FollowOptions = {},
): Follower {
  const stopping = new AbortController();
  const watchers = new Map<string, FSWatcher>();
  const changed = new Map<string, SearchDir>();
  const polled = new Map<string, TranscriptFile>();
  /** Those that may have news. */
  let found: TranscriptFile[] = [];
  let lock: Lock | undefined;
  let scannedAt = 0;
  let timer: NodeJS.Timeout | undefined;
  let working: Promise<void> | undefined;

  function watchFolder(searched: SearchDir): void {
    const { dir } = searched;
    try {
      const watcher = watch(dir, { persistent: false }, (_, name) => {
        changed.set(`${dir}/${name ?? ''}`, searched);
        if (changed.size === 1 && !working) wakeIn(SETTLE_MS);
      });
      watchers.set(
        dir,
        watcher.on('error', () => watchers.delete(dir)),
      );
      // A file may have arrived between the listing and the watch.
      changed.set(`${dir}/`, searched);
    } catch {
      // Out of watches, or the folder is gone: the rescan covers it.
    }
  }

  function scan(starts: readonly SearchDir[]): void {
    const { files, dirs } = listTranscripts(starts);
    const active = files.filter(isActive);
    for (const searched of dirs)
      if (!watchers.has(searched.dir) && isWorthWatching(searched, active)) watchFolder(searched);
    found = found.concat(files);
  }

  function noteChange(path: string, { folder, dir, depth }: SearchDir): void {
    const file = transcriptAt(folder, path);
    if (file) return void found.push(file);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (path === `${dir}/`) scan([{ folder, dir, depth }]);
    else if (!stats || stats.isDirectory()) {
      // A folder that was removed and made again needs a new watch.
      watchers.get(path)?.close();
      watchers.delete(path);
      scan([{ folder, dir: path, depth: depth + 1 }]);
    }
  }

  function poll(): void {
    for (const file of polled.values()) {
      const now = transcriptAt(file.folder, file.path);
      if (now && (now.size !== file.size || now.modifiedAt !== file.modifiedAt)) found.push(now);
      else if (!now || !isActive(file)) polled.delete(file.path);
    }
  }

  /** The live sessions among what was found to have news, and the others. */
  function takeNews(): [live: TranscriptFile[], old: TranscriptFile[]] {
    const paths = [...changed];
    changed.clear();
    for (const [path, searched] of paths) noteChange(path, searched);
    const files = [...new Map(found.splice(0).map((file) => [file.path, file])).values()];
    if (POLLS_ACTIVE_FILES) for (const file of files.filter(isActive)) polled.set(file.path, file);
    const unread = unreadIn(store, files).files;
    const open = new Set(unread.length > 0 ? liveSessionIds(store) : []);
    const isLive = ({ folder, path, modifiedAt }: TranscriptFile): boolean =>
      Date.now() - modifiedAt < QUIET_MS || open.has(folder.format.sessionOf(path));
    return [unread.filter(isLive), unread.filter((file) => !isLive(file))];
  }

  async function read(files: readonly TranscriptFile[], pacer: Pacer): Promise<void> {
    const options = { pacer, signal: stopping.signal, onProgress: () => onChange?.() };
    await importJobs(store, jobsFor(store, files, 'whole'), options);
  }

  /** Returns whether it has left a long history to the background process. */
  async function importNews(pacer: Pacer): Promise<boolean> {
    let backlog: TranscriptFile[] = [];
    let isLeft = false;
    while (!stopping.signal.aborted && changed.size + found.length + backlog.length > 0) {
      const [live, old] = takeNews();
      await read(live, pacer);
      const isImporting = old.length > 0 && isLocked(store.home, BACKGROUND_LOCK);
      if (!isImporting && isLong(jobsFor(store, old, 'whole'))) {
        writeUncounted(store, old.length);
        isLeft = true;
      } else if (!isImporting) backlog = backlog.concat(old);
      await read(unreadIn(store, backlog.splice(0, BACKLOG_STEP)).files, pacer);
    }
    return isLeft;
  }

  async function catchUp(): Promise<void> {
    lock ??= transcriptSettings(store.home).follow ? tryLock(store.home, 'transcripts', 0) : undefined;
    if (!lock) return;
    const folders = agentFolders(store.home, env);
    const roots = await rootsOf(folders);
    const pacer = backgroundPacer();
    const isRescan = Date.now() - scannedAt >= RESCAN_MS;
    if (isRescan) noteOpenSessions(store, roots);
    if (scannedAt === 0) {
      // Their badges need not wait while a long history is listed.
      found = listTranscripts(roots, liveSessionIds(store)).files;
      await read(takeNews()[0], pacer);
    }
    if (isRescan) scannedAt = Date.now();
    scan(isRescan ? roots : roots.filter(({ dir }) => !watchers.has(dir)));
    poll();
    const isLeft = await importNews(pacer);
    noteOpenSessions(store, roots);
    // An import that was killed is taken up again.
    if (isLeft || (isRescan && importProgress(store))) importInBackground({ home: store.home, folders });
    await correctEarlierTurns(store, pacer.pause, stopping.signal);
  }

  function wakeIn(ms: number): void {
    clearTimeout(timer);
    if (!stopping.signal.aborted) timer = setTimeout(work, ms).unref();
  }

  function work(): void {
    working = catchUp()
      .catch((error) => onError?.(error))
      .then(() => {
        working = undefined;
        wakeIn(changed.size > 0 && lock ? SETTLE_MS : TICK_MS);
      });
  }

  wakeIn(0);
  return {
    async stop(): Promise<void> {
      stopping.abort();
      clearTimeout(timer);
      await working;
      for (const watcher of watchers.values()) watcher.close();
      lock?.release();
    },
  };
}
