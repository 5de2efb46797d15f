// A compact trace keeps each stretch of text once, in one file, and a payload is a list of that file's byte ranges.
import { hash } from 'node:crypto';
import * as z from 'zod';
import { formatBytes } from '#server/model/format.ts';
import { badTrace, TRACE_LIMITS, tooLarge } from './format.ts';

export const TEXTS = 'texts';

type Range = [start: number, end: number];

interface Stretch {
  bytes: Buffer;
  start: number;
  /** What followed it the last time, and so most likely follows it again. */
  next?: Stretch;
}

/** What ends an entry of a history. Any cut would be correct, but these fall in the same places in the next request. */
const CUT = '},';
const LEAST_STRETCH_BYTES = 256;
/** All payloads written out, of which nearly all is the repeated conversation. */
const MOST_EXPANDED_BYTES = 64 * 1024 ** 3;

const rangesSchema = z.array(z.tuple([z.int().min(0), z.int().min(0)]));

export class TextWriter {
  readonly #byDigest = new Map<string, Stretch>();
  #length = 0;

  add(payload: Buffer): { $ranges: Range[] } {
    const ranges: Range[] = [];
    let previous: Stretch | undefined;
    for (let at = 0; at < payload.length; ) {
      const cut = payload.indexOf(CUT, at + LEAST_STRETCH_BYTES);
      const bytes = payload.subarray(at, cut === -1 ? undefined : cut + CUT.length);
      const stretch = previous?.next?.bytes.equals(bytes) ? previous.next : this.#stretchOf(bytes);
      const last = ranges.at(-1);
      if (last?.[1] === stretch.start) last[1] += bytes.length;
      else ranges.push([stretch.start, stretch.start + bytes.length]);
      if (previous) previous.next = stretch;
      previous = stretch;
      at += bytes.length;
    }
    return { $ranges: ranges };
  }

  file(): Buffer {
    return Buffer.concat(Array.from(this.#byDigest.values(), ({ bytes }) => bytes));
  }

  #stretchOf(bytes: Buffer): Stretch {
    const digest = hash('sha256', bytes, 'base64');
    const known = this.#byDigest.get(digest);
    if (known) return known;
    // A copy, since a view would keep its whole request in memory.
    const stretch = { bytes: Buffer.from(bytes), start: this.#length };
    this.#byDigest.set(digest, stretch);
    this.#length += bytes.length;
    if (this.#length <= TRACE_LIMITS.fileBytes) return stretch;
    throw tooLarge(`it has over ${formatBytes(TRACE_LIMITS.fileBytes)} of text, repeats aside`);
  }
}

/** Gives a function that checks a payload's ranges at once, and puts its text together only when that is asked for. */
export function textReader(texts: Uint8Array): (ranges: unknown) => () => Buffer {
  let expanded = 0;
  return (given) => {
    const ranges = rangesSchema.safeParse(given).data;
    if (!ranges?.every(([start, end]) => start <= end && end <= texts.length)) {
      throw badTrace('an event names text that it does not hold.');
    }
    const length = ranges.reduce((sum, [start, end]) => sum + end - start, 0);
    expanded += length;
    if (length > TRACE_LIMITS.fileBytes) throw tooLarge(`an event has over ${formatBytes(TRACE_LIMITS.fileBytes)}`);
    if (expanded > MOST_EXPANDED_BYTES) throw tooLarge(`its events add up to over ${formatBytes(MOST_EXPANDED_BYTES)}`);
    return () => Buffer.concat(ranges.map(([start, end]) => texts.subarray(start, end)));
  };
}
