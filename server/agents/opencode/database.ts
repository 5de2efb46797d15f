// OpenCode keeps all sessions in one database. Version 2 has tables of its own, into which it copies those of version 1
// under the same ids. The old tables stay, and only they have the usage of old compactions, so they are read first.
import { asObject, type JsonObject, parseJson } from '#server/model/json.ts';
import type { DatabaseSession, ReadOnlyDatabase, SqliteStorage } from '../transcript/format.ts';
import { type Entry, type Session, v1Entry, v2Entry } from './entries.ts';

const TABLES = "SELECT name FROM sqlite_master WHERE type = 'table'";

/** Only a session's last few messages, and the parts of the very last, change in place. */
const V1_SESSIONS = `SELECT id, time_created AS createdAt,
  (SELECT count(*) FROM message WHERE session_id = session.id) AS size,
  max(time_updated,
    coalesce((SELECT max(time_updated) FROM
      (SELECT time_updated FROM message WHERE session_id = session.id ORDER BY time_created DESC LIMIT 3)), 0),
    coalesce((SELECT max(time_updated) FROM part WHERE message_id =
      (SELECT id FROM message WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 1)), 0)
  ) AS modifiedAt FROM session`;
const V2_SESSIONS = `SELECT id, time_created AS createdAt,
  (SELECT count(*) FROM session_message WHERE session_id = session_v2.id) AS size,
  max(time_updated, coalesce((SELECT max(time_updated) FROM
    (SELECT time_updated FROM session_message WHERE session_id = session_v2.id ORDER BY seq DESC LIMIT 3)), 0)
  ) AS modifiedAt FROM session_v2`;

const V1_MESSAGES = 'SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id';
const V1_MESSAGE = 'SELECT data FROM message WHERE id = ?';
const V1_PARTS = 'SELECT time_created AS at, data FROM part WHERE message_id = ? ORDER BY id';
const V2_MESSAGES = 'SELECT id FROM session_message WHERE session_id = ? ORDER BY seq';
const V2_MESSAGE = 'SELECT type, data FROM session_message WHERE id = ?';

interface SessionRow {
  id: string;
  parent_id: string | null;
  fork_session_id?: string | null;
  directory: string;
  title: string | null;
  time_created: number;
}

function versionsOf(database: ReadOnlyDatabase): { hasV1: boolean; hasV2: boolean } {
  const tables = database.all<{ name: string }>(TABLES).map(({ name }) => name);
  const [hasV1, hasV2] = [tables.includes('session'), tables.includes('session_v2')];
  const unknown = tables.find((name) => /^session_v(?!2$)\d+$/.test(name));
  if (unknown || (tables.length > 0 && !hasV1 && !hasV2))
    throw new Error("OpenCode's tables are in a form that herdlens does not know");
  return { hasV1, hasV2 };
}

function sessions(database: ReadOnlyDatabase): DatabaseSession[] {
  const { hasV1, hasV2 } = versionsOf(database);
  const rows = [...(hasV1 ? [V1_SESSIONS] : []), ...(hasV2 ? [V2_SESSIONS] : [])].join(' UNION ALL ');
  const sql = `SELECT id, sum(size) AS size, max(modifiedAt) AS modifiedAt FROM (${rows})
    GROUP BY id HAVING sum(size) > 0 ORDER BY min(createdAt)`;
  return rows ? database.all(sql) : [];
}

function readSession(database: ReadOnlyDatabase, tables: string[], id: string): Session | undefined {
  const rowOf = (wanted: string): SessionRow | undefined =>
    tables.flatMap((table) => database.all<SessionRow>(`SELECT * FROM ${table} WHERE id = ?`, wanted))[0];
  const own = rowOf(id);
  if (!own) return undefined;
  // A set is never visited twice, so a loop of parents ends.
  const lineage = new Set([id]);
  for (const each of lineage) lineage.add(rowOf(each)?.parent_id ?? each);
  const { directory: cwd, title, time_created: createdAt, fork_session_id: forkedFrom } = own;
  return { id, rootId: [...lineage].at(-1) ?? id, cwd, title, createdAt, forkedFrom: forkedFrom ?? undefined };
}

function dataOf(row: { data: string } | undefined): JsonObject {
  return asObject(parseJson(row?.data ?? ''));
}

function readV1(database: ReadOnlyDatabase, id: string): Entry {
  const parts = database.all<{ at: number; data: string }>(V1_PARTS, id);
  return v1Entry(id, dataOf(database.all<{ data: string }>(V1_MESSAGE, id)[0]), parts.map(dataOf), parts[0]?.at);
}

function readV2(database: ReadOnlyDatabase, id: string): Entry {
  const [row] = database.all<{ type: string; data: string }>(V2_MESSAGE, id);
  return v2Entry(id, row?.type, dataOf(row));
}

function records(database: ReadOnlyDatabase, sessionId: string, offset: number, count: number): JsonObject[] {
  const { hasV1, hasV2 } = versionsOf(database);
  const session = readSession(database, [...(hasV2 ? ['session_v2'] : []), ...(hasV1 ? ['session'] : [])], sessionId);
  const idsBy = (sql: string): string[] => database.all<{ id: string }>(sql, sessionId).map(({ id }) => id);
  const old = new Set(hasV1 ? idsBy(V1_MESSAGES) : []);
  const ids = session ? [...new Set([...old, ...(hasV2 ? idsBy(V2_MESSAGES) : [])])] : [];
  return ids
    .slice(offset, offset + count)
    .map((id) => ({ session, entry: (old.has(id) ? readV1 : readV2)(database, id) }));
}

export const storage: SqliteStorage = { kind: 'sqlite', sessions, records };
