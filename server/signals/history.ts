// The recent past of one agent. Every query here is bounded, so a status costs the same on turn 10 as on turn 10,000.
import { resolve } from 'node:path';
import type { EventOf } from '../model/event.ts';
import type { Run } from '../model/run.ts';
import type { ToolCall } from '../model/tool.ts';
import type { Turn } from '../model/turn.ts';
import { readEvents } from '../store/events.ts';
import type { Store } from '../store/store.ts';
import { selectToolCalls } from '../store/tool-calls.ts';
import { selectTurns } from '../store/turns.ts';
import { nextSeq } from '../store/write/append-event.ts';

/** Enough to fill the widest sidebar's chart. */
const TURNS = 28;
const ATTEMPTS = 50;
const SUBAGENT_TURNS = 16;
const CALLS = 40;
const EVENTS = 200;
const EDIT_EVENTS = 2000;
const EVENT_KINDS = ['prompt', 'compaction', 'intercept', 'gap', 'note'] as const;

export interface LaneCall extends ToolCall {
  /** The subagent that made it; null for the main agent. */
  laneId: string | null;
}

export interface Edit {
  /** Absolute. */
  path: string;
  at: number;
  turnId: number;
}

/** Each list is oldest first, and within the agent's current session. */
export interface History {
  /** Main-lane turns that got an answer. */
  turns: Turn[];
  /** Main-lane turns since the last of those: failed, abandoned or still open. */
  attempts: Turn[];
  subagentTurns: Turn[];
  /** In any lane. */
  open: Turn[];
  calls: LaneCall[];
  edits: Edit[];
  events: EventOf<(typeof EVENT_KINDS)[number]>[];
}

export const NO_HISTORY: History = {
  turns: [],
  attempts: [],
  subagentTurns: [],
  open: [],
  calls: [],
  edits: [],
  events: [],
};

function readCalls(store: Store, runId: string, sessionId: string | null): LaneCall[] {
  const calls = selectToolCalls(store, 'WHERE run_id = ? ORDER BY seq DESC LIMIT ?', runId, CALLS).reverse();
  const owners = store.all<{ id: number; laneId: string | null }>(
    `SELECT turns.id, lane_id AS laneId FROM json_each(?) JOIN turns ON turns.id = value
     WHERE session_id IS NULL OR session_id = ?`,
    JSON.stringify(calls.map(({ turnId }) => turnId)),
    sessionId,
  );
  const lanes = new Map(owners.map(({ id, laneId }) => [id, laneId]));
  return calls.flatMap((call) => {
    const laneId = lanes.get(call.turnId);
    return laneId === undefined ? [] : Object.assign(call, { laneId });
  });
}

function readEdits(store: Store, run: Run, afterSeq: number): Edit[] {
  const edits = store.all<Edit>(
    `SELECT value AS path, max(at) AS at, turn_id AS turnId FROM tool_calls, json_each(paths)
     WHERE run_id = ? AND seq > ? AND paths IS NOT NULL AND result_status IS NOT 'failed' GROUP BY value ORDER BY 2`,
    run.id,
    afterSeq,
  );
  return edits.map((edit) => ({ ...edit, path: resolve(run.cwd, edit.path) }));
}

/** With `followed`, it is the history of that session, whichever runs hold its turns. */
export function readHistory(store: Store, run: Run, followed?: string): History {
  const sessionId = followed ?? run.sessionId;
  const [scope, order] = followed ? ['session_id = ? AND NOT replayed', 'started_at'] : ['run_id = ?', 'seq'];
  const isCurrent = (turn: Turn): boolean => turn.sessionId === null || turn.sessionId === sessionId;

  function newest(condition: string, limit: number, after = -1): Turn[] {
    const clause = `WHERE ${scope} AND ${order} > ? AND ${condition} ORDER BY ${order} DESC LIMIT ?`;
    return selectTurns(store, clause, followed ?? run.id, after, limit)
      .filter(isCurrent)
      .reverse();
  }

  const turns = newest("lane = 'main' AND (outcome = 'done' OR outcome = 'aborted' AND context_tokens)", TURNS);
  const answered = turns.at(-1);
  const end = nextSeq(store, run.id);
  return {
    turns,
    attempts: newest("lane = 'main'", ATTEMPTS, followed ? answered?.startedAt : answered?.seq),
    subagentTurns: selectTurns(
      store,
      "WHERE run_id = ? AND lane = 'subagent' AND seq > ? ORDER BY seq DESC LIMIT ?",
      ...[run.id, end - EVENTS, SUBAGENT_TURNS],
    )
      .filter(isCurrent)
      .reverse(),
    open: selectTurns(store, "WHERE run_id = ? AND outcome = 'open'", run.id).filter(
      ({ lane }) => lane.kind !== 'probe',
    ),
    calls: readCalls(store, run.id, sessionId),
    edits: readEdits(store, run, end - EDIT_EVENTS),
    events: readEvents(store, run.id, { kinds: EVENT_KINDS, afterSeq: end - EVENTS }),
  };
}
