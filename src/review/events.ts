import { withLayerFacts } from '#server/insights/layer-facts.ts';
import { spendOfTurn } from '#server/model/cost.ts';
import { HerdlensError } from '#server/model/error.ts';
import { describeEvent, EVENT_KINDS, type EventKind, type RunEvent } from '#server/model/event.ts';
import type { Description } from '#server/model/events/core.ts';
import { oneLine } from '#server/model/format.ts';
import type { Position } from '#server/model/prompt.ts';
import type { LaneKind, Turn } from '#server/model/turn.ts';
import { requireSpan } from '#server/prompts/position.ts';
import { readEvents } from '#server/store/events.ts';
import { promptEvents, promptOfTurn } from '#server/store/prompt-events.ts';
import type { Store } from '#server/store/store.ts';
import { turnsOfRun } from '#server/store/turns.ts';

/** An event with its description, the lane of its turn, and the number of the prompt that it belongs to. */
export type TimelineEvent = RunEvent &
  Description & {
    lane: LaneKind | null;
    prompt: number | null;
    /** Of the turn, on its response. */
    costUsd?: number | null;
  };

export interface EventOptions {
  /** Kinds, or families of them such as `tool`. */
  kinds?: string[];
  lane?: LaneKind;
  failed?: boolean;
  /** Text that the event's line must hold, in any case. */
  match?: string;
  /** Both are included, and a prompt with all of its events. */
  from?: Position;
  to?: Position;
  limit?: number;
}

function kindsNamed(name: string): EventKind[] {
  const kinds = EVENT_KINDS.filter((kind) => kind === name || kind.startsWith(`${name}.`));
  if (kinds.length > 0) return kinds;
  throw new HerdlensError(
    'usage',
    `No event is of the kind "${oneLine(name, 40)}". The kinds are ${EVENT_KINDS.join(', ')}.`,
  );
}

function timelineOf(store: Store, runId: string, events: RunEvent[]): TimelineEvent[] {
  const turns = new Map<number | null, Turn>(turnsOfRun(store, runId).map((turn) => [turn.id, turn]));
  const prompts = promptEvents(store, runId);
  const openings = new Map(prompts.map((prompt) => [prompt.seq, prompt]));
  const promptOf = (event: RunEvent): number | null => {
    // The result of an interrupted call travels with the next prompt.
    const turn = turns.get(event.kind === 'tool.result' ? event.call.turnId : event.turnId);
    if (turn) return promptOfTurn(prompts, turn)?.n ?? null;
    return event.kind === 'run.end' ? null : (prompts.findLast(({ at }) => at <= event.at)?.n ?? null);
  };
  return events.map((stored) => {
    const opening = openings.get(stored.seq);
    const event = opening ? { ...stored, n: opening.n, text: opening.text } : withLayerFacts(store, runId, stored);
    const lane = turns.get(event.turnId)?.lane.kind ?? null;
    const cost = event.kind === 'model.response' && { costUsd: spendOfTurn(event.turn.cost).costUsd };
    return { ...event, ...describeEvent(event), ...cost, lane, prompt: opening?.n ?? promptOf(event) };
  });
}

/** Compares an event with one end of a range: below zero if it comes before it. */
function comparedWith(store: Store, runId: string, end: Position): (event: TimelineEvent) => number {
  if (typeof end === 'number') return ({ seq }) => seq - end;
  const span = requireSpan(store, runId, end);
  return ({ seq, prompt }) => (prompt === null ? seq - span.seq : prompt - span.n);
}

export function listEvents(
  store: Store,
  runId: string,
  options: EventOptions = {},
): { runId: string; events: TimelineEvent[] } {
  const { lane, failed, match = '', from = 0, to = Number.POSITIVE_INFINITY, limit } = options;
  const [sinceStart, sinceEnd] = [comparedWith(store, runId, from), comparedWith(store, runId, to)];
  const afterSeq = typeof from === 'number' ? from - 1 : -1;
  const events = timelineOf(
    store,
    runId,
    readEvents(store, runId, { kinds: options.kinds?.flatMap(kindsNamed), afterSeq }),
  )
    .filter((event) => sinceStart(event) >= 0 && sinceEnd(event) <= 0)
    .filter((event) => (!lane || event.lane === lane) && (!failed || event.failed))
    .filter(({ label, detail }) => `${label} ${detail}`.toLowerCase().includes(match.toLowerCase()));
  return { runId, events: events.slice(0, limit) };
}
