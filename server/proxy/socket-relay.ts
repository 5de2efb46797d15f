import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { WebSocket, WebSocketServer } from 'ws';
import { messageOf } from '#server/model/error.ts';
import { type Header, headerValue, withoutHeaders } from '#server/model/http.ts';
import { asObject, parseJson } from '#server/model/json.ts';
import { endsResponse, eventsToFrames, frameToEvent } from '#server/wire/frames.ts';
import type { Answer, Call, CallHead, CallTap, Ending } from './call.ts';
import { decide, errorAnswer, refusal } from './call.ts';
import { endToEnd, forUpstream } from './headers.ts';
import { type RelayContext, tapBufferedCall } from './http-relay.ts';
import { describeFailure, type Upstream } from './upstream.ts';

interface Refused {
  status: number;
  headers: Header[];
  body: Buffer[];
}

type Handshake = { socket: WebSocket; headers: Header[] } | { refused: Refused };

/** Compression is agreed for each hop, and neither hop uses it: frames must be readable to be recorded. */
const NOT_OFFERED = new Set(['sec-websocket-extensions']);

const UPGRADE: Header[] = [
  ['connection', 'upgrade'],
  ['upgrade', 'websocket'],
];

const SOCKET_OPTIONS = { maxPayload: 0, skipUTF8Validation: true, allowSynchronousEvents: true };

/** ws would make a handshake of its own, and the agent's must be repeated. So it is handed the upgraded connection. */
function clientOver(connection: Duplex): WebSocket {
  const socket = new WebSocket(null as never, undefined, { autoPong: true }) as WebSocket & {
    setSocket(connection: Duplex, head: Buffer, options: object): void;
  };
  Object.assign(socket, { _isServer: false }).setSocket(connection, Buffer.alloc(0), SOCKET_OPTIONS);
  socket.pause();
  return socket;
}

/** Repeats the agent's handshake upstream. The socket comes paused. */
async function connectSocket(upstream: Upstream, { url, headers }: CallHead): Promise<Handshake> {
  const offered = [...UPGRADE, ...forUpstream(withoutHeaders(headers, NOT_OFFERED))];
  try {
    const answer = await upstream.send({ url, method: 'GET', headers: offered });
    const [status = 0, given] = [answer.statusCode, endToEnd(answer.rawHeaders)];
    if (status === 101) return { socket: clientOver(answer.socket), headers: given };
    return { refused: { status, headers: given, body: [await buffer(answer)] } };
  } catch (error) {
    return { refused: errorAnswer(502, `could not reach ${describeFailure(url, error)}`) };
  }
}

const HIGH_WATER_BYTES = 1024 * 1024;
const CLOSED_WITHOUT_CODE = 1005;
const CLOSED_ABRUPTLY = 1006;

/** Stops reading from one side while the other is behind. */
function forwardFrame(from: WebSocket, to: WebSocket, data: Buffer, binary: boolean): void {
  const isBehind = to.bufferedAmount + data.length > HIGH_WATER_BYTES;
  if (isBehind) from.pause();
  to.send(data, { binary }, isBehind ? () => from.resume() : undefined);
}

function closeLike(socket: WebSocket, code: number, reason: Buffer): void {
  socket.resume();
  if (code === CLOSED_ABRUPTLY) socket.terminate();
  else if (code === CLOSED_WITHOUT_CODE) socket.close();
  else socket.close(code, reason);
}

async function* framesOf({ status, body }: Answer): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let text = '';
  for await (const chunk of body) {
    text += decoder.decode(chunk, { stream: true });
    const wholeEvents = status < 400 ? text.lastIndexOf('\n\n') + 2 : 0;
    if (wholeEvents < 2) continue;
    yield* eventsToFrames(text.slice(0, wholeEvents));
    text = text.slice(wholeEvents);
  }
  if (status >= 400)
    yield JSON.stringify({ error: { message: text }, ...asObject(parseJson(text)), type: 'error', status });
}

/** One WebSocket of the agent's, on which each `response.create` frame is a call. */
class SocketSession {
  readonly #context: RelayContext;
  readonly #agent: WebSocket;
  readonly #newHead: () => CallHead;
  readonly #hungUp = new AbortController();
  /** Oldest first: the provider answers in order. */
  readonly #awaited: CallTap[] = [];
  #provider: WebSocket | undefined;
  /** The handshake's headers. They are recorded with the first call only, since their quota readings go stale. */
  #providerHeaders: Header[] = [];
  #sending: Promise<void> = Promise.resolve();

  constructor(context: RelayContext, agent: WebSocket, newHead: () => CallHead, handshake?: Handshake) {
    this.#context = context;
    this.#agent = agent;
    this.#newHead = newHead;
    agent.on('error', () => agent.terminate());
    agent.on('message', (data: Buffer, binary) => {
      this.#sending = this.#sending.then(() => this.#fromAgent(data, binary)).catch(() => agent.terminate());
    });
    agent.on('close', (code, reason) => {
      this.#hungUp.abort();
      this.#endAwaited({ how: 'aborted' });
      void this.#sending.then(() => this.#provider && closeLike(this.#provider, code, reason));
    });
    if (handshake && 'socket' in handshake) this.#adopt(handshake);
  }

