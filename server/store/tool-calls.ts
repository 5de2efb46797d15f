import type { ToolTally } from '#server/model/api/runs.ts';
import type { Run } from '#server/model/run.ts';
import type { ToolCall } from '#server/model/tool.ts';
import type { Turn } from '#server/model/turn.ts';
import type { Parameters } from './sqlite.ts';
import type { Store } from './store.ts';
import { CALL_ROW, type CallRow, toCall } from './tool-call-row.ts';

/** `hasWritten` in SQL, but true too while the call has no result. */
export const WROTE_PATHS = `(coalesce(result_status, '') NOT IN ('failed', 'declined')
  OR others IS NOT NULL AND result_exit_code IS NOT NULL)`;

/** `clause` is SQL from `WHERE` on, over the `tool_calls` table. */
export function selectToolCalls(store: Store, clause: string, ...parameters: Parameters): ToolCall[] {
  return store.parsed<CallRow>(`SELECT ${CALL_ROW} FROM tool_calls ${clause}`, ...parameters).map(toCall);
}

/** The calls that a turn made, and those whose results it carried. */
export function callsInvolving(store: Store, runId: string, turnId: number): ToolCall[] {
  return selectToolCalls(store, 'WHERE run_id = ? AND ? IN (turn_id, result_turn_id) ORDER BY seq', runId, turnId);
}

export function callsAfter(store: Store, runId: string, seq: number): ToolCall[] {
  return selectToolCalls(store, 'WHERE run_id = ? AND seq > ? ORDER BY seq', runId, seq);
}

/** The last that could change files or run a check before a turn, and have a result. Newest first. */
export function actingCallsBefore(store: Store, runId: string, { seq, startedAt }: Turn, limit: number): ToolCall[] {
  const clause = `WHERE run_id = ? AND seq < ? AND result_at <= ? AND (kind NOT IN ('read', 'skill', 'other') OR others IS NOT NULL)
    ORDER BY seq DESC LIMIT ?`;
  // A subagent's transcript may be stored long after its calls were made.
  return selectToolCalls(store, clause, runId, seq, startedAt, limit).sort(
    (a, b) => Number(b.result?.at) - Number(a.result?.at),
  );
}

export function unansweredCalls(store: Store, runId: string): ToolCall[] {
  return selectToolCalls(store, 'WHERE run_id = ? AND result_seq IS NULL', runId);
}

export function answeredShellCalls(store: Store, runId: string): ToolCall[] {
  return selectToolCalls(store, "WHERE run_id = ? AND kind = 'shell' AND result_seq IS NOT NULL", runId);
}

/** Those that did not fail, and have this text in a path that they write. */
export function callsWriting(store: Store, runId: string, name: string): ToolCall[] {
  const clause = `WHERE run_id = ? AND instr(paths, ?) AND ${WROTE_PATHS}`;
  return selectToolCalls(store, clause, runId, JSON.stringify(name).slice(1, -1));
}

/** Those that can change files. A call may start while its answer streams, and ends when a request has its result. */
export function callsRunningDuring(store: Store, runId: string, from: number, to: number): ToolCall[] {
  const clause = `WHERE run_id = :runId AND kind NOT IN ('read', 'subagent', 'skill') AND coalesce(result_at, :from) >= :from
    AND (SELECT started_at FROM turns WHERE id = turn_id) < :to ORDER BY seq`;
  return selectToolCalls(store, clause, { runId, from, to });
}

export interface NeighbourCall {
  call: ToolCall;
  cwd: string;
  /** When its turn began, and when a request had its result. */
  from: number;
  to: number;
}

/** The edits and commands of the other runs in a checkout that overlap a time, and have ended without failing. */
export function callsOfNeighbours(store: Store, { id, checkout }: Run, from: number, to: number): NeighbourCall[] {
  const sql = `SELECT ${CALL_ROW} AS call, cwd, (SELECT started_at FROM turns WHERE id = turn_id) AS "from", result_at AS "to"
    FROM (SELECT id AS neighbour, cwd FROM runs
      WHERE project = :checkout AND id != :id AND started_at < :to AND last_active_at >= :from)
    CROSS JOIN tool_calls ON run_id = neighbour
    WHERE kind IN ('edit', 'shell') AND result_at >= :from AND ${WROTE_PATHS} AND "from" < :to`;
  return store
    .all<Omit<NeighbourCall, 'call'> & { call: string }>(sql, { id, checkout, from, to })
    .map((row) => ({ ...row, call: toCall(JSON.parse(row.call)) }));
}

/** `afterSeq` only bounds the search. */
export function callsOfTurns(store: Store, runId: string, afterSeq: number, turnIds: number[]): ToolCall[] {
  const clause = 'WHERE run_id = ? AND seq > ? AND turn_id IN (SELECT value FROM json_each(?)) ORDER BY seq';
  return selectToolCalls(store, clause, runId, afterSeq, JSON.stringify(turnIds));
}

/** A session's calls that may have used an MCP server or a skill. */
export function mcpAndSkillCalls(store: Store, sessionId: string, since: number): ToolCall[] {
  const clause = `WHERE run_id IN (SELECT run_id FROM run_totals WHERE session_id = :sessionId)
    AND (kind IN ('mcp', 'skill') OR others IS NOT NULL)
    AND turn_id IN (SELECT id FROM turns WHERE session_id = :sessionId AND started_at >= :since AND NOT replayed)`;
  return selectToolCalls(store, clause, { sessionId, since });
}

export function toolTallies(store: Store, runId: string): ToolTally[] {
  const sql = `SELECT name, count(*) AS calls, sum(result_status IS 'failed') AS failures
    FROM tool_calls WHERE run_id = ? GROUP BY name ORDER BY calls DESC, name`;
  return store.all(sql, runId);
}
