import { shortHash } from '#server/config/short-hash.ts';
import type { Pane } from '#server/model/pane.ts';
import type { AgentStatus } from '#server/model/status.ts';
import { isLocked } from './lock.ts';
import { readState, readStates, writeState } from './state.ts';
import type { Store } from './store.ts';

/** The lock that a server's watcher holds while it lives. */
export function watcherLock(socket: string): string {
  return `watcher-${shortHash(socket, 16)}`;
}

/** The run that holds an agent's spells of work, where no transcript does. */
export function paneRunId({ socket, paneId, terminalId, agent, pid, cwd }: Pane): string {
  const identity = JSON.stringify([socket, pid === undefined ? terminalId : [paneId, pid], agent, cwd]);
  return `run_${shortHash(identity, 12)}`;
}

/** The run that holds an agent's prompts. For a pane that is not linked, it exists only once a spell has been stored. */
export function promptsRunId({ runId, pane }: Pick<AgentStatus, 'runId' | 'pane'>): string | null {
  return runId ?? (pane && paneRunId(pane));
}

/** Replaces all that is known of one server's panes. */
export function writePanes(store: Store, socket: string, panes: readonly Pane[]): void {
  writeState(store, `panes:${socket}`, panes.length > 0 ? panes : undefined);
}

/** The panes of every server that is being watched, but for the one at `except`. What a dead watcher last saw proves nothing. */
export function livePanes(store: Store, except?: string): Pane[] {
  return [...readStates<Pane[]>(store, 'panes:')].flatMap(([socket, panes]) =>
    socket !== except && isLocked(store.home, watcherLock(socket)) ? panes : [],
  );
}

/** What a server's watcher last saw, even if it has ended since. */
export function lastPanes(store: Store, socket: string): Pane[] {
  return readState(store, `panes:${socket}`) ?? [];
}

/** The conversation that a pane holds, if it is known. */
export function sessionOfPane(store: Store, { link }: Pane): string | undefined {
  if (link.kind !== 'recorded') return link.kind === 'transcript' ? link.sessionId : undefined;
  return link.sessionId ?? store.value<string>('SELECT session_id FROM runs WHERE id = ?', link.runId) ?? undefined;
}
