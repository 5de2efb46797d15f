import type { EventKind, EventOf } from '#server/model/event.ts';
import { redactedPieces } from './pieces.ts';
import type { Store } from './store.ts';
import { selectToolCalls } from './tool-calls.ts';
import { getTurn } from './turns.ts';

export interface EventFilter<Kind extends EventKind> {
  kinds?: readonly Kind[];
  afterSeq?: number;
  limit?: number;
}

interface EventRow {
  seq: number;
  at: number;
  kind: EventKind;
  turnId: number | null;
  data: string | null;
  payload: number | null;
}

function fieldsOf(store: Store, runId: string, { seq, kind, turnId, data }: EventRow): object {
  switch (kind) {
    case 'model.request':
    case 'model.response':
      return { turn: getTurn(store, Number(turnId)) };
    case 'tool.call':
    case 'tool.result':
      return { call: selectToolCalls(store, 'WHERE run_id = ? AND seq = ?', runId, Number(data ?? seq))[0] };
    default:
      return JSON.parse(data ?? '{}');
  }
}

/** In the order of their seq. */
export function readEvents<Kind extends EventKind = EventKind>(
  store: Store,
  runId: string,
  { kinds, afterSeq = -1, limit = -1 }: EventFilter<Kind> = {},
): EventOf<Kind>[] {
  const sql = `SELECT seq, at, kind, turn_id AS turnId, data, payload FROM events
    WHERE run_id = :runId AND seq > :afterSeq AND (:kinds IS NULL OR kind IN (SELECT value FROM json_each(:kinds)))
    ORDER BY seq LIMIT :limit`;
  const rows = store.all<EventRow>(sql, { runId, afterSeq, limit, kinds: kinds ? JSON.stringify(kinds) : null });
  return rows.map((row) => {
    const { seq, kind, at, turnId, payload } = row;
    return { seq, kind, at, turnId, hasPayload: payload !== null, ...fieldsOf(store, runId, row) } as EventOf<Kind>;
  });
}

export function snapshotBefore(store: Store, runId: string, seq: number): EventOf<'fs.snapshot'> | undefined {
  const sql = "SELECT seq FROM events WHERE run_id = ? AND seq <= ? AND kind = 'fs.snapshot' ORDER BY seq DESC LIMIT 1";
  const found = store.value<number>(sql, runId, seq);
  return found === undefined
    ? found
    : readEvents(store, runId, { kinds: ['fs.snapshot'], afterSeq: found - 1, limit: 1 })[0];
}

/** The command or the request that an event answers: the nearest before it with the same id, on the same server. */
export function openingEvent<Kind extends 'shell.exec' | 'mcp.request'>(
  store: Store,
  runId: string,
  { seq, id, server }: { seq: number; id: string | null; server?: string },
  kind: Kind,
): EventOf<Kind> | undefined {
  const sql = `SELECT seq FROM events WHERE run_id = ? AND seq < ? AND kind = ? AND data ->> 'id' = ?
    AND data ->> 'server' IS ? ORDER BY seq DESC LIMIT 1`;
  const found = store.value<number>(sql, runId, seq, kind, id, server ?? null);
  return found === undefined ? found : readEvents(store, runId, { kinds: [kind], afterSeq: found - 1, limit: 1 })[0];
}

export function readPayload(
  store: Store,
  runId: string,
  seq: number,
  read = redactedPieces(store),
): Buffer | undefined {
  const piece = store.value<number | null>('SELECT payload FROM events WHERE run_id = ? AND seq = ?', runId, seq);
  return typeof piece === 'number' ? read(piece) : undefined;
}

/** The data of a tool event is a pointer, and its cause is always its answer or its call. */
const CAN_HOLD_CAUSES = "kind NOT LIKE 'tool.%'";

/** The causes that a trace states are kept in the event's own data, so they are deleted with it. */
export function storeCauses(store: Store, runId: string, seq: number, causes: readonly number[]): void {
  const sql = `UPDATE events SET data = json_set(coalesce(data, '{}'), '$.causes', json(?))
    WHERE run_id = ? AND seq = ? AND ${CAN_HOLD_CAUSES}`;
  store.run(sql, JSON.stringify(causes), runId, seq);
}

export function storedCauses(store: Store, runId: string): { from: number; to: number }[] {
  const sql = `SELECT cause.value AS "from", seq AS "to" FROM events, json_each(data, '$.causes') cause
    WHERE run_id = ? AND ${CAN_HOLD_CAUSES}`;
  return store.all(sql, runId);
}

/** Whether the user has kept a held request from the provider since this point. */
export function isRejectedAfter(store: Store, runId: string, seq: number): boolean {
  const sql =
    "SELECT 1 FROM events WHERE run_id = ? AND seq > ? AND kind = 'intercept' AND data ->> 'action' = 'rejected'";
  return store.value(sql, runId, seq) !== undefined;
}

export function interceptSeq(store: Store, runId: string, turnId: number): number | undefined {
  return store.value("SELECT seq FROM events WHERE run_id = ? AND kind = 'intercept' AND turn_id = ?", runId, turnId);
}
