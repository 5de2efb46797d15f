import type { Store } from '../store.ts';

/** Works a session's row out again from the turns that are left. A replay only borrows the session. */
export function rebuildSession(store: Store, sessionId: string | null): void {
  store.run('DELETE FROM sessions WHERE id = ?', sessionId);
  store.run(
    `INSERT INTO sessions SELECT session_id, run_id, min(started_at) OVER (), started_at FROM turns
     WHERE session_id = ? AND lane = 'main' AND NOT replayed ORDER BY started_at DESC LIMIT 1`,
    sessionId,
  );
}
