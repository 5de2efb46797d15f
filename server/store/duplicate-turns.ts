// A turn seen on the wire and in a transcript is one turn, and the wire's copy holds more. The response's id alone
// cannot tell, since some gateways give none and some always the same, so usage and time are weighed with it.

import type { Turn } from '#server/model/turn.ts';
import type { Store } from './store.ts';
import { getTurn, selectTurns } from './turns.ts';
import { removeImportedTurn } from './write/remove-turn.ts';

export type SeenTurn = Pick<
  Turn,
  'sessionId' | 'lane' | 'responseId' | 'startedAt' | 'usage' | 'billing' | 'contextTokens'
>;

/** How long after an answer an agent may still be writing it down. */
const LAG_MS = 2000;
/** From a request to the start of its answer. */
const LONGEST_WAIT_MS = 10 * 60_000;

/**
 * A few turns with the same id; the session's turns whose prompt has the same size or, being open, none yet; and those of
 * that size and time whose request named no session.
 */
const CANDIDATES = `
  SELECT * FROM (SELECT id, source, 1 AS isById FROM turns WHERE response_id = ?1 ORDER BY id DESC LIMIT 3)
  UNION ALL SELECT id, source, 0 FROM turns WHERE session_id = ?2 AND source = ?3 AND context_tokens = ?4
  UNION ALL SELECT id, source, 0 FROM turns WHERE session_id = ?2 AND source = ?3 AND context_tokens IS NULL
    AND outcome = 'open'
  UNION ALL SELECT id, source, 0 FROM turns WHERE ?1 IS NULL AND ?3 = 'wire' AND session_id IS NULL AND context_tokens = ?4
    AND started_at BETWEEN ?5 - ${LONGEST_WAIT_MS} AND ?5 + ${LAG_MS}`;

/** A transcript gives no usage for a failed call, and Grok's gives one sum for several. Those can only be matched by time. */
export function isComparable({ usage, billing }: SeenTurn): boolean {
  return usage !== null && billing?.summedCalls === undefined;
}

function distance(wire: Turn, { startedAt }: SeenTurn): number {
  return Math.max(0, wire.startedAt - startedAt, startedAt - (wire.endedAt ?? startedAt));
}

function isSameUsage(wire: Turn, imported: SeenTurn): boolean {
  return wire.contextTokens === imported.contextTokens && wire.usage?.output === imported.usage?.output;
}

function areDuplicates(wire: Turn, imported: SeenTurn, isIdRare: boolean): boolean {
  const hasIds = Boolean(wire.responseId && imported.responseId);
  if (wire.lane.kind === 'probe' || (hasIds && wire.responseId !== imported.responseId)) return false;
  const isSamePrompt = wire.contextTokens === imported.contextTokens;
  if (wire.sessionId === null && !hasIds) return isSameUsage(wire, imported) && distance(wire, imported) <= LAG_MS;
  if (wire.sessionId !== imported.sessionId) return hasIds && isSamePrompt && (isIdRare || wire.sessionId === null);
  if (isSamePrompt && (hasIds || isSameUsage(wire, imported))) return true;
  const isSameLane = wire.lane.kind === imported.lane.kind && wire.lane.id === imported.lane.id;
  return isSameLane && distance(wire, imported) <= LAG_MS && (isSamePrompt || wire.outcome === 'open');
}

/** The turns from one source that could be duplicates of `seen`, and whether few enough share its id to trust it. */
function candidates(store: Store, source: Turn['source'], seen: SeenTurn, mostWithId: number): [Turn[], boolean] {
  const values = [seen.responseId, seen.sessionId, source, seen.contextTokens, seen.startedAt];
  const rows = store.all<{ id: number; source: string; isById: number }>(CANDIDATES, ...values);
  const free = rows.filter((row) => row.source === source && (source === 'transcript' || isUnmatched(store, row.id)));
  return [free.flatMap(({ id }) => getTurn(store, id) ?? []), rows.filter(({ isById }) => isById).length <= mostWithId];
}

/** A turn from a trace is not spend, so it must not displace any. */
function isSpend(store: Store, wireTurnId: number): boolean {
  const sql = "SELECT 1 FROM turns JOIN runs ON runs.id = run_id WHERE turns.id = ? AND kind != 'trace'";
  return store.value(sql, wireTurnId) !== undefined;
}

