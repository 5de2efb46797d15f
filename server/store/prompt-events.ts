// The events with which a run's prompts begin. Each holds its number, except those that the first release stored.
import { lastPrompt, newestPrompt } from '#server/agents/tools/last-prompt.ts';
import { oneLine } from '#server/model/format.ts';
import type { Lane, Turn } from '#server/model/turn.ts';
import { readInput } from './content.ts';
import type { Store } from './store.ts';
import { getTurn } from './turns.ts';

export interface PromptEvent {
  n: number;
  seq: number;
  at: number;
  /** Of the request that carried it. Null for a trace's prompt that no request follows. */
  turnId: number | null;
  /** Its start, as one line. */
  text: string;
}

type Row = Omit<PromptEvent, 'n'> & { n: number | null };

/** The number of an old event that holds only what an agent added. */
const NO_PROMPT = 0;

function readRows(store: Store, runId: string, { afterSeq = -1, upToSeq = Number.MAX_SAFE_INTEGER, last = -1 }): Row[] {
  const sql = `SELECT data ->> 'n' AS n, seq, at, turn_id AS turnId, data ->> 'text' AS text FROM events
    WHERE run_id = ? AND seq > ? AND seq <= ? AND kind = 'prompt' AND n IS NOT ${NO_PROMPT} ORDER BY seq DESC LIMIT ?`;
  return store.all<Row>(sql, runId, afterSeq, upToSeq, last).reverse();
}

function promptIn(text: string): string | null {
  return lastPrompt([{ role: 'user', blocks: [{ type: 'text', text }] }]);
}

/** Judged by the event alone, so that no number moves when retention drops a turn's content. */
function numberInOrder(rows: Row[]): Map<number, number> {
  let newest = 0;
  return new Map(
    rows.map(({ n, seq, text }) => {
      if (n === null && !text.endsWith('…') && promptIn(text) === null) return [seq, NO_PROMPT];
      newest = n ?? newest + 1;
      return [seq, newest];
    }),
  );
}

/** All that the user typed, while the turn's content is kept. An old event's own text may have more glued to it. */
export function wholeTextOf(
  store: Store,
  { turnId, text, turns }: Pick<PromptEvent, 'turnId' | 'text'> & { turns?: readonly Turn[] },
): string {
  const turn = turns?.find(({ id }) => id === turnId) ?? getTurn(store, turnId ?? -1);
  return newestPrompt(turn ? readInput(store, turn) : []).text ?? promptIn(text) ?? text;
}

/** Oldest first. It reads from the end of the run, and only as far back as it must. */
export function promptEvents(
  store: Store,
  runId: string,
  filter: { afterSeq?: number; upToSeq?: number; last?: number } = {},
): PromptEvent[] {
  const rows = readRows(store, runId, filter);
  if (rows.every((row): row is PromptEvent => row.n !== null)) return rows;
  const all = readRows(store, runId, { upToSeq: filter.upToSeq });
  const numbers = numberInOrder(all);
  return all
    .filter(({ seq }) => seq > (filter.afterSeq ?? -1) && numbers.get(seq) !== NO_PROMPT)
    .slice(-(filter.last ?? 0))
    .map((row) => ({
      ...row,
      n: Number(numbers.get(row.seq)),
      text: row.n === null ? oneLine(wholeTextOf(store, row)) : row.text,
    }));
}

/** A subagent's transcript is a file of its own, so its turns may be stored long after their prompt: they go by time. */
export function promptOfTurn<Event extends PromptEvent>(
  prompts: readonly Event[],
  turn: Pick<Turn, 'seq' | 'startedAt'> & { lane: Pick<Lane, 'kind'> },
): Event | undefined {
  // The call that names a session may start just before its first request.
  const opening = turn.lane.kind === 'side' && prompts[0]?.n === 1 ? prompts[0] : undefined;
  return (
    prompts.findLast(({ seq, at }) => (turn.lane.kind === 'main' ? seq < turn.seq : at <= turn.startedAt)) ?? opening
  );
}

/** The prompt that the agent was working on in a turn. */
export function findPrompt(store: Store, turn: Turn): PromptEvent | undefined {
  const last = turn.lane.kind === 'main' ? 1 : undefined;
  return promptOfTurn(promptEvents(store, turn.runId, { upToSeq: turn.seq, last }), turn);
}

/** False if the run is still working on a prompt with this text. The user may well type the same words twice. */
export function isNewPrompt(store: Store, runId: string, text: string): boolean {
  const sql = "SELECT stop_reason FROM turns WHERE run_id = ? AND lane = 'main' ORDER BY seq DESC LIMIT 1";
  return promptEvents(store, runId, { last: 1 })[0]?.text !== text || store.value(sql, runId) === 'end_turn';
}

export function nextPromptNumber(store: Store, runId: string): number {
  return (promptEvents(store, runId, { last: 1 })[0]?.n ?? 0) + 1;
}

/** Writes down the numbers that only follow from the order, so that removing a prompt moves no other. */
export function pinPromptNumbers(store: Store, runId: string): void {
  const rows = readRows(store, runId, {});
  const numbers = numberInOrder(rows);
  const sql = 'UPDATE events SET data = json_patch(data, ?) WHERE run_id = ? AND seq = ?';
  for (const row of rows.filter(({ n }) => n === null)) {
    store.run(sql, JSON.stringify({ n: numbers.get(row.seq), text: oneLine(wholeTextOf(store, row)) }), runId, row.seq);
  }
}
