// A lock is an open transaction on an empty SQLite file. The kernel ends it on any death, so none is ever stale.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Home, privateDir } from '#server/config/home.ts';
import { type Database, openDatabase, sqliteFault } from './sqlite.ts';

export interface Lock {
  release(): void;
}

/** Held by a `gc`, `rm` or `scrub`, of any release. */
export const RETENTION_LOCK = 'retention';

/** Long enough to outlast somebody's `isLocked`. */
const PROBE_MS = 100;

/** Keeps the handles from the garbage collector, which would close them. */
const held = new Set<Database>();

function lockPath(home: Home, name: string): string {
  return join(home.dataDir, 'locks', name);
}

function attempt(path: string, waitMs: number, sql: string): Database | undefined {
  const db = openDatabase(path, waitMs);
  try {
    db.exec(sql);
    return db;
  } catch (error) {
    db.close();
    if (sqliteFault(error) === 'busy') return undefined;
    throw error;
  }
}

function take(home: Home, name: string, waitMs: number, sql: string): Lock | undefined {
  privateDir(home, 'locks');
  const db = attempt(lockPath(home, name), waitMs, sql);
  if (!db) return undefined;
  held.add(db);
  return {
    release() {
      if (held.delete(db)) db.close();
    },
  };
}

/** Undefined when another process, or another caller in this one, has it. */
export function tryLock(home: Home, name: string, waitMs = PROBE_MS): Lock | undefined {
  return take(home, name, waitMs, 'PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
}

/** Any number of callers can share a lock, while nobody has it from `tryLock`. `isLocked` does not see them. */
export function trySharedLock(home: Home, name: string): Lock | undefined {
  return take(home, name, 0, 'BEGIN; PRAGMA schema_version');
}

export function isLocked(home: Home, name: string): boolean {
  if (!existsSync(lockPath(home, name))) return false;
  // A read, so that two askers never take each other for the holder.
  const db = attempt(lockPath(home, name), 0, 'PRAGMA schema_version');
  db?.close();
  return db === undefined;
}

/** Only for a name that nobody will take again, such as an ended run's. */
export function discardLock(home: Home, name: string): void {
  rmSync(lockPath(home, name), { force: true });
}

/** A recorder holds the lock named after its run for as long as it lives. */
export function isRecording(home: Home, runId: string): boolean {
  return isLocked(home, runId);
}
