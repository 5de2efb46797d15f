import { readFileSync } from 'node:fs';
import parseToml from '@iarna/toml/parse-string.js';
import type * as z from 'zod';
import { codeOf, HerdlensError, messageOf } from '../model/error.ts';
import type { JsonObject } from '../model/json.ts';

export interface TomlFile {
  path: string;
  text: string;
  data: JsonObject;
}

/** A missing file reads as an empty one. */
export function readToml(path: string): TomlFile {
  const text = readText(path);
  try {
    // The parser refuses a comment that ends in CRLF.
    return { path, text, data: parseToml(text.replaceAll('\r\n', '\n')) };
  } catch (error) {
    const { line = 0 } = error as { line?: number };
    const cause = messageOf(error).replace(/ at row \d+[\s\S]*/, '');
    throw new HerdlensError(
      'bad-config',
      `${path}, line ${line + 1}: this is not valid TOML (${cause}). Mend that line.`,
    );
  }
}

function readText(path: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return '';
    throw new HerdlensError('bad-config', `${path} cannot be read (${messageOf(error)}). Save it as UTF-8 text.`);
  }
}

/** The line that sets a key: each part of its path is looked for from where the part before it was found. */
function lineOf(text: string, keys: readonly PropertyKey[]): number {
  const lines = text.split('\n').map((line) => line.replace(/#.*/, ''));
  let found = 0;
  for (const key of keys) {
    const name = String(key).replace(/[^\w-]/g, '\\$&');
    const setsKey = new RegExp(`(^|[\\s[{,."'])${name}["']?\\s*[.=\\]]`);
    found = Math.max(
      found,
      lines.findIndex((line, index) => index >= found && setsKey.test(line)),
    );
  }
  return found + 1;
}

export function badKey(file: TomlFile, keys: readonly PropertyKey[], problem: string): HerdlensError {
  return new HerdlensError('bad-config', `${file.path}, line ${lineOf(file.text, keys)}: ${keys.join('.')} ${problem}`);
}

/** Checks one top-level table. An error names the key and its line. */
export function readTable<Value>(file: TomlFile, name: string, schema: z.ZodType<Value>): Value {
  const result = schema.safeParse(file.data[name] ?? {});
  if (result.success) return result.data;
  const [issue] = result.error.issues as [z.core.$ZodIssue];
  if (issue.code === 'unrecognized_keys') {
    throw badKey(
      file,
      [name, ...issue.path, ...issue.keys.slice(0, 1)],
      'is not a setting. Mend its name or remove it.',
    );
  }
  throw badKey(
    file,
    [name, ...issue.path],
    `has a bad value (${issue.message}). Mend it, or remove it for the default.`,
  );
}
