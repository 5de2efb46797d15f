import { messageOf } from '#server/model/error.ts';
import type { Header } from '#server/model/http.ts';
import { OWN_ERROR } from '#server/model/turn.ts';
import type { Destination } from './routes.ts';

/** The limit for a request or response, both as sent and decoded. A larger one is still forwarded, but not recorded. */
export const MAX_BODY_BYTES = 64 * 1024 * 1024;

/** One request from the agent. On a WebSocket it is one `response.create` frame, with the handshake's headers. */
export interface CallHead extends Destination {
  /** Unique in this recorder. */
  id: number;
  transport: 'http' | 'websocket';
  method: string;
  headers: Header[];
}

export interface Call extends CallHead {
  /** As sent, so perhaps compressed: see `decodeBody`. */
  body: Buffer;
  /** When it came, if a gate has spent time on its answer since. */
  askedAt?: number;
}

/** On a WebSocket too, the body is an event stream or, for an error status, JSON. The proxy turns it into frames. */
export interface Answer {
  status: number;
  headers: Header[];
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

export type Decision =
  /** Send this call on: the one given, or a changed copy (see `withBody`). It is the one that gets recorded. */
  | { kind: 'forward'; call: Call }
  /** `call` is recorded with the answer. A replayed one costs nothing. */
  | { kind: 'answer'; call: Call; answer: Answer; replayed: boolean }
  /** Fail the call with an error that the agent shows and does not retry. No turn is recorded. */
  | { kind: 'refuse'; message: string };

/** Decides whether each call is forwarded, answered or refused, for replay, holding and budgets. */
export interface Gate {
  /** Calls that no gate wants stream through untouched, so this must be quick. */
  wants(head: CallHead): boolean;
  /** `signal` fires if the agent hangs up meanwhile. */
  decide(call: Call, signal: AbortSignal): Promise<Decision>;
  /** WebSockets are then accepted here, and the upstream is contacted only if a frame is forwarded. */
  offline?: boolean;
}

export type Ending = { how: 'done' | 'aborted' } | { how: 'reset'; error: string };

/** Where the proxy copies one call to. No method of it throws or waits. */
export interface CallTap {
  requestData(chunk: Uint8Array): void;
  requestEnd(): void;
  responseHead(status: number, headers: Header[]): void;
  responseData(chunk: Uint8Array): void;
  /** Only the first one counts. */
  end(ending: Ending): void;
}

export interface Tap {
  open(head: CallHead | Call, replayed: boolean): CallTap;
  /** A WebSocket frame from the provider that belongs to no call. */
  unmatchedFrame(frame: string): void;
}

/** Asks each gate in turn, until one answers or refuses. */
export async function decide(gates: readonly Gate[], sent: Call, signal: AbortSignal): Promise<Decision> {
  let call = sent;
  for (const gate of gates) {
    // A broken gate must not cost a live agent its turn, nor let a replay reach the network.
    const decision = await gate
      .decide(call, signal)
      .catch(
        (error): Decision => (gate.offline ? { kind: 'refuse', message: messageOf(error) } : { kind: 'forward', call }),
      );
    if (decision.kind !== 'forward') return decision;
    call = decision.call;
  }
  return { kind: 'forward', call };
}

/** An error that the proxy itself sends. All three APIs' clients read this shape. */
export function errorAnswer(
  status: number,
  message: string,
  headers: Header[] = [],
  code?: string,
): Answer & { body: Buffer[] } {
  const error = { type: status < 500 ? 'invalid_request_error' : 'api_error', code, message: OWN_ERROR + message };
  const body = Buffer.from(JSON.stringify({ type: 'error', error }));
  return { status, headers: [['content-type', 'application/json'], ...headers], body: [body] };
}

/**
 * Claude Code answers a 400 by retrying on other models. Codex retries anything but a 400, and prints that as raw JSON
 * unless it knows the code.
 */
export function refusal({ url }: CallHead, message: string): Answer {
  const isAnthropic = /\/messages(\/count_tokens)?$/.test(url.pathname);
  const headers: Header[] = [['x-should-retry', 'false']];
  return isAnthropic ? errorAnswer(409, message, headers) : errorAnswer(400, message, headers, 'invalid_prompt');
}
