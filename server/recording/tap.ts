import type { Header } from '#server/model/http.ts';
import type { Call, CallHead, CallTap, Ending } from '#server/proxy/call.ts';
import { MAX_BODY_BYTES } from '#server/proxy/call.ts';
import { appendChunk, type Body, joined, NO_BODY } from './delta.ts';
import type { ResponseMessage } from './protocol.ts';
import type { WorkerLink } from './worker-link.ts';

/** A request waits this long for its answer's first byte, so that parsing it does not compete with that. */
const REQUEST_DELAY_MS = 8;
const PROGRESS_MS = 1000;

/** Collects one call's bytes, and posts them to the worker in a few messages. */
class CallCopy implements CallTap {
  readonly #link: WorkerLink;
  readonly #head: CallHead;
  readonly #replayed: boolean;
  readonly #onEnd: () => void;
  readonly #startedAt: number;
  /** Later times are counted from here, so that a clock that jumps cannot bend a duration. */
  readonly #startedTick: number;
  #stage: 'uploading' | 'uploaded' | 'posted' | 'over' = 'uploading';
  /** Null once it is too large to keep. */
  #request: Body | null = NO_BODY;
  #response: Uint8Array[] = [];
  #responseBytes = 0;
  #unposted: Pick<ResponseMessage, 'head' | 'arrivals' | 'ending'> = { arrivals: [] };
  #timer: NodeJS.Timeout | undefined;

  constructor(link: WorkerLink, head: CallHead & Pick<Call, 'askedAt'>, replayed: boolean, onEnd: () => void) {
    const now = Date.now();
    this.#startedAt = head.askedAt ?? now;
    this.#startedTick = performance.now() - (now - this.#startedAt);
    this.#link = link;
    this.#head = head;
    this.#replayed = replayed;
    this.#onEnd = onEnd;
  }

  requestData = (chunk: Uint8Array): void => {
    const body = this.#request;
    this.#request = body && body.length + chunk.length <= MAX_BODY_BYTES ? appendChunk(body, chunk) : null;
  };

  requestEnd = (): void => {
    if (this.#stage !== 'uploading') return;
    this.#stage = 'uploaded';
    if (this.#unposted.ending) this.post();
    else this.#postWithin(REQUEST_DELAY_MS);
  };

  responseHead(status: number, headers: Header[]): void {
    this.#unposted.head = { status, headers };
    this.#postWithin(PROGRESS_MS);
  }

  responseData(chunk: Uint8Array): void {
    this.#responseBytes += chunk.length;
    if (this.#responseBytes > MAX_BODY_BYTES) return;
    this.#response.push(chunk);
    const { arrivals } = this.#unposted;
    arrivals.push([(arrivals.at(-1)?.[0] ?? 0) + chunk.length, this.#now()]);
    this.#postWithin(PROGRESS_MS);
  }

  end(ending: Ending): void {
    this.#unposted.ending ??= { at: this.#now(), isCut: this.#responseBytes > MAX_BODY_BYTES, ...ending };
    // An upstream may fail before the request is all here. One that the agent gave up on was never a call.
    if (this.#stage === 'uploading' && ending.how === 'aborted') this.#finish();
    else this.post();
  }

  /** Sends whatever is new. */
  post(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#stage === 'uploaded') this.#postRequest();
    const { head, arrivals, ending } = this.#unposted;
    if (this.#stage !== 'posted' || !(head || ending || arrivals.length > 0)) return;
    this.#link.post({ type: 'response', id: this.#head.id, body: joined(this.#response), ...this.#unposted });
    this.#response = [];
    this.#unposted = { arrivals: [] };
    if (ending) this.#finish();
  }

  #postRequest(): void {
    const { id, transport, method, path, headers, url } = this.#head;
    const request = {
      id,
      transport,
      method,
      host: url.host,
      path,
      headers,
      at: this.#startedAt,
      replayed: this.#replayed,
    };
    this.#link.postRequest(request, this.#request);
    this.#request = null;
    this.#stage = 'posted';
  }

  #postWithin(ms: number): void {
    if (this.#stage === 'uploaded' || this.#stage === 'posted') this.#timer ??= setTimeout(() => this.post(), ms);
  }

  #finish(): void {
    this.#stage = 'over';
    this.#onEnd();
  }

  #now(): number {
    return this.#startedAt + Math.round(performance.now() - this.#startedTick);
  }
}

interface Tap {
  open(head: CallHead | Call, replayed: boolean): CallTap;
  unmatchedFrame(frame: string): void;
  /** Posts what the calls in flight have so far, ahead of a message that must follow it. */
  postAll(): void;
  abortAll(): void;
}

export function createTap(link: WorkerLink): Tap {
  const inFlight = new Set<CallCopy>();
  return {
    open(head: CallHead | Call, replayed: boolean): CallTap {
      const copy: CallCopy = new CallCopy(link, head, replayed, () => inFlight.delete(copy));
      inFlight.add(copy);
      return copy;
    },
    unmatchedFrame: (frame: string) => link.post({ type: 'unmatched-frame', frame }),
    postAll() {
      for (const copy of inFlight) copy.post();
    },
    abortAll() {
      for (const copy of inFlight) copy.end({ how: 'aborted' });
    },
  };
}
