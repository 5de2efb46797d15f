// Which events of a trace belong together. Its `causes` say so where it has them; ids and order do otherwise.
import type { TraceEvent } from '../format.ts';

/** By an event's type, the type of the one that it answers. */
const OPENERS = new Map([
  ['model.response', 'model.request'],
  ['tool.call', 'model.response'],
  ['tool.result', 'tool.call'],
  ['shell.result', 'shell.exec'],
  ['net.response', 'net.request'],
]);

export interface Pairing {
  openerOf(event: TraceEvent): TraceEvent | undefined;
  answersTo(event: TraceEvent | undefined): TraceEvent[];
}

function oldestThatFits(event: TraceEvent, waiting: Iterable<TraceEvent>): TraceEvent | undefined {
  const id = event.attrs.tool_use_id;
  for (const opener of waiting) if (id === undefined || id === (opener.attrs.tool_use_id ?? id)) return opener;
  return undefined;
}

export function pairEvents(events: readonly TraceEvent[]): Pairing {
  const waiting = new Map([...OPENERS.values()].map((type) => [type, new Map<number, TraceEvent>()]));
  const openers = new Map<TraceEvent, TraceEvent>();
  const answers = new Map<TraceEvent | undefined, TraceEvent[]>();
  let lastResponse: TraceEvent | undefined;
  for (const event of events) {
    const open = waiting.get(OPENERS.get(event.type) ?? '');
    const isCall = event.type === 'tool.call';
    const stated = event.causes.map((seq) => open?.get(seq)).find(Boolean);
    const opener = stated ?? (isCall ? lastResponse : oldestThatFits(event, open?.values() ?? []));
    if (opener) {
      openers.set(event, opener);
      answers.get(opener)?.push(event) ?? answers.set(opener, [event]);
      // One response makes any number of calls.
      if (!isCall) open?.delete(opener.seq);
    }
    waiting.get(event.type)?.set(event.seq, event);
    if (event.type === 'model.response') lastResponse = event;
  }
  return { openerOf: (event) => openers.get(event), answersTo: (event) => answers.get(event) ?? [] };
}
