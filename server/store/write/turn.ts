import { runsCheck } from '#server/claims/commands.ts';
import type { Cost } from '#server/model/cost.ts';
import type { ToolCall } from '#server/model/tool.ts';
import type { ContextWindow, LaneKind, Metered, Outcome } from '#server/model/turn.ts';
import { canonicalName } from '#server/pricing/names.ts';
import type { ChangeOf, InputDigest, PackedRequest, ReplyDigest, TurnEnd, TurnProgress, TurnStart } from '../change.ts';
import { dropImportedDuplicate } from '../duplicate-turns.ts';
import { linkBefore, NO_LINK, putLink, putOptionalPiece, putPiece } from '../pieces.ts';
import { isNewPrompt, nextPromptNumber } from '../prompt-events.ts';
import { indexLater } from '../search-index.ts';
import type { Store } from '../store.ts';
import { appendEvent, insertRow, nextSeq, type Row, updateRow } from './rows.ts';

type History = Required<PackedRequest>['history'];

export function turnIdOf(store: Store, runId: string, key: string): number | undefined {
  return store.value<number>('SELECT id FROM turns WHERE run_id = ? AND key = ?', runId, key);
}

/** Undefined when the turn that it builds on has lost its request. */
function putHistory(store: Store, runId: string, { base, added }: History): number | undefined {
  let tail = NO_LINK;
  if (base) {
    const sql = 'SELECT request_tail FROM turns WHERE run_id = ? AND key = ?';
    const baseTail = store.value<number | null>(sql, runId, base.key);
    if (typeof baseTail !== 'number') return undefined;
    tail = linkBefore(store, baseTail, base.drop);
  }
  return added.reduce((parent, piece) => putLink(store, parent, putPiece(store, piece)), tail);
}

function putRequest(store: Store, runId: string, { head, frame, system, tools, history }: PackedRequest): Row {
  const tail = history ? putHistory(store, runId, history) : null;
  if (tail === undefined) return {};
  return {
    request_tail: tail,
    request_marks: history?.marks.length ? JSON.stringify(history.marks) : null,
    request_head: putPiece(store, head),
    request_frame: putPiece(store, frame),
    request_system: putOptionalPiece(store, system),
    request_tools: putOptionalPiece(store, tools),
  };
}

/** Every request repeats old results, so each one counts only while its call is still waiting. */
function pairResults(store: Store, runId: string, turnId: number, at: number, results: InputDigest['results']): void {
  for (const { callId, status, exitCode, summary, digest, bytes, failureLine } of results) {
    const sql = `SELECT seq, kind, summary FROM tool_calls INDEXED BY tool_calls_waiting
      WHERE run_id = ? AND call_id = ? AND result_seq IS NULL ORDER BY seq DESC LIMIT 1`;
    const call = store.get<Pick<ToolCall, 'seq' | 'kind' | 'summary'>>(sql, runId, callId);
    if (!call) continue;
    // A pipe hid the exit code. Any other command only showed a failure, as `cat test.log` does.
    const hidden = failureLine && call.kind === 'shell' && runsCheck(call.summary) ? failureLine : undefined;
    const seq = appendEvent(store, runId, { at, kind: 'tool.result', turnId, data: call.seq });
    const result = {
      result_seq: seq,
      result_turn_id: turnId,
      result_at: at,
      result_status: hidden ? 'failed' : status,
      result_exit_code: exitCode,
      result_summary: hidden ?? summary,
      result_digest: digest,
      result_bytes: bytes,
    };
    updateRow(store, 'tool_calls', { run_id: runId, seq: call.seq }, result);
  }
}

export function joinSession(
  store: Store,
  runId: string,
  { sessionId, startedAt }: Pick<TurnStart, 'sessionId' | 'startedAt'>,
  prompt: string | null,
): void {
  const sql = 'UPDATE runs SET session_id = coalesce(?, session_id), title = coalesce(title, ?) WHERE id = ?';
  store.run(sql, sessionId, prompt, runId);
  if (sessionId === null) return;
  const upsert = `INSERT INTO sessions VALUES (:sessionId, :runId, :startedAt, :startedAt) ON CONFLICT DO UPDATE SET
       run_id = iif(:startedAt >= last_at, :runId, run_id),
       first_at = min(first_at, :startedAt), last_at = max(last_at, :startedAt)`;
  store.run(upsert, { sessionId, runId, startedAt });
}

