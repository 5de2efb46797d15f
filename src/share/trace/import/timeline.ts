// Turns a trace's events into changes for the store. Each becomes one event of ours, so a seq names the same in both.

import type { Block, Message } from '#server/model/conversation.ts';
import { oneLine } from '#server/model/format.ts';
import { asNumber, asObject, asString } from '#server/model/json.ts';
import { digestReply } from '#server/recording/digest.ts';
import type { Change, ChangeOf } from '#server/store/change.ts';
import type { TraceEvent } from '../format.ts';
import { asNote, type Entry, readEntry } from './other-events.ts';
import { type Result, readCall, readResult } from './tools.ts';
import { endOf, type ImportContext, type Started, startOf } from './turns.ts';

// Which events of a trace belong together. Its `causes` say so where it has them; ids and order do otherwise.

/** By an event's type, the type of the one that it answers. */
const OPENERS = new Map([
  ['model.response', 'model.request'],
  ['tool.call', 'model.response'],
  ['tool.result', 'tool.call'],
  ['shell.result', 'shell.exec'],
  ['net.response', 'net.request'],
]);

function oldestThatFits(event: TraceEvent, waiting: Iterable<TraceEvent>): TraceEvent | undefined {
  const id = event.attrs.tool_use_id;
  for (const opener of waiting) if (id === undefined || id === (opener.attrs.tool_use_id ?? id)) return opener;
  return undefined;
}

interface Pairing {
  openerOf(event: TraceEvent): TraceEvent | undefined;
  answersTo(event?: TraceEvent): TraceEvent[];
}

function pairEvents(events: readonly TraceEvent[]): Pairing {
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
  return {
    openerOf: (event: TraceEvent) => openers.get(event),
    answersTo: (event?: TraceEvent) => answers.get(event) ?? [],
  };
}

interface OpenTurn extends Started {
  /** What the events before its request say that it carried. */
  carried: Message[];
  ended?: ChangeOf<'turn-end'>;
  callIds: Set<string>;
}

/** herdlens moves events to suit the format, and notes where each one was. */
function inOwnOrder(events: readonly TraceEvent[]): TraceEvent[] {
  const positionOf = ({ attrs, seq }: TraceEvent): number => asNumber(asObject(attrs.herdlens).seq) ?? seq;
  return events.toSorted((a, b) => positionOf(a) - positionOf(b));
}

export class Timeline {
  readonly changes: Change[] = [];
  /** The seq that each event gets, by the one that it has in the trace. */
  readonly seqs = new Map<number, number>();
  /** The one that herdlens noted at the run's end, or else the first thing that the user typed. */
  title: string | null = null;

  readonly #tools: ImportContext;
  readonly #pairing: Pairing;
  /** By their request, their response and each of their calls. */
  readonly #turns = new Map<TraceEvent | undefined, OpenTurn>();
  readonly #keysByNumber = new Map<number, string>();
  /** The store writes these itself, just before the request that carries them. */
  #results: (Result & { source: TraceEvent })[] = [];
  #prompt: { source: TraceEvent; text: string } | undefined;
  /** Seq 0 is the run's start. */
  #nextSeq = 1;

