import type { Database } from '../sqlite.ts';
import { CORE } from './v1/core.ts';
import { LEDGER } from './v1/ledger.ts';
import { TOTALS } from './v1/totals.ts';
import { PACKS } from './v2.ts';

/** Step N takes a store from version N to N + 1. A released step never changes. */
const MIGRATIONS: readonly string[] = [CORE + TOTALS + LEDGER, PACKS];

export const SCHEMA_VERSION = MIGRATIONS.length;

/** Opening leaves a store of this version or a later one as it is. Only packing needs more, and it upgrades the store. */
export const OLDEST_USABLE_VERSION = 1;

/** The key in `state` that is true once no turn is left as an earlier release metered it. */
export const TURNS_CHECKED = 'turns-checked';

/** Follows the migrations in a store that this release creates. */
const NEW_STORE = `INSERT OR IGNORE INTO state VALUES ('${TURNS_CHECKED}', 'true')`;

export function schemaVersion(db: Database): number {
  return db.value<number>('PRAGMA user_version') ?? 0;
}

export function applyMigrations(db: Database): void {
  db.transaction(() => {
    const found = schemaVersion(db);
    for (const [version, step] of MIGRATIONS.entries()) {
      if (version >= found) db.exec(`${step}; PRAGMA user_version = ${version + 1}`);
    }
    if (found === 0) db.exec(NEW_STORE);
  });
}
