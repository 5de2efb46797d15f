// Splits a file into lines.
import { readSync } from 'node:fs';
import type { Position } from '#server/agents/transcript/format.ts';

/** Well above any line that an agent writes, and well below the longest string that Node can hold. */
export const MAX_LINE_BYTES = 128 * 1024 * 1024;

const CHUNK_BYTES = 64 * 1024;
const NEWLINE = 0x0a;

export interface Line extends Position {
  /** Null for a line over the limit. */
  bytes: Buffer | null;
  /** The offset that follows it. */
  end: number;
  /** False for a last line that has no line break yet. */
  hasBreak: boolean;
}

export function readBytes(file: number, start: number, end: number): Buffer {
  const into = Buffer.allocUnsafe(end - start);
  return into.subarray(0, readSync(file, into, 0, into.length, start));
}

/** The lines from a position up to `size`. Memory follows the longest line, not the file. */
export function* linesOf(file: number, from: Position, size: number): Generator<Line> {
  let { offset, line } = from;
  let chunk: Buffer = Buffer.alloc(0);
  let chunkStart = offset;

  function take(end: number, hasBreak: boolean): Line {
    const bytes = (): Buffer =>
      offset >= chunkStart ? chunk.subarray(offset - chunkStart, end - chunkStart) : readBytes(file, offset, end);
    const taken = { offset, line, end, hasBreak, bytes: end - offset > MAX_LINE_BYTES ? null : bytes() };
    offset = end;
    line++;
    return taken;
  }

  while (chunkStart + chunk.length < size) {
    chunkStart += chunk.length;
    chunk = readBytes(file, chunkStart, Math.min(size, chunkStart + CHUNK_BYTES));
    if (chunk.length === 0) return;
    for (let at = chunk.indexOf(NEWLINE); at !== -1; at = chunk.indexOf(NEWLINE, at + 1)) {
      yield take(chunkStart + at + 1, true);
    }
  }
  if (offset < size) yield take(size, false);
}
