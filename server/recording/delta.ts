// Nearly all of a request repeats its conversation's last one. Only the part between a common start and a common end
// crosses to the worker, so a worker that falls behind holds up kilobytes, not the whole of every request.

export interface Delta {
  /** Where both threads keep this conversation's last body. Null for a body that is sent whole and not kept. */
  slot: number | null;
  /** How many bytes at the start and at the end are those of that body. */
  head: number;
  tail: number;
  middle: Uint8Array;
}

const SLOTS = 32;
const BLOCK_BYTES = 4096;
const LEAST_KEPT_BYTES = 8 * BLOCK_BYTES;
const MOST_KEPT_BYTES = 8 * 1024 * 1024;

export function lengthOf(chunks: readonly Uint8Array[]): number {
  return chunks.reduce((length, chunk) => length + chunk.length, 0);
}

/** By default into a buffer that nothing else shares, which can be given to the other thread without a copy. */
export function joined(chunks: readonly Uint8Array[], into = Buffer.allocUnsafeSlow(lengthOf(chunks))): Buffer {
  let at = 0;
  for (const chunk of chunks) {
    into.set(chunk, at);
    at += chunk.length;
  }
  return into;
}

/** Counts in ever smaller blocks, so a long match takes few comparisons. */
function matchingBytes(most: number, matches: (from: number, to: number) => boolean): number {
  let count = 0;
  for (let block = 16 * BLOCK_BYTES; block >= BLOCK_BYTES; block /= 4) {
    while (count + block <= most && matches(count, count + block)) count += block;
  }
  return count;
}

export function createDiffer(): (conversation: string, chunks: readonly Uint8Array[]) => Delta {
  /** The least recently used first. */
  const lasts = new Map<string, { slot: number; body: Buffer<ArrayBuffer> }>();
  /** The room of the body that was replaced last, to be filled again. */
  let spare = new ArrayBuffer(0);

  function takeLast(conversation: string): { slot: number; body: Buffer<ArrayBuffer> } {
    const key = lasts.has(conversation) || lasts.size < SLOTS ? conversation : (lasts.keys().next().value ?? '');
    const last = lasts.get(key) ?? { slot: lasts.size, body: Buffer.alloc(0) };
    lasts.delete(key);
    return last;
  }

  return (conversation, chunks) => {
    const length = lengthOf(chunks);
    if (length < LEAST_KEPT_BYTES || length > MOST_KEPT_BYTES)
      return { slot: null, head: 0, tail: 0, middle: joined(chunks) };
    const { slot, body: last } = takeLast(conversation);
    const body = Buffer.from(spare.byteLength >= length ? spare : new ArrayBuffer(Math.ceil(length * 1.25)), 0, length);
    joined(chunks, body);
    const most = Math.min(length, last.length);
    const head = matchingBytes(most, (from, to) => body.compare(last, from, to, from, to) === 0);
    const tail = matchingBytes(
      most - head,
      (from, to) => body.compare(last, last.length - to, last.length - from, length - to, length - from) === 0,
    );
    lasts.set(conversation, { slot, body });
    spare = last.buffer;
    return { slot, head, tail, middle: joined([body.subarray(head, length - tail)]) };
  };
}

/** `use` gets the whole body. Once it returns, the slot's body before that one is emptied, with every view of it. */
export function createPatcher(): <Result>(delta: Delta, use: (body: Uint8Array) => Result) => Result {
  const lasts: Buffer[] = [];
  return ({ slot, head, tail, middle }, use) => {
    if (slot === null) return use(middle);
    const last = lasts[slot] ?? Buffer.alloc(0);
    const body = joined([last.subarray(0, head), middle, last.subarray(last.length - tail)]);
    lasts[slot] = body;
    try {
      return use(body);
    } finally {
      // Having outlived a few collections it would wait for a full one. Moved to a new owner, it goes with the next.
      if (last.length > 0) structuredClone(last.buffer, { transfer: [last.buffer as ArrayBuffer] });
    }
  };
}
