import type { VNode } from 'preact';
import type { HoldMode } from '#server/model/api/intercept.ts';
import { armedRuns, write } from '../lib/hub-state.ts';
import { useKeys } from '../lib/keys.ts';

export type Arming = HoldMode | 'off';

export function setArming(runId: string, arming: Arming): Promise<boolean> {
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
