import { join } from 'node:path';
import type * as z from 'zod';
import type { Home } from './home.ts';
import { badKey, readTable, readToml, type TomlFile } from './toml.ts';

const SECTIONS = [
  'recording',
  'snapshots',
  'prices',
  'transcripts',
  'retention',
  'signals',
  'budget',
  'sidebar',
  'notifications',
  'profiles',
  'adapters',
  'dashboard',
  'remote',
  'otlp',
] as const;

export function configPath(home: Home): string {
  return join(home.configDir, 'config.toml');
}

/** The config file, once its tables are known to be ours. */
export function readConfig(home: Home): TomlFile {
  const file = readToml(configPath(home));
  const stranger = Object.keys(file.data).find((name) => !SECTIONS.some((section) => section === name));
  if (stranger !== undefined)
    throw badKey(file, [stranger], `is not a section. The sections are ${SECTIONS.join(', ')}.`);
  return file;
}

/**
 * Declares one table of config.toml, beside the code that it steers, and gives its reader.
 * Keys are snake_case, objects strict, and every key has a default.
 */
export function configSection<Settings>(
  name: (typeof SECTIONS)[number],
  schema: z.ZodType<Settings>,
): (home: Home) => Settings {
  return (home) => readTable(readConfig(home), name, schema);
}
