// A turn as one JSON array. The addon is slow to make an object of many columns, and SQLite to write a JSON object.
import type { Cost } from '#server/model/cost.ts';
import type { ContextWindow, Lane, Turn } from '#server/model/turn.ts';
import type { Fields } from './sqlite.ts';

export const TURN_ROW = `json_array(
  json_array(id, run_id, seq, session_id, source, dialect, transport, model, response_id),
  json_array(started_at, last_byte_at, ended_at, outcome, status, stop_reason, error),
  json_array(context_tokens, message_count, system_hash, tools_hash, json(billing)),
  json_array(lane, lane_id, lane_label),
  iif(input IS NULL, NULL, json_array(input, output, reasoning, cache_read, cache_write_5m, cache_write_1h)),
  iif(window_tokens IS NULL, NULL, json_array(window_tokens, window_source)),
  json(phases), nano_usd, estimated, replayed, coalesce(request_frame, response_body, exchange))`;

type UsageRow = [number, number, number, number, number, number];

export type TurnRow = [
  identity: Fields<Turn, ['id', 'runId', 'seq', 'sessionId', 'source', 'dialect', 'transport', 'model', 'responseId']>,
  course: Fields<Turn, ['startedAt', 'lastByteAt', 'endedAt', 'outcome', 'status', 'stopReason', 'error']>,
  request: Fields<Turn, ['contextTokens', 'messageCount', 'systemHash', 'toolsHash', 'billing']>,
  lane: Fields<Lane, ['kind', 'id', 'label']>,
  usage: UsageRow | null,
  window: Fields<ContextWindow, ['tokens', 'source']> | null,
  phases: [atMs: number, activity: string][] | null,
  nanoUsd: number | null,
  estimated: number,
  replayed: number,
  anyPiece: number | null,
];

function toUsage([input, output, reasoning, cacheRead, cacheWrite5m, cacheWrite1h]: UsageRow): Turn['usage'] {
  return { input, output, reasoning, cacheRead, cacheWrite5m, cacheWrite1h };
}

function toCost(nanoUsd: number | null, estimated: number): Cost {
  return nanoUsd === null
    ? { confidence: 'unknown' }
    : { confidence: estimated ? 'estimated' : 'exact', usd: nanoUsd / 1e9 };
}

export function toTurn(row: TurnRow): Turn {
  const [identity, course, request, lane, usage, window, phases, nanoUsd, estimated, replayed, anyPiece] = row;
  const [id, runId, seq, sessionId, source, dialect, transport, model, responseId] = identity;
  const [startedAt, lastByteAt, endedAt, outcome, status, stopReason, error] = course;
  const [contextTokens, messageCount, systemHash, toolsHash, billing] = request;
  return {
    id,
    runId,
    seq,
    sessionId,
    lane: { kind: lane[0], id: lane[1], label: lane[2] },
    source,
    dialect,
    transport,
    replayed: Boolean(replayed),
    model,
    responseId,
    startedAt,
    lastByteAt,
    endedAt,
    phases: phases?.map(([atMs, activity]) => ({ atMs, activity })) ?? [],
    outcome,
    status,
    stopReason,
    error,
    usage: usage && toUsage(usage),
    billing,
    cost: toCost(nanoUsd, estimated),
    contextTokens,
    window: window && { tokens: window[0], source: window[1] },
    messageCount,
    systemHash,
    toolsHash,
    hasContent: anyPiece !== null,
  };
}
