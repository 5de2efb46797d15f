import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { RunRow } from '#server/model/api/runs.ts';
import { type EventDetail, isOfTurn, type Layer, type RunCheckpoints, type Step } from '#server/model/api/timeline.ts';
import { formatTime, plural, shellQuote } from '#server/model/format.ts';
import { formatClock } from '../lib/clock.tsx';
import { type Resource, useGrowingList, useResource } from '../lib/resource.ts';
import { classes, pathEnd } from '../lib/words.ts';
import { TurnView } from '../turn/detail.tsx';
import { readable } from '../turn/raw.tsx';
import { ShellCommand } from '../ui/copy.tsx';
import { List } from '../ui/list.tsx';
import { Card, Pane, Tag } from '../ui/parts.tsx';
import { Loaded, Sentence } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';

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
  checkpoints?: Set<number>;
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

function Fields({ event, payload }: EventDetail): VNode {
  const { kind: _kind, at: _at, hasPayload: _hasPayload, turnId: _turnId, ...fields } = event;
  return (
    <div class="stack">
      <table>
        <tbody>
          {Object.entries(fields).map(([name, value]) => (
            <tr key={name}>
              <th>{name}</th>
              <td class="wide">
                <Text text={typeof value === 'string' ? value : JSON.stringify(value)} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {payload !== null && (
        <Card title="Content">
          <Text text={readable(payload)} />
        </Card>
      )}
    </div>
  );
}

function EventView({ runId, step }: { runId: string; step: Step }): VNode {
  const detail = useResource<EventDetail>(`/runs/${runId}/events/${step.seq}`, null);
  return (
    <div class="detail">
      <header>
        <div class="line">
          <h2>{step.kind}</h2>
          <span class="dim push">{formatTime(step.at)}</span>
        </div>
      </header>
      <Pane label="Event">
        <Loaded of={detail}>{(data) => <Fields {...data} />}</Loaded>
      </Pane>
    </div>
  );
}

export function Inspector({ run, step, isSaved }: { run: RunRow; step: Step; isSaved?: boolean }): VNode {
  if (!isOfTurn(step)) return <EventView runId={run.id} step={step} />;
  return <TurnView turnId={String(step.turnId)} revision={run.revision} isSaved={isSaved} />;
}

/** The commands that replay the run, and that go on live from the checkpoint at `seq`. */
export function CheckpointBar({ runId, seq, of }: { runId: string; seq?: number; of: RunCheckpoints }): VNode {
  const checkpoint = of.checkpoints.find((each) => each.seq === seq);
  if (!checkpoint) {
    const why = of.unavailable ? `No checkpoints. ${of.unavailable}` : 'No checkpoint at or before this step.';
    return (
      <footer class="checkpoint dim">
        <p>
          <Sentence text={why} />
        </p>
      </footer>
    );
  }
  const fork = shellQuote('herdlens', 'fork', runId, '--from', String(checkpoint.seq));
  return (
    <footer class="checkpoint">
      <h4>Checkpoint {checkpoint.turn === 0 ? 'at the start' : `after ${plural(checkpoint.turn, 'turn')}`}</h4>
      <ShellCommand label="Replay" command={shellQuote('herdlens', 'replay', runId)} />
      <ShellCommand label="Fork" command={`${fork} --model MODEL`} />
    </footer>
  );
}
