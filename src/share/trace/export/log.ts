// A run's events as the lines of a trace.

import { withLayerFacts } from '#server/insights/layer-facts.ts';
import type { RunEvent } from '#server/model/event.ts';
import type { JsonObject } from '#server/model/json.ts';
import type { Run } from '#server/model/run.ts';
import { readEvents, readPayload } from '#server/store/events.ts';
import type { Store } from '#server/store/store.ts';
import { edgesByEffect } from '../../graph/edges.ts';
import { recordedEdges } from '../../graph/graph.ts';
import { type DraftEvent, otherDrafts, turnDraft } from './events.ts';
import { type SharedRequestReader, sharedRequestReader } from './requests.ts';

/** Keeps a payload somewhere, and gives what stands for it in its event. */
export type PlacePayload = (payload: Buffer) => unknown;

/**
 * The format pairs the nth request with the nth response, so each answer moves up to its request, and a call still
 * unanswered is left out. It has one `run.end`, which comes last.
 */
function inTraceOrder(run: Run, events: readonly RunEvent[]): RunEvent[] {
  const requests = new Map(
    events.flatMap((event) => (event.kind === 'model.request' ? [[event.turnId, event.seq]] : [])),
  );
  const positionOf = ({ kind, turnId, seq }: RunEvent): number =>
    kind === 'model.response' || kind === 'tool.call' ? (requests.get(turnId) ?? seq) : seq;
  const end: RunEvent = events.findLast(({ kind }) => kind === 'run.end') ?? {
    kind: 'run.end',
    exitCode: run.exitCode,
    turnId: null,
    hasPayload: false,
    seq: (events.at(-1)?.seq ?? 0) + 1,
    at: run.endedAt ?? run.lastActiveAt,
  };
  const kept = events.filter(
    (event) => event.kind !== 'run.end' && !('turn' in event && event.turn.outcome === 'open'),
  );
  return [...kept.sort((a, b) => positionOf(a) - positionOf(b)), end];
}

function draftsOf(store: Store, runId: string, event: RunEvent, requestOf: SharedRequestReader): DraftEvent[] {
  if ('turn' in event || 'call' in event) return [turnDraft(store, event, requestOf)];
  // What an agent's set-up prints is the user's whole environment.
  const isShared = event.hasPayload && !withLayerFacts(store, runId, event).isSetUp;
  return otherDrafts(event, isShared ? readPayload(store, runId, event.seq)?.toString() : undefined);
}

function withoutNulls(attrs: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(attrs).filter(([, value]) => value !== null));
}

export function logLines(store: Store, run: Run, place: PlacePayload): string[] {
  const requestOf = sharedRequestReader(store);
  const stored = readEvents(store, run.id);
  const causesOf = edgesByEffect(recordedEdges(store, run.id, stored));
  const events = inTraceOrder(run, stored);
  const turns = new Map(
    events.filter(({ kind }) => kind === 'model.request').map(({ turnId }, at) => [turnId, at + 1]),
  );
  const traceSeqs = new Map<number, number>();
  const lines: string[] = [];
  let turnsBegun = 0;
  for (const event of events) {
    if (event.kind === 'model.request') turnsBegun++;
    const turn = turns.get(event.turnId);
    // The manifest's schema has no room for it.
    const title = (event.kind === 'run.end' && run.title) || undefined;
    let causes = (causesOf.get(event.seq) ?? []).flatMap(({ from }) => traceSeqs.get(from) ?? []);
    for (const { type, actor, attrs, own, payload } of draftsOf(store, run.id, event, requestOf)) {
      const seq = lines.length;
      const line = {
        seq,
        ts: new Date(event.at).toISOString(),
        mono_us: Math.max(0, Math.round((event.at - run.startedAt) * 1000)),
        turn: turn ?? turnsBegun,
        type,
        actor,
        causes: causes.length > 0 ? causes : undefined,
        attrs: { ...withoutNulls(attrs), herdlens: { seq: event.seq, inTurn: turn !== undefined, title, ...own } },
        payload:
          payload === undefined ? undefined : place(typeof payload === 'string' ? Buffer.from(payload) : payload),
      };
      lines.push(`${JSON.stringify(line)}\n`);
      traceSeqs.set(event.seq, seq);
      causes = [seq];
    }
  }
  return lines;
}