/** A wire turn has at most one duplicate. */
function isUnmatched(store: Store, wireTurnId: number): boolean {
  return isSpend(store, wireTurnId) && store.value('SELECT 1 FROM marks WHERE turn_id = ?', wireTurnId) === undefined;
}

/** `pairOf` gives the wire's turn and the transcript's, one of which is the candidate. */
function closest(turns: Turn[], pairOf: (candidate: Turn) => [Turn, SeenTurn], isIdRare: boolean): Turn | undefined {
  const gaps = turns.map(pairOf).map(([wire, imported]) => {
    if (!areDuplicates(wire, imported, isIdRare)) return Number.NaN;
    return distance(wire, imported) + (isSameUsage(wire, imported) ? 0 : LAG_MS);
  });
  return turns[gaps.indexOf(Math.min(...gaps.filter((gap) => gap >= 0)))];
}

/** The recorded turn that a transcript's turn repeats. */
export function findRecordedDuplicate(store: Store, imported: SeenTurn): Turn | undefined {
  const [turns, isIdRare] = candidates(store, 'wire', imported, 1);
  return closest(turns, (wire) => [wire, imported], isIdRare);
}

/** Whether a recorder had the session at that time, and so saw whatever its transcript tells of. */
export function wasRecorded(store: Store, sessionId: string, at: number): boolean {
  const sql = `SELECT 1 FROM turns JOIN runs ON runs.id = run_id WHERE turns.session_id = :sessionId AND source = 'wire'
    AND kind != 'trace' AND :at BETWEEN runs.started_at AND coalesce(runs.ended_at + ${LAG_MS}, :at)`;
  return store.value(sql, { sessionId, at }) !== undefined;
}

/** False only if, for each of these, `findRecordedDuplicate` and `wasRecorded` would find nothing. */
export function mayBeRecorded(store: Store, imported: readonly SeenTurn[]): boolean {
  const sql = `SELECT 1 FROM json_each(?) CROSS JOIN turns ON session_id IS value AND source = 'wire'
    UNION ALL SELECT 1 FROM json_each(?) CROSS JOIN turns ON response_id = value AND source = 'wire'`;
  const sessionIds = new Set(imported.map(({ sessionId }) => sessionId));
  if (imported.some((turn) => turn.responseId === null && isComparable(turn))) sessionIds.add(null);
  const responseIds = new Set(imported.map(({ responseId }) => responseId));
  return store.value(sql, JSON.stringify([...sessionIds]), JSON.stringify([...responseIds])) !== undefined;
}

/** A quick test, since it runs for every recorded turn and is seldom true. */
function mayHaveImportedDuplicate(store: Store, wireTurnId: number): boolean {
  const sql = `SELECT 1 FROM turns AS wire WHERE id = ? AND (
    EXISTS (SELECT 1 FROM turns WHERE session_id = wire.session_id AND source = 'transcript')
    OR 'transcript' IN (SELECT source FROM turns WHERE response_id = wire.response_id ORDER BY id DESC LIMIT 3))`;
  return store.value(sql, wireTurnId) !== undefined;
}

/** For the other order: the transcript was read before the recorder wrote its turn. */
export function dropImportedDuplicate(store: Store, wireTurnId: number): void {
  const wire = mayHaveImportedDuplicate(store, wireTurnId) && isSpend(store, wireTurnId) && getTurn(store, wireTurnId);
  if (!wire) return;
  const during = "WHERE session_id = ? AND started_at BETWEEN ? AND ? AND +source = 'transcript'";
  const until = (wire.endedAt ?? wire.startedAt) + LAG_MS;
  for (const turn of selectTurns(store, during, wire.sessionId, wire.startedAt, until))
    if (!isComparable(turn)) removeImportedTurn(store, turn);
  if (!wire.usage || !isUnmatched(store, wire.id)) return;

  const [turns, isIdRare] = candidates(store, 'transcript', wire, 2);
  const duplicate = closest(turns.filter(isComparable), (imported) => [wire, imported], isIdRare);
  if (!duplicate) return;
  store.run('UPDATE marks SET turn_id = ? WHERE turn_id = ?', wire.id, duplicate.id);
  removeImportedTurn(store, duplicate);
}
