// An imported turn is written in two steps, which may be minutes apart: its usage, and then its text.
import type { ContextWindow, Metered, Turn } from '#server/model/turn.ts';
import { UNMETERED } from '#server/wire/metering.ts';
import type { InputDigest, ReplyDigest } from '../change.ts';
import { type Piece, putPiece } from '../pieces.ts';
import type { Value } from '../sqlite.ts';
import type { Store } from '../store.ts';
import { countRedactions } from '../write/apply.ts';
import { appendEvent, insertRows, updateRow } from '../write/rows.ts';
import { addCalls, addInputEvents, meteringColumns, promptOf, sessionWindow } from '../write/turn.ts';
import { AWAITS_TEXT } from './unread.ts';

export type Ending = Pick<Turn, 'responseId' | 'outcome' | 'status' | 'stopReason' | 'error' | 'endedAt'>;

export type PlacedTurn = Pick<Turn, 'id' | 'runId' | 'seq' | 'sessionId' | 'lane' | 'startedAt' | 'model'>;

type CountedTurn = Pick<Turn, 'sessionId' | 'lane' | 'startedAt'> & Metered & Ending & { key: string };

/** All of it is redacted. */
export interface TurnText {
  exchange: Piece;
  input: InputDigest;
  reply: ReplyDigest;
  window: ContextWindow | null;
  /** The redaction rules that fired, once for each finding. */
  rules: string[];
}

const ENDING = 'response_id, outcome, status, stop_reason, error, ended_at, last_byte_at';

const ADD_USAGE = `INSERT INTO turns (source, replayed, seq, run_id, key, session_id, lane, lane_id, lane_label, started_at,
  ${ENDING}, ${Object.keys(meteringColumns({ model: null, cost: { confidence: 'unknown' }, ...UNMETERED }))})`;

function endingValues({ responseId, outcome, status, stopReason, error, endedAt }: Ending): Value[] {
  return [responseId, outcome, status, stopReason, error, endedAt, endedAt];
}

function usageValues(runId: string, turn: CountedTurn): Value[] {
  const { key, sessionId, lane, startedAt } = turn;
  const place = [runId, key, sessionId, lane.kind, lane.id, lane.label, startedAt];
  return ['transcript', 0, AWAITS_TEXT, ...place, ...endingValues(turn), ...Object.values(meteringColumns(turn))];
}

/** Returns the first one's id, from which the others' count up. */
export function addUsage(store: Store, runId: string, turns: readonly CountedTurn[]): number {
  const rows = turns.map((turn) => usageValues(runId, turn));
  return insertRows(store, ADD_USAGE, rows) - turns.length + 1;
}

export function hasAnyKey(store: Store, runId: string, turns: readonly CountedTurn[]): boolean {
  const sql = 'SELECT 1 FROM json_each(?) AS keys CROSS JOIN turns ON run_id = ? AND turns.key = keys.value';
  return store.value(sql, JSON.stringify(turns.map(({ key }) => key)), runId) !== undefined;
}

export function setEnding(store: Store, turnId: number, ending: Ending): void {
  store.run(`UPDATE turns SET (${ENDING}) = (?, ?, ?, ?, ?, ?, ?) WHERE id = ?`, ...endingValues(ending), turnId);
}

/** Puts a turn on its run's timeline, or gives one that is there the longer answer that has been written since. */
export function setText(store: Store, turn: PlacedTurn, endedAt: number, text: TurnText): void {
  const { id, runId, lane, model } = turn;
  const isNew = turn.seq === AWAITS_TEXT;
  const prompt = isNew ? promptOf(store, runId, text.input) : null;
  const seq = isNew ? addInputEvents(store, runId, id, turn, { prompt, results: text.input.results }) : turn.seq;
  if (isNew) {
    countRedactions(store, runId, text.rules);
    appendEvent(store, runId, { at: endedAt, kind: 'model.response', turnId: id });
  }
  const started = { id, seq, lane: lane.kind, outcome: isNew ? 'open' : 'done' } as const;
  if (lane.kind !== 'side') addCalls(store, runId, started, endedAt, text.reply.calls);
  const window = sessionWindow(store, runId, started, { window: text.window, model });
  const sql = 'UPDATE turns SET seq = ?, exchange = ?, window_tokens = ?, window_source = ? WHERE id = ?';
  store.run(sql, seq, putPiece(store, text.exchange), window?.tokens ?? null, window?.source ?? null, id);
}

/** For a turn whose transcript went before its text was read. It is then like one whose text retention has dropped. */
export function placeWithoutText(store: Store, turn: Turn): void {
  const seq = addInputEvents(store, turn.runId, turn.id, turn, { prompt: null, results: [] });
  appendEvent(store, turn.runId, { at: turn.endedAt ?? turn.startedAt, kind: 'model.response', turnId: turn.id });
  updateRow(store, 'turns', { id: turn.id }, { seq });
}
