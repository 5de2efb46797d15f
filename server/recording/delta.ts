// Nearly all of a request repeats its conversation's last one. Only the part between a common start and a common end
// crosses to the worker, so a worker that falls behind holds up kilobytes, not the whole of every request.

export type Body = Buffer<ArrayBuffer>;

export const NO_BODY: Body = Buffer.alloc(0);

const MAX_SPARES = 16;
const MAX_SPARE_BYTES = 10 * 1024 * 1024;
/** A conversation's next request is a little longer than its last. */
const HEADROOM = 1.25;

/** Reuses the memory of request bodies until a full GC frees it. They are large, and live too long for a lesser one. */
const spares: WeakRef<ArrayBuffer>[] = [];

function allocateBody(length: number): Body {
  const spare = spares.pop()?.deref();
  const fits = spare && spare.byteLength >= length;
  return Buffer.from(fits ? spare : new ArrayBuffer(Math.ceil(length * HEADROOM)), 0, length);
}

/** Detaches the buffer, so that no old view of it can show a later body. */
function releaseBody({ buffer }: Body): void {
  if (buffer.byteLength === 0) return;
  const memory = structuredClone(buffer, { transfer: [buffer] });
  if (spares.length < MAX_SPARES && memory.byteLength <= MAX_SPARE_BYTES) spares.push(new WeakRef(memory));
}

/** Appends in place while the body's buffer has spare capacity. */
export function appendChunk(body: Body, chunk: Uint8Array): Body {
  const length = body.length + chunk.length;
  const fits = length <= body.buffer.byteLength;
  const longer = fits ? Buffer.from(body.buffer, 0, length) : allocateBody(length);
  if (!fits) longer.set(body);
  longer.set(chunk, body.length);
  return longer;
}

export interface Delta {
  /** Where both threads keep this conversation's last body. Null for a body that is sent whole and not kept. */
  slot: number | null;
  /** How many bytes at the start and at the end are those of that body. */
  head: number;
  tail: number;
  middle: Uint8Array;
}

const SLOTS = 32;
/** A conversation that has been quiet this long is mostly a subagent that has ended, so a new one takes its slot. */
const STALE_MS = 120_000;
const BLOCK_BYTES = 4096;
const MIN_KEPT_BYTES = 8 * BLOCK_BYTES;
const MAX_KEPT_BYTES = 8 * 1024 * 1024;

function lengthOf(chunks: readonly Uint8Array[]): number {
  return chunks.reduce((length, chunk) => length + chunk.length, 0);
}

/** By default into a buffer that nothing else shares, which can be given to the other thread without a copy. */
export function joined(chunks: readonly Uint8Array[], into: Body = Buffer.allocUnsafeSlow(lengthOf(chunks))): Body {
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

/** The differ owns each body that it is given, so the caller must not use that body again. */
export function createDiffer(): (conversation: string, body: Body) => Delta {
  /** The least recently used first. */
  const lastBodies = new Map<string, { slot: number; body: Body; at: number }>();

  function takeLast(conversation: string): { slot: number; body: Body } {
    const [oldest] = lastBodies;
    const isReplaced = oldest && (lastBodies.size === SLOTS || Date.now() - oldest[1].at > STALE_MS);
    const key = isReplaced && !lastBodies.has(conversation) ? oldest[0] : conversation;
    const last = lastBodies.get(key) ?? { slot: lastBodies.size, body: NO_BODY };
    lastBodies.delete(key);
    return last;
  }

  return (conversation, body) => {
    const { length } = body;
    if (length > MAX_KEPT_BYTES) return { slot: null, head: 0, tail: 0, middle: body };
    if (length < MIN_KEPT_BYTES) {
      const middle = joined([body]);
      releaseBody(body);
      return { slot: null, head: 0, tail: 0, middle };
    }
    const { slot, body: last } = takeLast(conversation);
    const most = Math.min(length, last.length);
    const head = matchingBytes(most, (from, to) => body.compare(last, from, to, from, to) === 0);
    const tail = matchingBytes(
      most - head,
      (from, to) => body.compare(last, last.length - to, last.length - from, length - to, length - from) === 0,
    );
    lastBodies.set(conversation, { slot, body, at: Date.now() });
    releaseBody(last);
    return { slot, head, tail, middle: joined([body.subarray(head, length - tail)]) };
  };
}

/** `use` gets the whole body. Once it returns, the slot's previous body is released, which empties every view of it. */
export function createPatcher(): <Result>(delta: Delta, use: (body: Uint8Array) => Result) => Result {
  const lastBodies: Body[] = [];
  return ({ slot, head, tail, middle }, use) => {
    if (slot === null) return use(middle);
    const last = lastBodies[slot] ?? NO_BODY;
    const parts = [last.subarray(0, head), middle, last.subarray(last.length - tail)];
    const body = joined(parts, allocateBody(lengthOf(parts)));
    lastBodies[slot] = body;
    try {
      return use(body);
    } finally {
      releaseBody(last);
    }
  };
}