export function promptOf(store: Store, runId: string, { prompt, summarizedPrompt }: InputDigest): string | null {
  return summarizedPrompt && isNewPrompt(store, runId, summarizedPrompt) ? summarizedPrompt : prompt;
}

/** Adds the results and the prompt that a request carried, and then the request. Returns the request's seq. */
export function addInputEvents(
  store: Store,
  runId: string,
  turnId: number,
  { lane, startedAt: at }: Pick<TurnStart, 'lane' | 'startedAt'>,
  input: InputDigest,
): number {
  // A side call may carry the main lane's results ahead of it.
  if (lane.kind !== 'side') pairResults(store, runId, turnId, at, input.results);
  if (lane.kind === 'main' && input.prompt !== null) {
    const data = { text: input.prompt, n: nextPromptNumber(store, runId) };
    appendEvent(store, runId, { at, kind: 'prompt', turnId, data });
  }
  return appendEvent(store, runId, { at, kind: 'model.request', turnId });
}

export function startTurn(store: Store, runId: string, { key, turn, request, input }: ChangeOf<'turn-start'>): void {
  if (turnIdOf(store, runId, key) !== undefined) return;
  const { lane, startedAt: at } = turn;
  const prompt = promptOf(store, runId, input);
  const turnId = insertRow(store, 'turns', {
    run_id: runId,
    key,
    seq: nextSeq(store, runId),
    session_id: turn.sessionId,
    lane: lane.kind,
    lane_id: lane.id,
    lane_label: lane.label,
    source: turn.source,
    dialect: turn.dialect,
    transport: turn.transport,
    replayed: Number(turn.replayed),
    model: turn.model,
    started_at: at,
    message_count: turn.messageCount,
    system_hash: turn.systemHash,
    tools_hash: turn.toolsHash,
    ...(request && putRequest(store, runId, request)),
  });
  if (lane.kind === 'probe') return;

  const seq = addInputEvents(store, runId, turnId, turn, { prompt, results: input.results });
  if (lane.kind === 'main') joinSession(store, runId, turn, prompt);
  store.run('UPDATE turns SET seq = ? WHERE id = ? AND seq != ?', seq, turnId, seq);
  if (request && !input.isRetry && !turn.replayed && lane.kind !== 'side') indexLater(store, turnId, 'input');
}

interface Started {
  id: number;
  seq: number;
  lane: LaneKind;
  source: string;
  replayed: number;
  outcome: Outcome;
}

function jsonOrNull(list: readonly unknown[]): string | null {
  return list.length > 0 ? JSON.stringify(list) : null;
}

function progressColumns({ status, lastByteAt, phases }: TurnProgress): Row {
  return { status, last_byte_at: lastByteAt, phases: jsonOrNull(phases.map(({ atMs, activity }) => [atMs, activity])) };
}

/** The values of `nano_usd` and `estimated`. */
export function costValues(cost: Cost): [number | null, number] {
  return [cost.confidence === 'unknown' ? null : Math.round(cost.usd * 1e9), Number(cost.confidence === 'estimated')];
}

export function meteringColumns({ model, usage, billing, contextTokens, cost }: Metered): Row {
  const [nanoUsd, estimated] = costValues(cost);
  return {
    model,
    input: usage?.input ?? null,
    output: usage?.output ?? null,
    reasoning: usage?.reasoning ?? null,
    cache_read: usage?.cacheRead ?? null,
    cache_write_5m: usage?.cacheWrite5m ?? null,
    cache_write_1h: usage?.cacheWrite1h ?? null,
    nano_usd: nanoUsd,
    estimated,
    billing: billing && JSON.stringify(billing),
    context_tokens: contextTokens,
  };
}

