import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { RunRow } from '#server/model/api/runs.ts';
import type { Layer, Step } from '#server/model/api/timeline.ts';
import { formatClock } from '../lib/clock.tsx';
import { type Resource, useGrowingList } from '../lib/resource.ts';
import { classes, pathEnd } from '../lib/words.ts';
import { List } from '../ui/list.tsx';
import { Tag } from '../ui/parts.tsx';

export const LAYER_TONES: Record<Layer, string> = {
  user: 'c5',
  model: 'c1',
  subagent: 'c4',
  tool: 'c2',
  shell: 'c3',
  files: 'ok',
  mcp: 'c4',
  net: 'c6',
  agent: 'c5',
  run: 'c6',
};

/** In order of time, which is not always the order of writing. */
export function useSteps(run: Pick<RunRow, 'id' | 'revision'>): Resource<Step[]> {
  const { data, error } = useGrowingList<Step>(`/runs/${run.id}/events`, run.revision, ({ length }) => length);
  return { data: useMemo(() => data?.toSorted((left, right) => left.at - right.at), [data]), error };
}

interface StepListProps {
  label: string;
  steps: Step[];
  /** The time that the clock counts from. */
  origin: number;
  selected: string | undefined;
  /** By the seq of its row. */
  checkpoints?: ReadonlyMap<number, unknown>;
  onSelect(step: Step): void;
}

export function StepList({ steps, origin, checkpoints, ...rest }: StepListProps): VNode {
  return (
    <List {...rest} items={steps} rowHeight={28} keyOf={({ seq }) => String(seq)}>
      {(step) => (
        <div class={classes('line step', step.kind === 'fs.snapshot' && 'minor')}>
          <span class="figure dim">{formatClock(step.at - origin)}</span>
          <i class={`dot ${step.failed ? 'high' : LAYER_TONES[step.layer]}`} />
          <span class="kind dim">{step.kind}</span>
          <b class={classes('label', step.failed && 'high')}>{step.label}</b>
          <span class="clip dim">
            {step.kind === 'tool.call' && !step.detail.includes(' ') ? pathEnd(step.detail) : step.detail}
          </span>
          {checkpoints?.has(step.seq) && <Tag tone="accent">checkpoint</Tag>}
        </div>
      )}
    </List>
  );
}
