import { connect } from 'node:net';
import { addAbortSignal } from 'node:stream';
import * as z from 'zod';
import { codeOf, HerdlensError, messageOf } from '#server/model/error.ts';
import { type HerdrAgent, type Method, type Params, RESULTS, type Result } from './protocol.ts';

export interface Herdr {
  socket: string;
  /**
   * Fails with a `HerdlensError` whose code is Herdr's own (`pane_not_found`, …), or else
   * `herdr-not-running`, `herdr-timeout` or `herdr-bad-reply`.
   */
  call<M extends Method>(method: M, params: Params[M]): Promise<Result<M>>;
  /** Resolves once the agent is in one of the states, however long that takes. Fails like `call`, also if `signal` aborts. */
  waitForAgent(params: Params['agent.wait'], signal: AbortSignal): Promise<HerdrAgent>;
  /** Calls `onEvent` as events arrive, until Herdr ends the stream or `signal` aborts. */
  subscribe(
    subscriptions: { type: string; pane_id?: string }[],
    onEvent: () => void,
    signal: AbortSignal,
  ): Promise<void>;
}

const GONE = ['pane_not_found', 'pane_layout_unavailable', 'plugin_pane_not_found', 'workspace_not_found'];

const envelope = z.union([
  z.object({ error: z.object({ code: z.string(), message: z.string() }) }),
  z.object({ result: z.looseObject({}) }),
]);

function requestLine(method: string, params: object): string {
  return `${JSON.stringify({ id: method, method, params })}\n`;
}

/** Herdr takes one request on a connection, and sets no deadline on its answer. */
function exchange(socket: string, line: string, timeoutMs: number, signal?: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    const absent = (cause?: string): void =>
      reject(
        new HerdlensError(
          'herdr-not-running',
          `No Herdr is listening on ${socket} (${cause}). Start Herdr, then try again.`,
        ),
      );
    let reply = '';
    const connection = connect(socket).setEncoding('utf8').setTimeout(timeoutMs);
    if (signal) addAbortSignal(signal, connection);
    connection.on('data', (text) => (reply += text));
    connection.on('end', () => (reply ? resolve(reply) : absent('it hung up')));
    connection.on('timeout', () => {
      connection.destroy();
      reject(new HerdlensError('herdr-timeout', `Herdr gave no answer on ${socket} in ${timeoutMs} ms. Try again.`));
    });
    connection.on('error', (error) => absent(codeOf(error)));
    connection.write(line);
  });
}

function readReply<M extends Method>(method: M, line: string): Result<M> {
  try {
    const reply = envelope.parse(JSON.parse(line));
    if ('result' in reply) return RESULTS[method].parse(reply.result) as Result<M>;
    throw new HerdlensError(reply.error.code, `Herdr refused ${method}: ${reply.error.message}`);
  } catch (error) {
    if (error instanceof HerdlensError) throw error;
    const detail = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    const message = `Herdr's answer to ${method} could not be read: ${detail}\nIf this goes on, update herdlens.`;
    throw new HerdlensError('herdr-bad-reply', message);
  }
}

export function herdrAt(socket: string, timeoutMs = 5000): Herdr {
  return {
    socket,
    call: async (method, params) => readReply(method, await exchange(socket, requestLine(method, params), timeoutMs)),
    waitForAgent: async (params, signal) =>
      readReply('agent.wait', await exchange(socket, requestLine('agent.wait', params), 0, signal)).agent,
    subscribe: (subscriptions, onEvent, signal) =>
      new Promise((resolve) => {
        // Events are replayed, reordered and dropped, so each is only a hint to look again, and none is parsed.
        const connection = connect(socket).on('data', onEvent);
        addAbortSignal(signal, connection);
        connection.on('error', () => connection.destroy()).on('close', () => resolve());
        // Not end(): a half-close ends the stream.
        connection.write(requestLine('events.subscribe', { subscriptions }));
      }),
  };
}

/** A pane or workspace can close between the snapshot that lists it and a call about it. */
export async function unlessGone<Result>(call: Promise<Result>): Promise<Result | undefined> {
  try {
    return await call;
  } catch (error) {
    if (GONE.includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

/** Whether a call got no answer at all, because Herdr has stopped, is stopping or hangs. */
export function isHerdrAbsent(error: unknown): boolean {
  return ['herdr-not-running', 'herdr-timeout', 'server_unavailable'].includes(codeOf(error) ?? '');
}
