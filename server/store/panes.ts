import { createHash } from 'node:crypto';
import type { Pane } from '../model/pane.ts';
import { isLocked } from './lock.ts';
import { readStates, writeState } from './state.ts';
import type { Store } from './store.ts';

/** The lock that a server's watcher holds while it lives. */
export function watcherLock(socket: string): string {
  return `watcher-${createHash('sha256').update(socket).digest('hex').slice(0, 16)}`;
}

/** Replaces all that is known of one server's panes. */
export function writePanes(store: Store, socket: string, panes: readonly Pane[]): void {
  writeState(store, `panes:${socket}`, panes.length > 0 ? panes : undefined);
}

/** The panes of every server that is being watched. What a dead watcher last saw proves nothing. */
export function livePanes(store: Store): Pane[] {
  return [...readStates<Pane[]>(store, 'panes:')].flatMap(([socket, panes]) =>
    isLocked(store.home, watcherLock(socket)) ? panes : [],
  );
}