export function noteProgress(store: Store, runId: string, { key, progress }: ChangeOf<'turn-progress'>): void {
  updateRow(store, 'turns', { run_id: runId, key }, progressColumns(progress));
}

/** Not every request shows the larger window, so what one of them proved holds for the rest of the session. */
export function sessionWindow(
  store: Store,
  runId: string,
  turn: Pick<Started, 'id' | 'seq' | 'lane'>,
  { window, model }: Pick<TurnEnd, 'window' | 'model'>,
): ContextWindow | null {
  if (turn.lane !== 'main') return window;
  const sql = `SELECT window_tokens AS tokens, window_source AS source, model,
       session_id IS (SELECT session_id FROM turns WHERE id = ?) AS isSameSession
     FROM turns WHERE run_id = ? AND lane = 'main' AND seq < ? AND window_tokens IS NOT NULL AND context_tokens IS NOT NULL
     ORDER BY seq DESC LIMIT 1`;
  type Earlier = ContextWindow & { model: string | null; isSameSession: number };
  const earlier = store.get<Earlier>(sql, turn.id, runId, turn.seq);
  const holds = earlier?.isSameSession && canonicalName(earlier.model ?? '') === canonicalName(model ?? '');
  const isProof = holds && (earlier.source === 'declared' || earlier.source === 'observed');
  return isProof && earlier.tokens > (window?.tokens ?? 0)
    ? { tokens: earlier.tokens, source: earlier.source }
    : window;
}

export function addCalls(
  store: Store,
  runId: string,
  turn: Pick<Started, 'id' | 'seq' | 'outcome'>,
  at: number,
  calls: ReplyDigest['calls'],
): void {
  const sql = 'SELECT call_id AS id FROM tool_calls WHERE run_id = ? AND seq > ? AND turn_id = ?';
  const known = turn.outcome === 'open' ? [] : store.all<{ id: string }>(sql, runId, turn.seq, turn.id);
  for (const call of calls) {
    if (known.some(({ id }) => id === call.callId)) continue;
    const seq = appendEvent(store, runId, { at, kind: 'tool.call', turnId: turn.id });
    const { callId, name, kind, summary, digest } = call;
    const lists = { paths: jsonOrNull(call.paths), others: jsonOrNull(call.others) };
    const ids = { run_id: runId, seq, turn_id: turn.id, call_id: callId };
    insertRow(store, 'tool_calls', { ...ids, at, name, kind, summary, digest, ...lists });
  }
}

export function endTurn(store: Store, runId: string, change: ChangeOf<'turn-end'>): void {
  const { key, end, reply, response, exchange } = change;
  const sql = 'SELECT id, seq, lane, source, replayed, outcome FROM turns WHERE run_id = ? AND key = ?';
  const turn = store.get<Started>(sql, runId, key);
  if (!turn) return;
  const { endedAt: at } = end;
  const window = sessionWindow(store, runId, turn, end);
  const columns = {
    ended_at: at,
    response_id: end.responseId,
    outcome: end.outcome,
    stop_reason: end.stopReason,
    error: end.error,
    window_tokens: window?.tokens ?? null,
    window_source: window?.source ?? null,
    response_head: putOptionalPiece(store, response?.head),
    response_body: putOptionalPiece(store, response?.body),
    exchange: putOptionalPiece(store, exchange),
    ...meteringColumns(end),
    ...progressColumns(end),
  };
  updateRow(store, 'turns', { id: turn.id }, columns);
  if (turn.lane === 'probe') return;

  if (turn.outcome === 'open') appendEvent(store, runId, { at, kind: 'model.response', turnId: turn.id });
  // A side call's tools, such as the one that names a session, are never run.
  if (turn.lane !== 'side') addCalls(store, runId, turn, at, reply.calls);
  if (exchange && !turn.replayed && turn.lane !== 'side') indexLater(store, turn.id, 'input');
  if ((exchange ?? response) && !turn.replayed) indexLater(store, turn.id, 'reply');
  if (turn.source === 'wire') dropImportedDuplicate(store, turn.id);
}
