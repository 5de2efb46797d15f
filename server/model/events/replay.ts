import type { Describers } from './core.ts';

export type ReplayEvent =
  | { kind: 'fork'; parentRunId: string; fromSeq: number; model: string | null }
  /** `sourceSeq` is in the recording. The payload, if any, is a diff. */
  | { kind: 'divergence'; level: 'minor' | 'major'; detail: string; sourceSeq: number | null }
  | { kind: 'route.decision'; model: string; reason: string };

export const REPLAY_EVENTS: Describers<ReplayEvent> = {
  fork: ({ parentRunId, fromSeq, model }) => ({
    label: model ?? 'same model',
    detail: `from ${parentRunId} at ${fromSeq}`,
  }),
  divergence: ({ level, detail }) => ({ label: level, detail, failed: level === 'major' }),
  'route.decision': ({ model, reason }) => ({ label: model, detail: reason }),
};
