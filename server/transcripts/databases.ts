// An agent's database holds many sessions. Each is imported like a file of its own, with a cursor at `FILE#ID`.
import type { ReadOnlyDatabase, SqliteStorage } from '#server/agents/transcript/format.ts';
import { messageOf } from '#server/model/error.ts';
import { type Database, openDatabase } from '#server/store/sqlite.ts';
import type { Store } from '#server/store/store.ts';
import { saveSkipped, withNews, writeCursor } from '#server/store/transcripts/cursors.ts';
import { QUIET_MS, type TranscriptFile } from './files.ts';

export const UNREADABLE_DATABASE = 'The database could not be read';

const BUSY_MS = 200;
/** Opening a database can itself wake a watch on its folder, so an unchanged one is not opened again at once. */
export const RECHECK_MS = 2000;

/** The rows, or the reason why there are none. It closes the database, so that no lock of ours outlasts a query. */
export function queryDatabase<Row>(path: string, read: (database: ReadOnlyDatabase) => Row[]): Row[] | string {
  let database: Database | undefined;
  try {
    database = openDatabase(path, BUSY_MS, { readOnly: true });
    return read(database);
  } catch (error) {
    return `${UNREADABLE_DATABASE} (${messageOf(error)}).`;
  } finally {
    database?.close();
  }
}

/** The sessions that have something unread. The database's own cursor moves only once there are none. */
export function unreadSessions(
  store: Store,
  file: TranscriptFile,
  storage: SqliteStorage,
): { sessions: TranscriptFile[]; skipped: number } {
  const { path, size, modifiedAt } = file;
  const startedAt = Date.now();
  const found = queryDatabase(path, storage.sessions);
  const [listed, reason] = typeof found === 'string' ? [[], found] : [found];
  const bytesPerRecord = size / listed.reduce((records, session) => records + session.size, 1);
  const all = listed.map(({ id, ...state }) => {
    const session = { database: path, id, bytes: state.size * bytesPerRecord };
    return { ...file, ...state, path: `${path}#${id}`, session };
  });
  const sessions = withNews(store, all, startedAt);
  // A commit becomes visible a moment after it changes the WAL's time, and a recent session may end unfinished.
  const revisitAt = reason || startedAt < modifiedAt + QUIET_MS ? Date.now() + RECHECK_MS : null;
  return store.transaction(() => {
    if (sessions.length === 0) writeCursor(store, path, '', { size, modifiedAt, revisitAt, bookmark: {} });
    return { sessions, skipped: saveSkipped(store, path, [0, 1], reason ? [{ path, line: 1, reason }] : []) };
  });
}
