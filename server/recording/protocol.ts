// What passes between a recorder's main thread and its worker, which parses, redacts, prices and stores.

import type { EventData } from '#server/model/event.ts';
import type { Header } from '#server/model/http.ts';
import type { CallHead, Ending } from '#server/proxy/call.ts';
import type { RunFields } from '#server/store/change.ts';
import type { Delta } from './delta.ts';
import type { EventExtras, RecordingSpec } from './extension.ts';

export interface RequestFacts extends Pick<CallHead, 'id' | 'transport' | 'method' | 'path' | 'headers'> {
  /** Of the upstream. */
  host: string;
  at: number;
  replayed: boolean;
}

/** Its body is null when that was too large to keep, and is valid only until the next request. */
export type CopiedRequest = RequestFacts & { body: Uint8Array | null };

/** The part of an answer that has arrived since the last such message. */
export interface ResponseMessage {
  type: 'response';
  id: number;
  head?: { status: number; headers: Header[] };
  body: Uint8Array;
  /** For each chunk in `body`, where it ends and when it came. */
  arrivals: [end: number, at: number][];
  /** `isCut` when the answer was too large to keep whole. */
  ending?: Ending & { at: number; isCut: boolean };
}

export type ToWorker =
  | { type: 'request'; request: RequestFacts; delta: Delta | null }
  | ResponseMessage
  | { type: 'unmatched-frame'; frame: string }
  | { type: 'event'; event: EventData; extras: EventExtras }
  | { type: 'hint'; hint: { kind: string } }
  | { type: 'notice'; rule: string; text: string }
  | { type: 'fields'; fields: RunFields }
  /** Each of these two is answered with a `Summary`. */
  | { type: 'flush' }
  | { type: 'close'; exitCode: number | null };

export interface WorkerData<Spec extends RecordingSpec = RecordingSpec> {
  spec: Spec;
  /** One counter that both threads see: the bytes posted and not yet handled. */
  backlog: Int32Array;
  /** Also shared: the dollars that the turns so far have cost. */
  spent: Float64Array;
}

/** The bytes that a message carries, which have their buffer to themselves. */
export function transferredBytes(message: ToWorker): Uint8Array | undefined {
  if (message.type === 'request') return message.delta?.middle;
  return message.type === 'response' ? message.body : undefined;
}
