import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '#server/model/error.ts';
import type { Answer, Call, CallHead, CallTap, Gate, Tap } from './call.ts';
import { decide, errorAnswer, refusal } from './call.ts';
import { endToEnd, forUpstream } from './headers.ts';
import { describeFailure, isReset, type Upstream, type UpstreamRequest } from './upstream.ts';

export interface RelayContext {
  upstream: Upstream;
  tap: Tap;
  gates: readonly Gate[];
}

function hangUpSignal(response: ServerResponse): AbortSignal {
  const controller = new AbortController();
  response.once('close', () => response.writableFinished || controller.abort());
  return controller.signal;
}

/** Resets the connection once pending writes are sent. A clean close would look like a complete answer. */
function reset({ socket }: ServerResponse): void {
  socket?.write('', () => ('encrypted' in socket || socket.destroyed ? socket.destroy() : socket.resetAndDestroy()));
}

export async function sendAnswer(response: ServerResponse, answer: Answer, tap?: CallTap): Promise<void> {
  const signal = hangUpSignal(response);
  tap?.responseHead(answer.status, answer.headers);
  response.writeHead(answer.status, answer.headers.flat());
  try {
    for await (const chunk of answer.body) {
      signal.throwIfAborted();
      tap?.responseData(chunk);
      if (!response.write(chunk)) await once(response, 'drain', { signal });
    }
    tap?.end({ how: 'done' });
    response.end();
  } catch (error) {
    tap?.end(signal.aborted ? { how: 'aborted' } : { how: 'reset', error: messageOf(error) });
    reset(response);
  }
}

/** Copies an upstream's answer to the agent as it comes, at the pace at which the agent reads. */
function copyAnswer(answer: IncomingMessage, response: ServerResponse, tap: CallTap): void {
  const { statusCode = 0, statusMessage, rawHeaders } = answer;
  const headers = endToEnd(rawHeaders);
  response.writeHead(statusCode, statusMessage, headers.flat());
  // Headers that came with a first chunk leave with it, in one packet.
  if (answer.readableLength === 0 && !answer.complete) response.flushHeaders();
  tap.responseHead(statusCode, headers);
  // Not on `data`: chunks that came in one packet are read as one, and so cost one write.
  function copy(): void {
    while (!response.writableNeedDrain) {
      const bytes: Buffer | null = answer.read();
      if (!bytes) return;
      response.write(bytes);
      tap.responseData(bytes);
    }
  }
  response.on('drain', copy);
  answer.on('readable', copy);
  answer.on('end', () => {
    response.end();
    tap.end({ how: 'done' });
  });
}

function passFailure(url: URL, error: unknown, response: ServerResponse, tap: CallTap): void {
  response.req.resume();
  const failure = describeFailure(url, error);
  tap.end({ how: 'reset', error: failure });
  if (response.headersSent || isReset(error)) reset(response);
  // An agent that is still sending would see a broken pipe, and not the reason.
  else finished(response.req, () => sendAnswer(response, errorAnswer(502, `could not reach ${failure}`)));
}

function forward(
  upstream: Upstream,
  { url, method, headers }: CallHead,
  body: UpstreamRequest['body'],
  response: ServerResponse,
  tap: CallTap,
): void {
  const fail = (error: unknown): void =>
    response.destroyed ? tap.end({ how: 'aborted' }) : passFailure(url, error, response, tap);
  upstream
    .send({ url, method, headers: forUpstream(headers), body, signal: hangUpSignal(response) })
    .then((answer) => copyAnswer(answer.on('error', fail), response, tap))
    .catch(fail);
}

export function tapBufferedCall(tap: Tap, call: Call, replayed: boolean): CallTap {
  const callTap = tap.open(call, replayed);
  callTap.requestData(call.body);
  callTap.requestEnd();
  return callTap;
}

/** Copies a request as its reader takes it. A `data` listener would start the flow before there is a reader. */
function tapRequest(request: IncomingMessage, tap: CallTap): void {
  request.pause().on('data', tap.requestData).on('end', tap.requestEnd);
  request.on('error', () => tap.end({ how: 'aborted' }));
}

function streamThrough({ upstream, tap }: RelayContext, head: CallHead, response: ServerResponse): void {
  const request = response.req;
  const callTap = tap.open(head, false);
  const hasBody = 'content-length' in request.headers || 'transfer-encoding' in request.headers;
  tapRequest(request, callTap);
  if (!hasBody) request.resume();
  forward(upstream, head, hasBody ? request : undefined, response, callTap);
}

async function passGates(context: RelayContext, head: CallHead, response: ServerResponse): Promise<void> {
  const signal = hangUpSignal(response);
  const decision = await decide(context.gates, { ...head, body: await buffer(response.req) }, signal);
  if (decision.kind === 'refuse') return sendAnswer(response, refusal(head, decision.message));
  if (signal.aborted) return;
  const tap = tapBufferedCall(context.tap, decision.call, decision.kind === 'answer' && decision.replayed);
  if (decision.kind === 'answer') return sendAnswer(response, decision.answer, tap);
  forward(context.upstream, decision.call, decision.call.body, response, tap);
}

export function relayHttp(context: RelayContext, head: CallHead, response: ServerResponse): void {
  response.sendDate = false;
  const gates = context.gates.filter((gate) => gate.wants(head));
  if (gates.length === 0) streamThrough(context, head, response);
  else passGates({ ...context, gates }, head, response).catch(() => response.destroy());
}
