import { CORE } from './v1/core.ts';
import { LEDGER } from './v1/ledger.ts';
import { TOTALS } from './v1/totals.ts';

/** Step N takes a store from version N to N + 1. A released step never changes. */
export const MIGRATIONS: readonly string[] = [CORE + TOTALS + LEDGER];

export const SCHEMA_VERSION = MIGRATIONS.length;
