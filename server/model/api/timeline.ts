import { describeEvent, type EventKind, type RunEvent } from '../event.ts';
import type { Description } from '../events/core.ts';
import { oneLine } from '../format.ts';
import type { LaneKind } from '../turn.ts';

export const LAYERS = ['user', 'model', 'subagent', 'tool', 'shell', 'files', 'mcp', 'net', 'agent', 'run'] as const;

export type Layer = (typeof LAYERS)[number];

/** An event as one line of a timeline. It never changes, so a reader only ever asks for newer ones. */
export interface Step extends Description {
  seq: number;
  kind: EventKind;
  layer: Layer;
  at: number;
  /** When the thing that it ends began. */
  since: number | null;
  turnId: number | null;
  /** Of a model call. */
  lane: LaneKind | null;
  /** It belongs to a turn that was answered from a recording. */
  replayed: boolean;
}

export interface EventDetail {
  event: RunEvent;
  payload: string | null;
  /** In a saved file: what of the payload it lacks, as a sentence. */
  leftOut?: string;
}

export interface StepCheckpoint {
  seq: number;
  /** How many main-lane turns are done at `seq`. */
  turn: number;
  /** The number of the prompt that it lies in, and that prompt's seq if this is where it arrived. */
  prompt: number | null;
  promptSeq: number | null;
  isEnd: boolean;
}

export interface RunCheckpoints {
  checkpoints: StepCheckpoint[];
  /** Its agent can be given a new prompt, which a fork from the run's end needs. */
  takesPrompt: boolean;
  /** Why there are none. */
  unavailable: string | null;
}

/** By the first word of an event's kind. */
const LAYER_OF: Record<string, Layer> = {
  prompt: 'user',
  intercept: 'user',
  compaction: 'model',
  model: 'model',
  tool: 'tool',
  shell: 'shell',
  fs: 'files',
  mcp: 'mcp',
  net: 'net',
  agent: 'agent',
  graph: 'agent',
};

function beginningOf(event: RunEvent): number | null {
  if (event.kind === 'model.response') return event.turn.startedAt;
  if (event.kind === 'tool.result') return event.call.at;
  return event.kind === 'shell.result' ? event.at - event.durationMs : null;
}

/** Whether the step only repeats what its turn shows. */
export function isOfTurn({ kind, turnId }: Step): boolean {
  return turnId !== null && /^(prompt$|model\.|tool\.)/.test(kind);
}

export function stepOf(event: RunEvent): Step {
  const { seq, kind, at, turnId } = event;
  const turn = 'turn' in event ? event.turn : undefined;
  const { label, detail, failed } = describeEvent(event);
  return {
    seq,
    kind,
    layer: turn?.lane.kind === 'subagent' ? 'subagent' : (LAYER_OF[kind.replace(/\..*/, '')] ?? 'run'),
    at,
    since: beginningOf(event),
    turnId,
    lane: turn?.lane.kind ?? null,
    replayed: turn?.replayed ?? false,
    label: oneLine(label),
    detail: oneLine(detail),
    failed,
  };
}
