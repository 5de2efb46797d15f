import { lastOpenSessions, writeOpenSessions } from '#server/store/open-sessions.ts';
import { livePanes } from '#server/store/panes.ts';
import { runOfSession } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import type { SearchDir } from './files.ts';

/** Stores which sessions the agents of these roots have open, so that those which are not recorded are listed too. */
export function noteOpenSessions(store: Store, roots: readonly SearchDir[]): void {
  const local = roots.filter(({ folder }) => !folder.isSandboxed);
  for (const [dir, format] of new Map(local.map(({ folder }) => [folder.dir, folder.format])))
    writeOpenSessions(store, dir, format.registry?.list(dir, (sessionId) => runOfSession(store, sessionId)) ?? []);
}

/** The sessions that an agent has open or a pane shows, however long ago they were last written to. */
export function liveSessionIds(store: Store): string[] {
  const inPanes = livePanes(store).flatMap(({ link }) => (link.kind === 'transcript' ? link.sessionId : []));
  return [...lastOpenSessions(store).map(({ sessionId }) => sessionId), ...inPanes];
}
