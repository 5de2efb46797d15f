import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { finished, PassThrough, type Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { Dispatcher } from 'undici';
import { messageOf } from '#server/model/error.ts';
import type { Answer, Call, CallHead, CallTap, Gate, Tap } from './call.ts';
import { decide, errorAnswer, refusal } from './call.ts';
import { endToEnd, forUpstream } from './headers.ts';
import { describeFailure, isReset } from './upstream.ts';

export interface RelayContext {
  upstream: Dispatcher;
  tap: Tap;
  gates: readonly Gate[];
}

/** The default is smaller than one socket read, and would pause and resume the agent at every chunk. */
const UPLOAD_BUFFER_BYTES = 512 * 1024;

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
function answerCopier(url: URL, response: ServerResponse, tap: CallTap): Dispatcher.DispatchHandler {
  let hasBody = false;
  return {
    onRequestStart(controller) {
      const abort = (): void => controller.abort(new Error('The agent hung up.'));
      if (response.destroyed) abort();
      response.once('close', () => response.writableEnded || abort());
      response.on('drain', () => controller.resume());
    },
    onResponseStart(controller, status, _headers, statusMessage) {
      if (status < 200) return;
      const headers = endToEnd(controller.rawHeaders as Buffer[]);
      response.writeHead(status, statusMessage, headers.flat());
      // Headers that came with a first chunk leave with it, in one packet.
      process.nextTick(() => hasBody || response.writableEnded || response.flushHeaders());
      tap.responseHead(status, headers);
    },
    onResponseData(controller, chunk) {
      hasBody = true;
      if (!response.write(chunk)) controller.pause();
      tap.responseData(chunk);
    },
    onResponseEnd() {
      response.end();
      tap.end({ how: 'done' });
    },
    onResponseError(_controller, error) {
      if (response.destroyed) return tap.end({ how: 'aborted' });
      response.req.unpipe().resume();
      const failure = describeFailure(url, error);
      tap.end({ how: 'reset', error: failure });
      if (response.headersSent || isReset(error)) reset(response);
      // An agent that is still sending would see a broken pipe, and not the reason.
      else finished(response.req, () => sendAnswer(response, errorAnswer(502, `could not reach ${failure}`)));
    },
  };
}

type Upload = Readable | Buffer | null;

function forward(upstream: Dispatcher, head: CallHead, body: Upload, response: ServerResponse, tap: CallTap): void {
  const { url, method, headers } = head;
  const options = { origin: url.origin, path: url.pathname + url.search, method, headers: forUpstream(headers), body };
  upstream.dispatch(options, answerCopier(url, response, tap));
}

export function tapBufferedCall(tap: Tap, call: Call, replayed: boolean): CallTap {
  const callTap = tap.open(call, replayed);
  callTap.requestData(call.body);
  callTap.requestEnd();
  return callTap;
}

function streamThrough({ upstream, tap }: RelayContext, head: CallHead, response: ServerResponse): void {
  const request = response.req;
  const callTap = tap.open(head, false);
  const hasBody = 'content-length' in request.headers || 'transfer-encoding' in request.headers;
  // undici destroys the body when the upstream fails. It gets a copy, so that the request is still read to its end.
  const body = hasBody
    ? request.pipe(new PassThrough({ highWaterMark: UPLOAD_BUFFER_BYTES }).on('error', () => {}))
    : null;
  request.on('data', callTap.requestData).on('end', callTap.requestEnd);
  request.on('error', () => callTap.end({ how: 'aborted' }));
  forward(upstream, head, body, response, callTap);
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