  constructor(tools: ImportContext, given: readonly TraceEvent[]) {
    const events = inOwnOrder(given);
    this.#tools = tools;
    this.#pairing = pairEvents(events);
    for (const event of events) {
      if (event.type === 'run.start' && event === events[0]) this.seqs.set(event.seq, 0);
      else if (!this.#addToTurn(event)) this.#addOther(event);
    }
    this.#noteUncarried();
  }

  #write(change: Change, ...sources: TraceEvent[]): void {
    this.changes.push(change);
    for (const { seq } of sources) this.seqs.set(seq, this.#nextSeq++);
  }

  #writeEntry(source: TraceEvent, { event, payload }: Entry): void {
    const { packer } = this.#tools;
    const isInTurn = asObject(source.attrs.herdlens).inTurn ?? source.type.startsWith('fs.');
    const turnKey = isInTurn ? this.#keysByNumber.get(source.turn) : undefined;
    const piece =
      payload === undefined ? undefined : packer.pack(payload, /^[[{]/.test(payload) ? 'json' : 'text').piece;
    this.#write({ op: 'event', at: source.at, event: packer.clean(event), turnKey, payload: piece }, source);
  }

  #addOther(event: TraceEvent): void {
    // The first half of what herdlens keeps as one event.
    if (event.type === 'net.request' && event.attrs.herdlens) return;
    const entry = readEntry(event, this.#pairing.openerOf(event));
    if (entry.event.kind === 'run.end') this.#end(event);
    if (entry.event.kind !== 'prompt' || this.#prompt) this.#writeEntry(event, entry);
    else this.#prompt = { source: event, text: this.#tools.packer.clean(entry.event.text) };
  }

  #end({ attrs }: TraceEvent): void {
    const title = asString(asObject(attrs.herdlens).title);
    if (title) this.title = oneLine(this.#tools.packer.clean(title));
    this.#noteUncarried();
  }

  #noteUncarried(): void {
    for (const { source } of this.#results.splice(0)) this.#writeEntry(source, asNote(source));
    if (this.#prompt) this.#writeEntry(this.#prompt.source, readEntry(this.#prompt.source, undefined));
    this.#prompt = undefined;
  }

  /** False for an event that no turn can take. */
  #addToTurn(event: TraceEvent): boolean {
    if (event.type === 'model.request') return this.#addRequest(event);
    const opener = this.#pairing.openerOf(event);
    const turn = this.#turns.get(opener);
    if (!opener || !turn) return false;
    if (event.type === 'tool.call') return this.#addCall(event, turn);
    if (event.type === 'model.response') this.#addResponse(event, turn);
    else this.#results.push({ source: event, ...readResult(event, opener, this.#tools.packer) });
    return true;
  }

  #addRequest(request: TraceEvent): boolean {
    const key = String(this.changes.length);
    const started = startOf(this.#tools, key, request, this.#pairing.answersTo(request)[0]);
    const { change } = started;
    const lane = change.turn.lane.kind;
    if (lane === 'probe') {
      // It has no event of its own, but later requests may be stored as extensions of it.
      this.#write(change);
      return false;
    }
    const results = lane === 'side' ? [] : this.#results.splice(0);
    const prompt = lane === 'main' ? this.#prompt : undefined;
    if (prompt) this.#prompt = undefined;
    if (lane === 'main') this.title ??= prompt?.text ?? change.input.prompt;

    const typed: Block[] = prompt ? [{ type: 'text', text: prompt.text }] : [];
    const blocks = [...results.map(({ block }) => block), ...typed];
    const carried: Message[] = blocks.length > 0 ? [{ role: 'user', blocks }] : [];
    const input = { prompt: prompt?.text ?? null, results: results.map(({ outcome }) => outcome) };
    const sources = [...results, ...(prompt ? [prompt] : [])].map(({ source }) => source);
    this.#write({ ...change, input }, ...sources, request);
    this.#turns.set(request, { ...started, carried, callIds: new Set() });
    this.#keysByNumber.set(request.turn, key);
    return true;
  }

  #addResponse(response: TraceEvent, turn: OpenTurn): void {
    const reply = this.#pairing.answersTo(response).map((call) => readCall(call, this.#tools.packer));
    turn.ended = endOf(this.#tools, turn, response, { input: turn.carried, reply });
    this.#write(turn.ended, response);
    this.#turns.set(response, turn);
  }

  /** A turn's end may be repeated with more of its answer, which puts each call where the trace has it. */
  #addCall(event: TraceEvent, turn: OpenTurn): boolean {
    const { packer } = this.#tools;
    const call = readCall(event, packer);
    if (!turn.ended || turn.change.turn.lane.kind === 'side' || turn.callIds.has(call.id)) return false;
    turn.callIds.add(call.id);
    this.#write({ ...turn.ended, reply: digestReply([call], packer) }, event);
    this.#turns.set(event, turn);
    return true;
  }
}
