import { type AST, getStaticTOMLValue, ParseError, parseTOML, traverseNodes } from 'toml-eslint-parser';
import { HerdlensError } from '#server/model/error.ts';
import type { JsonObject } from '#server/model/json.ts';
import { readText } from './read-text.ts';

export interface TomlFile {
  path: string;
  text: string;
  data: JsonObject;
}

/** TOML 1.1, which Codex reads, and which takes all of 1.0. */
export function parseToml(text: string): AST.TOMLProgram {
  return parseTOML(text, { tomlVersion: '1.1' });
}

/** The library would follow a key named `__proto__` into Object.prototype, so such keys are given another name. */
export function dataOf(ast: AST.TOMLProgram): JsonObject {
  traverseNodes(ast, {
    enterNode(node) {
      if (node.type === 'TOMLBare' && node.name === '__proto__') node.name = '"__proto__"';
      if (node.type === 'TOMLQuoted' && node.value === '__proto__') node.value = '"__proto__"';
    },
    leaveNode() {},
  });
  return getStaticTOMLValue(ast) as JsonObject;
}

/** A missing file reads as an empty one. */
export function readToml(path: string): TomlFile {
  const text = readText(path);
  try {
    return { path, text, data: dataOf(parseToml(text)) };
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    const line = faultyLine(text, error);
    const cause = line === error.lineNumber ? error.message : 'what begins here is not finished';
    throw new HerdlensError('bad-config', `${path}, line ${line}: this is not valid TOML (${cause}). Mend that line.`);
  }
}

/** For a statement that is left unfinished, the parser names the next line that holds anything, or the file's end. */
function faultyLine(text: string, { lineNumber }: ParseError): number {
  const lines = text.split('\n').map((line) => line.replace(/#.*/, '').trim());
  const before = lines.slice(0, lineNumber - 1);
  const last = before.findLastIndex(Boolean);
  if (/^\[[\w.-]*$|^[\w.-]+\s*=?$/.test(before[last] ?? '')) return last + 1;
  const opening = before.findLastIndex((line) => /=\s*[[{]/.test(line));
  const statement = before
    .slice(opening)
    .join('')
    .replace(/"(\\.|[^"\\])*"|'[^']*'/g, '');
  const isUnclosed = opening >= 0 && statement.split(/[[{]/).length > statement.split(/[\]}]/).length;
  const startsAnother = /^$|^\[+[A-Za-z]|^[\w.-]+\s*=/.test(lines[lineNumber - 1] ?? '');
  return isUnclosed && startsAnother ? opening + 1 : lineNumber;
}

/** The line that sets a key: each part of its path is looked for from where the part before it was found. */
export function lineOf(text: string, keys: readonly PropertyKey[]): number {
  const lines = text.split('\n').map((line) => line.replace(/#.*/, ''));
  let found = 0;
  for (const key of keys) {
    const name = String(key).replace(/[^\w-]/g, '\\$&');
    const setsKey = new RegExp(`(^|[\\s[{,."'])${name}["']?\\s*[.=\\]]`);
    const next = lines.findIndex((line, index) => index >= found && setsKey.test(line));
    found = Math.max(found, next);
  }
  return found + 1;
}
