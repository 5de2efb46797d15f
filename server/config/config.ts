// config.toml. A mistake in it costs only its own setting: one key of a section, or one price, profile or adapter.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type * as z from 'zod';
import { HerdlensError, messageOf } from '#server/model/error.ts';
import { asObject } from '#server/model/json.ts';
import { parseValidLines } from './broken-toml.ts';
import type { Home } from './home.ts';
import { lineOf, readToml, type TomlFile } from './toml.ts';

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

export interface Mistake {
  /** The keys of the setting that is ignored, as the user spelt them. Empty for the whole file, and null for none. */
  keys: string[] | null;
  /** Names the line and the remedy. */
  message: string;
}

interface Config extends TomlFile {
  mistakes: Mistake[];
}

/** Undefined for a file that is not UTF-8 at all. A stray byte, as in a Latin-1 comment, spoils only itself. */
function readTextLeniently(path: string): string | undefined {
  try {
    const text = new TextDecoder().decode(readFileSync(path));
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}

function readValidSettings(path: string): Config {
  try {
    return { ...readToml(path), mistakes: [] };
  } catch (error) {
    const text = readTextLeniently(path);
    if (text === undefined) {
      const message = `No setting applies, not even a budget's hard stop: ${messageOf(error)}`;
      return { path, text: '', data: {}, mistakes: [{ keys: [], message }] };
    }
    const { data, badLines } = parseValidLines(text);
    const mistakes = badLines.map(({ line, keys }) => ({
      keys,
      message: `${path}, line ${line}: this is not valid TOML${keys ? `, so ${keys.join('.')} is not read` : ''}. Mend that line.`,
    }));
    return { path, text, data, mistakes: mistakes.length > 0 ? mistakes : [{ keys: null, message: messageOf(error) }] };
  }
}

function mistakeAt({ path, text }: TomlFile, keys: readonly PropertyKey[], problem: string): Mistake {
  return { keys: keys.map(String), message: `${path}, line ${lineOf(text, keys)}: ${keys.join('.')} ${problem}` };
}

/** Reports only syntax errors and unknown sections. Each section's reader checks its own values. */
export function readConfig(home: Home): Config {
  const config = readValidSettings(configPath(home));
  for (const [name, table] of Object.entries(config.data).filter(
    ([each]) => !SECTIONS.some((known) => known === each),
  )) {
    const { message } = mistakeAt(config, [name], `is not a section. The sections are ${SECTIONS.join(', ')}.`);
    const lost = Object.keys(asObject(table)).map((key) => [name, key]);
    for (const keys of lost.length > 0 ? lost : [null]) config.mistakes.push({ keys, message });
  }
  return config;
}

/** Whether a word is a name, give or take two letters and their order. */
function resembles(word: string, name: string): boolean {
  const missing = [...name];
  const extra = [...word.toLowerCase()].filter(
    (letter) => !missing.includes(letter) || !missing.splice(missing.indexOf(letter), 1),
  );
  return extra.length + missing.length <= 2;
}

/** Whether a mistake, such as a misspelt key, may have been meant for this section or setting. */
export function mayAffect({ keys }: Mistake, ...path: [section: string, setting?: string]): boolean {
  return keys !== null && path.every((name, depth) => resembles(keys[depth] ?? String(name), String(name)));
}

function mistakesOf(config: Config, section: string, issue: z.core.$ZodIssue): Mistake[] {
  const path = [section, ...issue.path];
  if (issue.code === 'unrecognized_keys')
    return issue.keys.map((key) => mistakeAt(config, [...path, key], 'is not a setting. Mend its name or remove it.'));
  return [mistakeAt(config, path, `has a bad value (${issue.message}). Mend it, or remove it for the default.`)];
}

export interface Section<Settings> {
  (home: Home): Settings;
  section: string;
  /** Its descriptions, and those of its keys, are the text of docs/reference.md. */
  schema: z.ZodType<Settings>;
  /** The settings, with the mistakes that may affect them. It never throws. */
  check(home: Home): { settings: Settings; mistakes: Mistake[] };
}

/**
 * Declares one table of config.toml, beside the code that it configures, and gives its reader. Keys are snake_case, objects
 * strict, and every key has a default. `ifMistaken` is for settings whose default would do what the user may have meant
 * to forbid: it gives the values to use in their place, or has the reader throw.
 */
export function configSection<Settings>(
  name: (typeof SECTIONS)[number],
  schema: z.ZodType<Settings>,
  ifMistaken: Partial<Settings> | 'throw' = {},
): Section<Settings> {
  function check(home: Home): ReturnType<Section<Settings>['check']> {
    const config = readConfig(home);
    const mistakes = config.mistakes.filter((mistake) => mayAffect(mistake, name));
    const given = config.data[name] ?? {};
    const issues = schema.safeParse(given).error?.issues ?? [];
    // A required key that is missing is usually caused by a misspelt one, so that is reported first.
    const misspeltFirst = issues.toSorted(
      (a, b) => +(b.code === 'unrecognized_keys') - +(a.code === 'unrecognized_keys'),
    );
    mistakes.push(...misspeltFirst.flatMap((issue) => mistakesOf(config, name, issue)));
    const lost = mistakes.flatMap(({ keys }) => (keys?.[0] === name ? keys.slice(1, 2) : []));
    const kept = Object.entries(asObject(given)).filter(([key]) => !lost.includes(key));
    const cautious = Object.entries(ifMistaken === 'throw' ? {} : ifMistaken).filter(([key]) =>
      mistakes.some((mistake) => mayAffect(mistake, name, key)),
    );
    return { settings: schema.parse(Object.fromEntries([...cautious, ...kept])), mistakes };
  }

  function read(home: Home): Settings {
    const { settings, mistakes } = check(home);
    if (ifMistaken === 'throw' && mistakes[0]) throw new HerdlensError('bad-config', mistakes[0].message);
    return settings;
  }

  return Object.assign(read, { section: name, schema, check });
}

/** What is wrong with the file as a whole and in these sections, one message for each setting. */
export function configMistakes(home: Home, sections: readonly Section<unknown>[]): string[] {
  const all = [...readConfig(home).mistakes, ...sections.flatMap((section) => section.check(home).mistakes)];
  const settingOf = ({ keys, message }: Mistake): string => keys?.slice(0, 2).join('.') ?? message;
  const firsts = all.filter((mistake) => all.find((other) => settingOf(other) === settingOf(mistake)) === mistake);
  return [...new Set(firsts.map(({ message }) => message))];
}
