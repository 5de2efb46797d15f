import { existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type Home, privateDir } from '#server/config/home.ts';
import { codeOf, HerdlensError, messageOf } from '#server/model/error.ts';
import { tryLock } from './lock.ts';
import { applyMigrations, OLDEST_USABLE_VERSION, SCHEMA_VERSION, schemaVersion } from './schema/migrations.ts';
import { type Database, openDatabase, sqliteFault } from './sqlite.ts';

export interface Store extends Database {
  readonly home: Home;
  /** Where a damaged store was moved to make way for this one, if that just happened. */
  readonly setAside: string | null;
  /** Tells the files that it has open from any that take their names later. */
  readonly fileIds: string;
}

const WAIT_MS = 10_000;

export function storePath(home: Home): string {
  return join(home.dataDir, 'store.db');
}

function fileIdsAt(path: string): string {
  return ['', '-wal'].map((ending) => statSync(path + ending, { bigint: true, throwIfNoEntry: false })?.ino).join();
}

/** SQLite goes on reading and writing a file that has been deleted or replaced, so whoever keeps a store open must ask. */
export function isDeleted(store: Store): boolean {
  try {
    return fileIdsAt(storePath(store.home)) !== store.fileIds;
  } catch {
    // Its folder cannot be looked into just now.
    return false;
  }
}

function schemaOf(db: Database, path: string): number {
  const found = schemaVersion(db);
  if (found <= SCHEMA_VERSION) return found;
  throw new HerdlensError(
    'store-too-new',
    `${path} has schema ${found}, and this herdlens reads up to ${SCHEMA_VERSION}. Nothing was changed.\n` +
      'Update herdlens, or set HERDLENS_HOME to another folder.',
  );
}

function connect(path: string, waitMs: number, prepare: (db: Database) => boolean): Database | undefined {
  const db = openDatabase(path, waitMs);
  let isReady = false;
  try {
    isReady = prepare(db);
    return isReady ? db : undefined;
  } finally {
    if (!isReady) db.close();
  }
}

function isUsable(db: Database, path: string): boolean {
  // Reading the schema, and not just the header, is what shows damage.
  db.value('SELECT count(*) FROM sqlite_schema');
  return schemaOf(db, path) >= OLDEST_USABLE_VERSION;
}

function migrate(db: Database, path: string): boolean {
  db.exec('PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL');
  if (!isUsable(db, path)) applyMigrations(db);
  return true;
}

function isDamaged(path: string, waitMs: number): boolean {
  try {
    connect(path, waitMs, (db) => isUsable(db, path))?.close();
    return false;
  } catch (error) {
    return sqliteFault(error) === 'corrupt';
  }
}

function moveAside(path: string): string {
  const target = path.replace(/\.db$/, `.damaged-${Date.now()}.db`);
  for (const ending of ['-wal', '-shm', '']) if (existsSync(path + ending)) renameSync(path + ending, target + ending);
  return target;
}

/** Creates, upgrades or replaces the store. One process does it while the others wait. */
function makeReady(home: Home, waitMs: number): string | null {
  const path = storePath(home);
  const lock = tryLock(home, 'schema', waitMs);
  if (!lock) throw new HerdlensError('store-busy', `Another herdlens is upgrading ${path}. Try again in a moment.`);
  try {
    // Processes that still have a deleted store open go on using these, so a new store must not share them.
    if (!existsSync(path)) for (const ending of ['-wal', '-shm']) rmSync(path + ending, { force: true });
    const setAside = isDamaged(path, waitMs) ? moveAside(path) : null;
    connect(path, waitMs, (db) => migrate(db, path))?.close();
    return setAside;
  } finally {
    lock.release();
  }
}

function connectIfUsable(path: string, waitMs: number): Database | undefined {
  try {
    return existsSync(path) ? connect(path, waitMs, (db) => isUsable(db, path)) : undefined;
  } catch (error) {
    if (sqliteFault(error) === 'corrupt') return undefined;
    throw error;
  }
}

