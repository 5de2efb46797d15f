// Brings in what agents did unrecorded, before a command answers.
import { existsSync } from 'node:fs';
import { UNKNOWN_COUNTS } from '#server/agents/transcript/format.ts';
import type { Home } from '#server/config/home.ts';
import type { UsageOptions } from '#server/ledger/query.ts';
import { correctEarlierTurns } from '#server/ledger/upgrade.ts';
import { HerdlensError, messageOf } from '#server/model/error.ts';
import { oneLine, plural } from '#server/model/format.ts';
import { sqliteFault } from '#server/store/sqlite.ts';
import { type Store, setBusyWait } from '#server/store/store.ts';
import { skippedBecause } from '#server/store/transcripts/cursors.ts';
import { hasUnreadText, sessionsAwaitingText, writeUncounted } from '#server/store/transcripts/unread.ts';
import { withStore } from '#server/store/with-store.ts';
import { UNREADABLE_DATABASE } from './databases.ts';
import { agentFolders, listTranscripts, rootsOf, transcriptSettings, type Unreadable } from './files.ts';
import { type ImportOptions, importJobs, unreadIn, wholeJobs } from './import.ts';
import { changedAt, type Family, isLong, jobsFor, textJobs, unreadFamilies } from './jobs.ts';
import { liveSessionIds, noteOpenSessions } from './open-sessions.ts';
import { commandPacer } from './pace.ts';
import { saveShortList, shortList } from './short-list.ts';

/** An answer that may lack sessions which were not recorded says so, and why. */
export interface Completeness {
  incomplete?: string;
}

/** How much of a long history's text a command waits for. It always waits for all of the usage. */
export interface TextNeed {
  /** That of the sessions which were active since this time, or are open. Default: all of it. */
  textSince?: (store: Store) => number;
}

export type CatchUpOptions = Pick<ImportOptions, 'env' | 'onProgress'> & TextNeed;

export const NO_TEXT: TextNeed = { textSince: () => Number.POSITIVE_INFINITY };
export const LIVE_TEXT: TextNeed = { textSince: () => Date.now() - 3_600_000 };

/** Only prompts, and the commits that they went into, are found in text. */
export function textForUsage({ by = 'day' }: Pick<UsageOptions, 'by'>): TextNeed {
  return /prompt|commit/.test(by) ? {} : NO_TEXT;
}

/** Twice as long as any writer of ours holds the store. */
const BUSY_WAIT_MS = 2000;

function lacking(cause: string): Completeness {
  return { incomplete: `Sessions that were not recorded may be missing or out of date: ${oneLine(cause, 600)}` };
}

async function importText(
  store: Store,
  options: ImportOptions,
  { since, sessionIds }: { since: number; sessionIds: string[] },
): Promise<Unreadable[]> {
  const isWanted = (family: Family): boolean =>
    changedAt(family) >= since || family.some((each) => each.sessionIds.some((id) => sessionIds.includes(id)));
  return (await importJobs(store, textJobs(unreadFamilies(store).filter(isWanted)), options)).unreadable;
}

async function importNews(store: Store, since: number, options: ImportOptions): Promise<Unreadable[]> {
  const { home } = store;
  const folders = transcriptSettings(home).follow ? agentFolders(home, options.env ?? process.env) : [];
  const roots = await rootsOf(folders);
  const startedAt = Date.now();
  const few = shortList(store, roots);
  const listing = few ? { files: few, dirs: [], unreadable: [] } : listTranscripts(roots);
  const { files } = unreadIn(store, listing.files);
  const whole = wholeJobs(store, files);
  const jobs = since > 0 && isLong(whole) ? jobsFor(store, files, 'usage') : whole;
  const unreadable = [...listing.unreadable, ...(await importJobs(store, jobs, options)).unreadable];
  writeUncounted(store, 0);
  noteOpenSessions(store, roots);
  if (!few && unreadable.length === 0) saveShortList(store, roots, listing, startedAt);
  if (jobs === whole) return unreadable;

  if (Number.isFinite(since))
    unreadable.push(...(await importText(store, options, { since, sessionIds: liveSessionIds(store) })));
  if (hasUnreadText(store)) (await import('./background.ts')).importInBackground({ home, folders });
  return unreadable;
}

/** The transcripts whose usage is in a form that herdlens cannot read, while they exist. */
function misunderstood(store: Store): Unreadable[] {
  return skippedBecause(store, [UNKNOWN_COUNTS, UNREADABLE_DATABASE])
    .filter(({ path }) => existsSync(path.replace(/#[^/]*$/, '')))
    .map(({ path, reason }) => ({ path, reason: `${path}: ${reason} A newer herdlens may read it` }));
}

async function completenessAfter(store: Store, work: () => Promise<Unreadable[]>): Promise<Completeness> {
  setBusyWait(store, BUSY_WAIT_MS);
  try {
    const unreadable = await work();
    const [first] = unreadable;
    return first ? lacking(`${plural(unreadable.length, 'path')} could not be read (${first.reason}).`) : {};
  } catch (error) {
    if (sqliteFault(error) === 'busy')
      return lacking('another program is writing to the store. Try again in a moment.');
    if (sqliteFault(error) === 'disk') return lacking(`the store cannot be written to (${messageOf(error)}).`);
    if (error instanceof HerdlensError) return lacking(error.message);
    throw error;
  } finally {
    setBusyWait(store);
  }
}

/** Reads what is new in the agents' transcripts, unless `[transcripts] follow` is off. */
export async function catchUp(store: Store, { textSince, ...options }: CatchUpOptions = {}): Promise<Completeness> {
  const since = textSince?.(store) ?? 0;
  return completenessAfter(store, async () => {
    await correctEarlierTurns(store, commandPacer(store).pause);
    const unreadable = await importNews(store, since, options);
    return transcriptSettings(store.home).follow ? [...unreadable, ...misunderstood(store)] : unreadable;
  });
}

/** Reads the text of one run now, if a long import has only counted it so far. */
export async function catchUpOnRun(store: Store, runId: string, options: ImportOptions = {}): Promise<Completeness> {
  const sessionIds = sessionsAwaitingText(store, runId);
  if (sessionIds.length === 0) return {};
  return completenessAfter(store, () => importText(store, options, { since: Number.POSITIVE_INFINITY, sessionIds }));
}

/** Reads the text that a long import has left for later, of the sessions that were active since a time. */
export function catchUpOnText(store: Store, since: number, options: ImportOptions = {}): Promise<Completeness> {
  return completenessAfter(store, () => importText(store, options, { since, sessionIds: liveSessionIds(store) }));
}

/** As `withStore`, once the store has caught up. The answer gains `incomplete` if it could not. */
export function withCaughtUpStore<Answer extends object>(
  home: Home,
  options: CatchUpOptions,
  work: (store: Store) => Answer | Promise<Answer>,
): Promise<Answer & Completeness> {
  return withStore(home, async (store) => {
    const completeness = await catchUp(store, options);
    return { ...(await work(store)), ...completeness };
  });
}
