import type { Store } from './store.ts';
import { removeTurn } from './write/remove-turn.ts';

/** A turn seen on the wire and in a transcript is one turn, and the wire's copy holds more. */
export function dropImportedTwin(store: Store, wireTurnId: number): void {
  const twin = store.get<{ id: number; runId: string }>(
    `SELECT twin.id, twin.run_id AS runId FROM turns wire JOIN turns twin USING (response_id, context_tokens)
     WHERE wire.id = ? AND twin.source = 'transcript'`,
    wireTurnId,
  );
  if (twin) removeTurn(store, twin.runId, twin.id);
}
