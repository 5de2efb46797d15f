import { CORE_EVENTS, type CoreEvent, type Describers, type Description, type TurnEvent } from './events/core.ts';
import { FILE_EVENTS, type FileEvent } from './events/files.ts';
import { INTERCEPT_EVENTS, type InterceptEvent } from './events/intercept.ts';
import { LAYER_EVENTS, type LayerEvent, type McpFacts, type ShellFacts } from './events/layers.ts';
import { REPLAY_EVENTS, type ReplayEvent } from './events/replay.ts';

/** What a writer says happened. */
export type EventData = CoreEvent | FileEvent | LayerEvent | ReplayEvent | InterceptEvent;

/** One entry of a run's timeline. `seq` is the order of writing and never changes; `at` is when it happened. */
export type RunEvent = (EventData | TurnEvent) &
  ShellFacts &
  McpFacts & {
    seq: number;
    at: number;
    turnId: number | null;
    hasPayload: boolean;
  };

export type EventKind = RunEvent['kind'];

export type EventOf<Kind extends EventKind> = RunEvent & { kind: Kind };

const DESCRIBERS: Describers<EventData | TurnEvent> = {
  ...CORE_EVENTS,
  ...FILE_EVENTS,
  ...LAYER_EVENTS,
  ...REPLAY_EVENTS,
  ...INTERCEPT_EVENTS,
};

export const EVENT_KINDS = Object.keys(DESCRIBERS) as EventKind[];

export function describeEvent(event: RunEvent): Description {
  const describe = DESCRIBERS[event.kind] as (event: RunEvent) => Description;
  return describe(event);
}
