// A watcher has every live agent's history in memory, and can work on the other core while a command is still loading.
import { activeFolder, TRANSCRIPT_AGENTS } from '#server/agents/accounts.ts';
import { type Home, version } from '#server/config/home.ts';
import { type Awaiter, ask } from '#server/control/questions.ts';
import type { ProjectScope } from '#server/ledger/scope.ts';
import type { Recap } from '#server/model/recap.ts';
import type { AgentStatus } from '#server/model/status.ts';
import { hasImportedSince } from '#server/store/runs.ts';
import { ownChanges, type Store } from '#server/store/store.ts';

export const ANSWERS_SOCKET = 'answers';

interface Answers {
  fleet: AgentStatus[];
  /** Of what is unread. */
  recap: Recap;
}

export interface Reply<Answer> {
  answer: Answer;
  /** The store's, when the watcher began to read it. */
  revision: number;
}

/** Call it once the store has caught up. Undefined unless a watcher answers. */
export type WatcherAnswer<Answer> = (store: Store) => Promise<Answer | undefined>;

/** All that an answer depends on besides the store. A watcher that differs in any of it declines. */
export function surroundingsOf({ configDir }: Home): string {
  const folders = TRANSCRIPT_AGENTS.map((agent) => activeFolder(agent, process.env).dir);
  return JSON.stringify([version(), configDir, process.env.TZ, folders]);
}

/** The answer is the one that this process would work out: if catching up brings news, the watcher is asked again. */
export async function askWatcher<Kind extends keyof Answers>(
  home: Home,
  kind: Kind,
  scope?: ProjectScope,
): Promise<WatcherAnswer<Answers[Kind]>> {
  const question = { kind, scope, surroundings: surroundingsOf(home) };
  const send = (): Promise<Awaiter<Reply<Answers[Kind]>>> => ask(home, ANSWERS_SOCKET, question);
  const awaitFirst = await send();
  return async (store) => {
    const first = await awaitFirst();
    const isStale = first && (ownChanges(store) > 0 || hasImportedSince(store, first.revision));
    return (isStale ? await (await send())() : first)?.answer;
  };
}
