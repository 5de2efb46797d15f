import type { VNode } from 'preact';
import type { HoldMode } from '../../server/model/api/intercept.ts';
import { messageOf } from '../../server/model/error.ts';
import { useKeys } from '../lib/keys.ts';
import { armedRuns, takePulse } from '../lib/pulse.ts';
import { ask } from '../lib/source.ts';
import { say } from '../ui/copy.tsx';

export type Arming = HoldMode | 'off';

/** Makes a change in the hub, and shows its result or why it failed. */
export function write(path: string, init: RequestInit): Promise<void> {
  return ask(path, init)
    .catch((error) => say(messageOf(error)))
    .then(takePulse);
}

export function setArming(runId: string, arming: Arming): Promise<void> {
  const path = `/runs/${runId}/intercept`;
  return arming === 'off' ? write(path, { method: 'DELETE' }) : write(`${path}?hold=${arming}`, { method: 'PUT' });
}

export function ArmButton({ runId }: { runId: string }): VNode {
  const isArmed = armedRuns.use().some((run) => run.runId === runId);
  const toggle = (): void => void setArming(runId, isArmed ? 'off' : 'all');
  useKeys({ i: ['intercept', toggle] });
  return (
    <button type="button" aria-pressed={isArmed} title="Hold this run's requests, to edit them" onClick={toggle}>
      Intercept
    </button>
  );
}
