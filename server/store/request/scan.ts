// Finds where the values in JSON bytes begin and end, without building them. It checks nothing else.

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
export const COMMA = 0x2c;
export const OPEN_LIST = 0x5b;
export const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const COLON = 0x3a;
const SPACE = 0x20;

/** Real requests nest about a dozen deep. */
const MAX_DEPTH = 256;

export class MalformedJson extends Error {}

export function skipSpace(bytes: Buffer, from: number): number {
  let at = from;
  while ((bytes[at] ?? Number.POSITIVE_INFINITY) <= SPACE) at++;
  return at;
}

function stringEnd(bytes: Buffer, start: number): number {
  for (let at = start + 1; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) return at + 1;
    if (byte === BACKSLASH) at++;
  }
  throw new MalformedJson();
}

/** The offset of the comma or closing bracket that follows the value at `start`. */
export function valueEnd(bytes: Buffer, start: number): number {
  let depth = 0;
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) at = stringEnd(bytes, at) - 1;
    else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      if (++depth > MAX_DEPTH) break;
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
      if (depth-- === 0) return at;
    } else if (byte === COMMA && depth === 0) return at;
  }
  throw new MalformedJson();
}

/** Calls `visit` with each key of a JSON object and where its value starts. `visit` returns the value's `valueEnd`. */
export function eachMember(bytes: Buffer, visit: (key: string, start: number) => number): void {
  let at = skipSpace(bytes, 0);
  if (bytes[at] !== OPEN_OBJECT) throw new MalformedJson();
  do {
    const keyStart = skipSpace(bytes, at + 1);
    if (bytes[keyStart] !== QUOTE) throw new MalformedJson();
    const keyEnd = stringEnd(bytes, keyStart);
    const colon = skipSpace(bytes, keyEnd);
    if (bytes[colon] !== COLON) throw new MalformedJson();
    at = visit(bytes.toString('latin1', keyStart + 1, keyEnd - 1), skipSpace(bytes, colon + 1));
  } while (bytes[at] === COMMA);
  if (bytes[at] !== CLOSE_OBJECT) throw new MalformedJson();
}
