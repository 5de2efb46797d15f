// One question and its answer on a control socket, for work that the asker can also do itself.
import type { Socket } from 'node:net';
import { json } from 'node:stream/consumers';
import type * as z from 'zod';
import type { Home } from '#server/config/home.ts';
import { connectToControl, listenForControl, onMessage, sendMessage } from './socket.ts';

/** The longest that a process which is stopped or busy can delay the asker. */
const WAIT_MS = 500;

/** Waits for an answer. Undefined if nobody listened, or no whole one comes in time. */
export type Awaiter<Answer> = () => Promise<Answer | undefined>;

/** Resolves once the question is on its way, so that the asker can do other work meanwhile. */
export async function ask<Answer>(home: Home, name: string, question: unknown): Promise<Awaiter<Answer>> {
  const socket = await connectToControl(home, name).catch(() => undefined);
  if (!socket) return async () => undefined;
  sendMessage(socket.unref(), question);
  const answer = json(socket).catch(() => undefined);
  return () => {
    socket.ref().setTimeout(WAIT_MS, () => socket.destroy());
    return answer as Promise<Answer | undefined>;
  };
}

/**
 * `answer` declines by giving undefined or by throwing, and its signal aborts once the asker has gone. The caller must
 * hold a lock for `name`. Gives a function that stops listening.
 */
export async function answerQuestions<Question>(
  home: Home,
  name: string,
  schema: z.ZodType<Question>,
  answer: (question: Question, signal: AbortSignal) => Promise<unknown>,
): Promise<() => void> {
  function serve(socket: Socket): void {
    const gone = new AbortController();
    socket.unref().once('close', () => gone.abort());
    onMessage(socket, schema, async (question) => {
      socket.end(JSON.stringify(await answer(question, gone.signal).catch(() => undefined)) ?? '');
    });
  }
  const server = await listenForControl(home, name, serve);
  return () => server.close();
}
