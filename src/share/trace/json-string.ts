// Between UTF-8 text and the bytes of its JSON string, a slice at a time. Strings of a whole request would be megabytes
// of garbage on each turn, which only a full collection frees. Latin-1 leaves every byte above ASCII as it is.
import { asString, parseJson } from '#server/model/json.ts';

const SLICE_BYTES = 32 * 1024;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const LONGEST_ESCAPE = '\\u0000'.length;
/** It stands for several bytes. */
const WIDE_ESCAPE = /(?<!\\)(?:\\\\)*\\u(?!00[0-7])/;

export function toJsonString(text: Buffer): Buffer {
  const slices = ['"'];
  for (let at = 0; at < text.length; at += SLICE_BYTES) {
    slices.push(JSON.stringify(text.toString('latin1', at, at + SLICE_BYTES)).slice(1, -1));
  }
  slices.push('"');
  const json = Buffer.allocUnsafe(slices.reduce((sum, { length }) => sum + length, 0));
  slices.reduce((at, slice) => at + json.write(slice, at, 'latin1'), 0);
  return json;
}

/** The first offset from `from` on that is not inside an escape. */
function cutFrom(json: Buffer, from: number): number {
  let at = from;
  while (at < json.length && json.subarray(at - LONGEST_ESCAPE, at).includes(BACKSLASH)) at++;
  return Math.min(at, json.length);
}

function parseWhole(json: Buffer): Buffer | undefined {
  const text = asString(parseJson(json.toString()));
  return text === undefined ? undefined : Buffer.from(text);
}

/** Undefined for anything but a JSON string. */
export function fromJsonString(json: Buffer): Buffer | undefined {
  if (json[0] !== QUOTE) return undefined;
  if (json.length < SLICE_BYTES || json.at(-1) !== QUOTE) return parseWhole(json);
  const inner = json.subarray(1, -1);
  const text = Buffer.allocUnsafe(inner.length);
  let length = 0;
  for (let at = 0, end = 0; at < inner.length; at = end) {
    end = cutFrom(inner, at + SLICE_BYTES);
    const escaped = inner.toString('latin1', at, end);
    const isWide = escaped.includes('\\u') && WIDE_ESCAPE.test(escaped);
    const slice = isWide ? undefined : asString(parseJson(`"${escaped}"`));
    if (slice === undefined) return parseWhole(json);
    length += text.write(slice, length, 'latin1');
  }
  return text.subarray(0, length);
}