  #adopt({ socket, headers }: Extract<Handshake, { socket: WebSocket }>): WebSocket {
    this.#provider = socket;
    this.#providerHeaders = headers;
    socket.on('error', () => socket.terminate());
    socket.on('message', (data: Buffer, binary) => {
      forwardFrame(socket, this.#agent, data, binary);
      if (!binary) this.#noteAnswer(data.toString());
    });
    socket.on('close', (code, reason) => {
      this.#endAwaited({ how: 'reset', error: `The provider closed the WebSocket (code ${code}).` });
      closeLike(this.#agent, code, reason);
    });
    socket.resume();
    return socket;
  }

  #noteAnswer(frame: string): void {
    const [tap] = this.#awaited;
    if (tap) tap.responseData(Buffer.from(frameToEvent(frame)));
    else this.#context.tap.unmatchedFrame(frame);
    if (endsResponse(frame)) this.#awaited.shift()?.end({ how: 'done' });
  }

  #endAwaited(ending: Ending): void {
    for (const tap of this.#awaited.splice(0)) tap.end(ending);
  }

  async #fromAgent(body: Buffer, binary: boolean): Promise<void> {
    if (binary || !body.includes('"response.create"')) {
      if (this.#provider) forwardFrame(this.#agent, this.#provider, body, binary);
      return;
    }
    const sent = { ...this.#newHead(), body };
    const gates = this.#context.gates.filter((gate) => gate.wants(sent));
    const decision = await decide(gates, sent, this.#hungUp.signal);
    if (decision.kind === 'refuse') return this.#answer(refusal(sent, decision.message));
    if (decision.kind === 'forward') return this.#forward(decision.call);
    return this.#answer(decision.answer, tapBufferedCall(this.#context.tap, decision.call, decision.replayed));
  }

  async #forward(call: Call): Promise<void> {
    const handshake = this.#provider ?? (await connectSocket(this.#context.upstream, call));
    if ('refused' in handshake) return this.#answer(handshake.refused, tapBufferedCall(this.#context.tap, call, false));
    const provider = handshake instanceof WebSocket ? handshake : this.#adopt(handshake);
    if (this.#hungUp.signal.aborted) return;
    forwardFrame(this.#agent, provider, call.body, false);
    const tap = tapBufferedCall(this.#context.tap, call, false);
    tap.responseHead(200, this.#providerHeaders.splice(0));
    this.#awaited.push(tap);
  }

  async #answer(answer: Answer, tap?: CallTap): Promise<void> {
    tap?.responseHead(answer.status, answer.headers);
    try {
      for await (const frame of framesOf(answer)) {
        if (this.#hungUp.signal.aborted) return tap?.end({ how: 'aborted' });
        this.#agent.send(frame);
        tap?.responseData(Buffer.from(frameToEvent(frame)));
      }
      tap?.end({ how: 'done' });
    } catch (error) {
      tap?.end({ how: 'reset', error: messageOf(error) });
      this.#agent.terminate();
    }
  }
}

/** ws writes these itself. */
const HANDSHAKE = new Set(['sec-websocket-accept', 'sec-websocket-protocol', 'sec-websocket-extensions']);

function headerLines(headers: readonly Header[]): string[] {
  return headers.map(([name, value]) => `${name}: ${value}`);
}

/** The agent must see the provider's own refusal: on a 426, Codex turns to HTTP at once. */
function passRefusal(connection: Duplex, { status, headers, body }: Refused): void {
  const lines = [`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}`, ...headerLines(headers), 'Connection: close'];
  connection.end(Buffer.concat([Buffer.from(`${lines.join('\r\n')}\r\n\r\n`, 'latin1'), ...body]));
}

export interface Upgrade {
  request: IncomingMessage;
  connection: Duplex;
  /** What the agent sent after its handshake. */
  early: Buffer;
}

export async function relaySocket(context: RelayContext, newHead: () => CallHead, upgrade: Upgrade): Promise<void> {
  const { request, connection, early } = upgrade;
  const handshake = context.gates.some((gate) => gate.offline)
    ? undefined
    : await connectSocket(context.upstream, newHead());
  if (handshake && 'refused' in handshake) {
    const tap = context.tap.open({ ...newHead(), transport: 'http' }, false);
    tap.requestEnd();
    tap.responseHead(handshake.refused.status, handshake.refused.headers);
    tap.end({ how: 'done' });
    return passRefusal(connection, handshake.refused);
  }
  const headers = handshake?.headers ?? [];
  const chosenProtocol = headerValue(headers, 'sec-websocket-protocol') ?? false;
  const server = new WebSocketServer({ ...SOCKET_OPTIONS, noServer: true, handleProtocols: () => chosenProtocol });
  server.on('headers', (lines) => lines.push(...headerLines(withoutHeaders(headers, HANDSHAKE))));
  let isAccepted = false;
  server.handleUpgrade(request, connection, early, (agent) => {
    isAccepted = true;
    new SocketSession(context, agent, newHead, handshake);
  });
  if (!isAccepted) handshake?.socket.terminate();
}
