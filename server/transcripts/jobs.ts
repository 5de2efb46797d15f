// Decides which transcripts to read, from where, and in which order.
import type { AgentFolder } from '#server/agents/accounts.ts';
import type { Store } from '#server/store/store.ts';
import { type CursorRow, readCursor } from '#server/store/transcripts/cursors.ts';
import { type UnreadText, unreadText, unreadTexts } from '#server/store/transcripts/unread.ts';
import type { TranscriptFile } from './files.ts';

/** Plain data, which can be stored and sent to a thread. */
export interface Transcript extends Omit<TranscriptFile, 'folder'> {
  folder: AgentFolder;
}

export interface Job {
  transcript: Transcript;
  /** The usage pass counts the turns, and leaves their text for a whole pass from the start. */
  pass: 'usage' | 'whole';
  cursor?: CursorRow;
  /** Roughly how much there is to read. */
  bytes: number;
  /** Only its text is lacking. */
  isCounted?: boolean;
}

/** Transcripts that share turns, as a session does with its forks and subagents, in the order of reading. */
export type Family = UnreadText<Transcript>[];

/** Less than this is read whole in about a second, which threads and a second pass would not shorten. */
const LONG_IMPORT_BYTES = 8 * 1024 * 1024;

export function bytesOf(jobs: readonly Job[]): number {
  return jobs.reduce((sum, { bytes }) => sum + bytes, 0);
}

export function isLong(jobs: readonly Job[]): boolean {
  return bytesOf(jobs) >= LONG_IMPORT_BYTES;
}

/** A usage pass still reads on whole in the few transcripts that were read whole before. */
export function passOf(jobs: readonly Job[]): Job['pass'] {
  return jobs.some(({ pass }) => pass === 'usage') ? 'usage' : 'whole';
}

function jobOf(transcript: Transcript, pass: Job['pass'], cursor?: CursorRow): Job {
  const { size, session } = transcript;
  const unreadShare = cursor && cursor.size < size ? 1 - cursor.size / size : 1;
  return { transcript, pass, cursor, bytes: (session?.bytes ?? size) * unreadShare };
}

/** A transcript that has been read whole is always read on whole, so that a run's timeline has no holes. */
export function jobsFor(store: Store, files: readonly TranscriptFile[], pass: Job['pass']): Job[] {
  return files.map(({ folder: { format, ...folder }, ...file }) => {
    const transcript = { folder, ...file };
    const cursor = readCursor(store, file.path);
    if (unreadText(store, file.path)) return jobOf(transcript, pass, pass === 'usage' ? cursor : undefined);
    return jobOf(transcript, cursor ? 'whole' : pass, cursor);
  });
}

export function changedAt(family: Family): number {
  return family.reduce((newest, { transcript }) => Math.max(newest, transcript.modifiedAt), 0);
}

/** The most recently changed first. Within a family the order of counting is kept, so each text goes to the same turn. */
export function unreadFamilies(store: Store): Family[] {
  const bySession = new Map<string, Family>();
  const families = new Set<Family>();
  for (const unread of unreadTexts<Transcript>(store)) {
    const [family = [], ...others] = new Set(unread.sessionIds.map((id) => bySession.get(id)).filter((each) => !!each));
    for (const joining of [...others.flat(), unread]) {
      family.push(joining);
      for (const id of joining.sessionIds) bySession.set(id, family);
    }
    for (const other of others) families.delete(other);
    families.add(family);
  }
  return [...families].sort((a, b) => changedAt(b) - changedAt(a));
}

export function textJobs(families: readonly Family[]): Job[] {
  return families.flat().map(({ transcript }) => ({ isCounted: true, ...jobOf(transcript, 'whole') }));
}
