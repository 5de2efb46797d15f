// Answers the commands that would otherwise have to read every live agent's history for themselves.
import * as z from 'zod';
import { answerQuestions } from '#server/control/questions.ts';
import { unreadInSteps } from '#server/recap/recap.ts';
import { ANSWERS_SOCKET, type Reply, surroundingsOf } from '#server/signals/ask-watcher.ts';
import { fleet } from '#server/signals/fleet.ts';
import { tryLock } from '#server/store/lock.ts';
import { newestRevision } from '#server/store/runs.ts';
import { isDeleted, type Store } from '#server/store/store.ts';
import type { Log } from './log.ts';

const question = z.object({
  kind: z.enum(['fleet', 'recap']),
  scope: z.object({ cwd: z.string(), all: z.boolean().optional(), project: z.string().optional() }).optional(),
  surroundings: z.string(),
});

/** Of a store's watchers, only the first answers. Gives a function that stops it. */
export async function answerCommands(store: Store, log: Log): Promise<() => void> {
  const { home } = store;
  const lock = tryLock(home, ANSWERS_SOCKET);
  if (!lock) return () => {};
  const own = surroundingsOf(home);

  async function reply(
    { kind, scope, surroundings }: z.infer<typeof question>,
    signal: AbortSignal,
  ): Promise<Reply<unknown> | undefined> {
    if (surroundings !== own || isDeleted(store)) return undefined;
    const revision = newestRevision(store);
    return { revision, answer: kind === 'fleet' ? fleet(store) : scope && (await unreadInSteps(store, scope, signal)) };
  }

  const stop = await answerQuestions(home, ANSWERS_SOCKET, question, reply).catch(log);
  return () => {
    stop?.();
    lock.release();
  };
}