/** Gives a failure of SQLite or the disk its cause and remedy. */
export function explainStoreError(home: Home, error: unknown): HerdlensError {
  if (error instanceof HerdlensError) return error;
  const said = `${storePath(home)} cannot be used (${messageOf(error)}).`;
  switch (sqliteFault(error)) {
    case 'busy':
      return new HerdlensError('store-busy', `${said} Another program is writing to it. Try again in a moment.`);
    case 'corrupt':
      return new HerdlensError('store-damaged', `${said} Move it elsewhere to keep it, and a new one will be made.`);
    default:
      return new HerdlensError(
        'store-unusable',
        `${said} Check its permissions and the free space (\`herdlens gc\` makes room), or set HERDLENS_HOME.`,
      );
  }
}

/** Most callers want `withStore`, which also brings in what dead recorders left behind. */
export function openStore(home: Home, waitMs = WAIT_MS): Store {
  const path = storePath(home);
  try {
    privateDir(home);
    const current = connectIfUsable(path, waitMs);
    const setAside = current ? null : makeReady(home, waitMs);
    const db = current ?? openDatabase(path, waitMs);
    // The first read opens the log.
    if (!current) schemaOf(db, path);
    // Another release may upgrade the store while this connection is open.
    const transaction: Database['transaction'] = (work) =>
      db.transaction(() => {
        schemaOf(db, path);
        return work();
      });
    return { ...db, transaction, home, setAside, fileIds: fileIdsAt(path) };
  } catch (error) {
    throw explainStoreError(home, error);
  }
}

/**
 * For making room. On a full disk SQLite cannot make the file through which connections share the store, so this one
 * then does without it, and keeps all others out until it is closed.
 */
export function openStoreEvenIfFull(home: Home): Store {
  try {
    return openStore(home);
  } catch (error) {
    const path = storePath(home);
    if (codeOf(error) !== 'store-unusable' || !existsSync(path)) throw error;
    try {
      const db = connect(path, WAIT_MS, (alone) => {
        alone.exec('PRAGMA locking_mode = EXCLUSIVE');
        return isUsable(alone, path);
      });
      if (db) return { ...db, home, setAside: null, fileIds: fileIdsAt(path) };
    } catch {
      // The first error says more.
    }
    throw error;
  }
}

/** Changes whenever another connection commits: the cheap way to poll for news. */
export function dataVersion(store: Store): number {
  return store.value<number>('PRAGMA data_version') ?? 0;
}

export function setBusyWait(store: Store, waitMs = WAIT_MS): void {
  store.exec(`PRAGMA busy_timeout = ${waitMs}`);
}

export function storeBytes(store: Store): number {
  return Number(store.value('SELECT page_count * page_size FROM pragma_page_count, pragma_page_size'));
}

/** `ok`, or the first damage that SQLite finds. It reads the whole file. */
export function quickCheck(store: Store): string {
  return String(store.value('PRAGMA quick_check(1)'));
}

/** A transaction for work that awaits. Nothing else may use the connection meanwhile. */
export async function asyncTransaction(store: Store, work: () => Promise<void>): Promise<void> {
  store.exec('BEGIN IMMEDIATE');
  await work().catch((error) => {
    store.exec('ROLLBACK');
    throw error;
  });
  store.exec('COMMIT');
}

/** How many rows this connection has changed, which `dataVersion` leaves out. */
export function ownChanges(store: Store): number {
  return store.value<number>('SELECT total_changes()') ?? 0;
}

export function setCacheSize(store: Store, kibibytes: number): void {
  store.exec(`PRAGMA cache_size = -${kibibytes}`);
}

/** A statement that fires a trigger keeps a journal of its own, and in a temporary file that doubles its cost. */
const BULK_PRAGMAS = { temp_store: 2, cache_size: -24_576, wal_autocheckpoint: 8192, synchronous: 1 };

/** For a long import, whose last commits a power cut may take back without harm. Returns what undoes it. */
export function tuneForBulkWrites(store: Store): () => void {
  const before = Object.keys(BULK_PRAGMAS).map((name) => `PRAGMA ${name} = ${store.value(`PRAGMA ${name}`)}`);
  for (const [name, value] of Object.entries(BULK_PRAGMAS)) store.exec(`PRAGMA ${name} = ${value}`);
  return () => store.exec(before.join(';'));
}
