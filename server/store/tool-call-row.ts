// A tool call as one JSON array, which is quicker to read than its columns or a JSON object.
import type { ToolCall } from '#server/model/tool.ts';
import type { Fields } from './sqlite.ts';

export const CALL_ROW = `json_array(run_id, seq, turn_id, at, call_id, name, kind, summary, digest,
  json(coalesce(paths, '[]')), json(coalesce(others, '[]')),
  iif(result_seq IS NULL, NULL, json_array(result_seq, result_turn_id, result_at, result_status, result_exit_code,
    result_summary, result_digest, result_bytes)))`;

type Result = NonNullable<ToolCall['result']>;
type ResultRow = Fields<Result, ['seq', 'turnId', 'at', 'status', 'exitCode', 'summary', 'digest', 'bytes']>;

export type CallRow = [
  ...Fields<
    ToolCall,
    ['runId', 'seq', 'turnId', 'at', 'callId', 'name', 'kind', 'summary', 'digest', 'paths', 'others']
  >,
  ResultRow | null,
];

function toResult([seq, turnId, at, status, exitCode, summary, digest, bytes]: ResultRow): Result {
  return { seq, turnId, at, status, exitCode, summary, digest, bytes };
}

export function toCall(row: CallRow): ToolCall {
  const [runId, seq, turnId, at, callId, name, kind, summary, digest, paths, others, result] = row;
  return {
    runId,
    seq,
    turnId,
    at,
    callId,
    name,
    kind,
    summary,
    digest,
    paths,
    others,
    result: result && toResult(result),
  };
}
