// Scrubbed text must be recognised later without being stored. So a tombstone holds the text's length, 16 bits
// of a keyed rolling hash to find candidates by, and a keyed digest to confirm one. They are kept one a line in a file
// of their own, which a recorder can read while the store is locked, and which outlives a damaged store.
import { createHmac } from 'node:crypto';
import { appendFileSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '#server/config/home.ts';
import type { Keys } from '#server/store/vault.ts';
import type { Edit } from '#server/wire/rewrite/edits.ts';
import { rewriteJson, rewriteResponse, rewriteText } from '#server/wire/rewrite/rewrite.ts';
import type { PackerOptions } from './packer.ts';

interface Tombstone {
  length: number;
  hint: number;
  digest: string;
}

export const SCRUBBED = '<scrubbed>';

const LINE = /^(\d+) (\d+) ([0-9a-f]{64})$/gm;
const REWRITERS = { text: rewriteText, json: rewriteJson, response: rewriteResponse };

function tombstonesPath(home: Home): string {
  return join(home.dataDir, 'scrubbed.v1');
}

function digestOf(keys: Keys, text: string): string {
  return createHmac('sha256', keys.digest).update(`scrubbed:${text}`).digest('hex');
}

function baseOf(keys: Keys): number {
  return Number.parseInt(digestOf(keys, '').slice(0, 8), 16) | 1;
}

/** Calls `visit` with the rolling hash of each stretch of that length, from the first. */
function forEachHash(text: string, length: number, base: number, visit: (hint: number, start: number) => void): void {
  let hash = 0;
  let weightOfOldest = 1;
  for (let end = 0; end < text.length; end++) {
    if (end < length) weightOfOldest = Math.imul(weightOfOldest, base);
    else hash -= Math.imul(text.charCodeAt(end - length), weightOfOldest);
    hash = Math.imul(hash + text.charCodeAt(end), base);
    if (end >= length - 1) visit(hash >>> 16, end - length + 1);
  }
}

/** From now on, no writer stores this text. */
export function addTombstone(home: Home, keys: Keys, text: string): void {
  forEachHash(text, text.length, baseOf(keys), (hint) => {
    // It starts a new line, in case the last writer died in the middle of one.
    const line = `\n${text.length} ${hint} ${digestOf(keys, text)}\n`;
    appendFileSync(tombstonesPath(home), line, { mode: 0o600, flush: true });
  });
}

function readTombstones(path: string): Tombstone[] {
  const lines = new Map(Array.from(readFileSync(path, 'latin1').matchAll(LINE), (match) => [match[0], match]));
  return Array.from(lines.values(), ([, length, hint, digest = '']) => ({
    length: Number(length),
    hint: Number(hint),
    digest,
  }));
}

function sizeOf(path: string): number {
  try {
    return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  } catch {
    // Nothing can be stored in such a folder either, and the writer says so.
    return 0;
  }
}

/** Changes whenever the user scrubs a text. */
export function scrubbedVersion(home: Home): number {
  return sizeOf(tombstonesPath(home));
}

/** The packer's `erase`. It looks for new tombstones at every call, so it serves a writer that was running before. */
export function createEraser(home: Home, keys: Keys): PackerOptions['erase'] {
  const path = tombstonesPath(home);
  const base = baseOf(keys);
  let known = { size: 0, tombstones: [] as Tombstone[] };

  function editor(text: string): Edit[] {
    const edits: Edit[] = [];
    for (const { length, hint, digest } of known.tombstones) {
      if (length > text.length) continue;
      forEachHash(text, length, base, (found, start) => {
        const end = start + length;
        if (found === hint && digestOf(keys, text.slice(start, end)) === digest)
          edits.push({ start, end, text: SCRUBBED });
      });
    }
    return edits;
  }

  return (text, form) => {
    const size = sizeOf(path);
    if (size > 0 && size !== known.size) known = { size, tombstones: readTombstones(path) };
    return known.tombstones.length === 0 ? text : REWRITERS[form](text, editor).text;
  };
}
