import { closeSync, openSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { StatementSyncInstance } from '@photostructure/sqlite';

export type Value = string | number | Uint8Array | null;

/** Positional values, or one object for `:name` parameters. */
export type Parameters = Value[] | [Record<string, Value>];

/** Some of an object's fields, as a row that lists them in this order. */
export type Fields<Of, Keys extends (keyof Of)[]> = { [At in keyof Keys]: Of[Keys[At]] };

export interface Database {
  get<Row>(sql: string, ...parameters: Parameters): Row | undefined;
  all<Row>(sql: string, ...parameters: Parameters): Row[];
  each<Row>(sql: string, ...parameters: Parameters): IterableIterator<Row>;
  /** The first column of every row. */
  column<Column extends Value = number>(sql: string, ...parameters: Parameters): Column[];
  /** For a query whose one column is JSON. Parsing all its rows as one text is far quicker than fetching them. */
  parsed<Row>(sql: string, ...parameters: Parameters): Row[];
  /** The first column of the first row. */
  value<Column extends Value>(sql: string, ...parameters: Parameters): Column | undefined;
  run(sql: string, ...parameters: Parameters): { changes: number; lastInsertRowid: number };
  exec(sql: string): void;
  /** Takes the write lock, and commits unless `work` throws. Inside another transaction it joins that one. */
  transaction<Result>(work: () => Result): Result;
  /** Reads one state of the database, and takes its lock once instead of for each query. `work` must not write. */
  reading<Result>(work: () => Result): Result;
  close(): void;
}

type Fault = 'busy' | 'corrupt' | 'disk';

/** By SQLite's primary result code. */
const FAULT_CODES: Record<Fault, number[]> = { busy: [5, 6, 15], corrupt: [11, 26], disk: [3, 8, 10, 13, 14] };

/** What is wrong around the database. Undefined for any other error, a mistake of ours included. */
export function sqliteFault(error: unknown): Fault | undefined {
  const { errcode } = (error ?? {}) as { errcode?: unknown };
  return (Object.keys(FAULT_CODES) as Fault[]).find((fault) => FAULT_CODES[fault].includes(Number(errcode) & 0xff));
}

export function openDatabase(path: string, busyTimeoutMs: number, { readOnly = false } = {}): Database {
  // Loaded on first use: many programs that share these modules never open a database.
  const { DatabaseSync }: typeof import('@photostructure/sqlite') = createRequire(import.meta.filename)(
    '@photostructure/sqlite',
  );
  // SQLite would create it world-readable. An existing file is left unopened: closing it would drop our locks on it.
  if (!readOnly && !statSync(path, { throwIfNoEntry: false })) closeSync(openSync(path, 'a', 0o600));
  const db = new DatabaseSync(path, { timeout: busyTimeoutMs, readOnly });
  const [forObjects, forLists] = [new Map<string, StatementSyncInstance>(), new Map<string, StatementSyncInstance>()];

  function prepared(sql: string, givesLists = false): StatementSyncInstance {
    const statements = givesLists ? forLists : forObjects;
    const known = statements.get(sql);
    if (known) return known;
    // SQLite compiles a statement again at each use if its LIMIT is a bare parameter.
    const statement = db.prepare(sql.replace(/\bLIMIT (?=[?:])/g, 'LIMIT +'));
    statement.setReturnArrays(givesLists);
    statements.set(sql, statement);
    return statement;
  }

  function within<Result>(begin: string, work: () => Result): Result {
    if (db.isTransaction) return work();
    db.exec(begin);
    try {
      const result = work();
      db.exec('COMMIT');
      return result;
    } finally {
      if (db.isTransaction) db.exec('ROLLBACK');
    }
  }

  return {
    get: (sql, ...parameters) => prepared(sql).get(...parameters),
    all: (sql, ...parameters) => prepared(sql).all(...parameters),
    each: (sql, ...parameters) => db.prepare(sql).iterate(...parameters),
    column: (sql, ...parameters) => Array.from(prepared(sql, true).iterate(...parameters), (row) => row[0]),
    parsed(sql, ...parameters) {
      const joined = `WITH found (item) AS (${sql}) SELECT '[' || coalesce(group_concat(item), '') || ']' FROM found`;
      return JSON.parse(prepared(joined, true).get(...parameters)[0]);
    },
    value: (sql, ...parameters) => prepared(sql, true).get(...parameters)?.[0],
    run: (sql, ...parameters) => prepared(sql).run(...parameters) as { changes: number; lastInsertRowid: number },
    exec: (sql) => db.exec(sql),
    transaction: (work) => within('BEGIN IMMEDIATE', work),
    reading: (work) => within('BEGIN', work),
    close: () => db.close(),
  };
}
