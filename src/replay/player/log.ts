import type { EventData } from '#server/model/event.ts';
import type { Decision } from '#server/proxy/call.ts';
import type { RecordEvent } from '#server/recording/extension.ts';
import type { ComparableRequest } from './comparable-request.ts';
import type { Divergence, Finding } from './differences.ts';
import { inWords } from './dropped.ts';

export interface Tally {
  /** Requests answered from the recording, and those among them with no difference. */
  served: number;
  matchedExact: number;
  /** Embeddings and the like that were answered from the recording. */
  retrievals: number;
  unmatched: number;
  liveCalls: number;
  /** The live calls that were not side calls. */
  liveTurns: number;
  findings: Finding[];
  /** What could not be the same, and is no fault of the agent's. */
  notes: string[];
  dropped: string[];
  /** Why the newest live turn failed, if it did. */
  providerError: string | null;
  /** Why the run was stopped. */
  stoppedBy: string | null;
}

export interface ReplayLog {
  tally: Tally;
  /** Fires when the agent must not go on. */
  stopped: AbortSignal;
  /** Events wait until there is a recorder. */
  writeTo(recorder: RecordEvent): void;
  event(event: EventData): void;
  diverged(divergence: Divergence, sourceSeq?: number | null): void;
  /** Records a request that has no recorded answer, and stops the run. */
  unmatched(finding: Finding): Decision;
  /** Each text is kept once. */
  note(text: string, diff?: string): void;
  dropped(name: string): void;
  live(request: ComparableRequest, model: string | null, reason: string): void;
  stop(message: string): Decision;
}

/** What happened in a replay or a fork, kept both for its verdict and on its timeline. */
export function createLog(): ReplayLog {
  const counts = { served: 0, matchedExact: 0, retrievals: 0, unmatched: 0, liveCalls: 0, liveTurns: 0 };
  const tally: Tally = { ...counts, findings: [], notes: [], dropped: [], providerError: null, stoppedBy: null };
  const controller = new AbortController();
  const early: Parameters<RecordEvent>[] = [];
  let record: RecordEvent = (...event) => void early.push(event);

  function diverged({ level, detail, diff }: Divergence, sourceSeq: number | null = null): void {
    tally.findings.push({ level, detail, diff, sourceSeq });
    record({ kind: 'divergence', level, detail, sourceSeq }, { payload: diff ?? undefined });
  }

  function stop(message: string): Decision {
    tally.stoppedBy ??= message;
    controller.abort();
    return { kind: 'refuse', message };
  }

  return {
    tally,
    stopped: controller.signal,
    writeTo(recorder: RecordEvent): void {
      record = recorder;
      for (const event of early.splice(0)) record(...event);
    },
    event: (event: EventData): void => record(event),
    diverged,
    unmatched(finding: Finding): Decision {
      tally.unmatched++;
      diverged(finding, finding.sourceSeq);
      return stop(`${finding.detail}.`);
    },
    note(text: string, diff?: string): void {
      if (tally.notes.includes(text)) return;
      tally.notes.push(text);
      record({ kind: 'note', rule: 'replay', text }, { payload: diff });
    },
    dropped(name: string): void {
      if (tally.dropped.includes(name)) return;
      tally.dropped.push(name);
      record({ kind: 'note', rule: 'translation', text: `The model did not get ${inWords(name)}.` });
    },
    live({ lane }: ComparableRequest, model: string | null, reason: string): void {
      tally.liveCalls++;
      if (lane.kind !== 'side' && ++tally.liveTurns === 1)
        record({ kind: 'route.decision', model: model ?? '', reason });
    },
    stop,
  };
}
