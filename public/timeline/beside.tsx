// A fork and its parent, each from the checkpoint at which they part.
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { RunDetail, RunRow } from '#server/model/api/runs.ts';
import type { Step } from '#server/model/api/timeline.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { plural } from '#server/model/format.ts';
import { currentAddress, move } from '../lib/address.ts';
import { useResource } from '../lib/resource.ts';
import { Tag } from '../ui/parts.tsx';
import { Loaded } from '../ui/states.tsx';
import { Inspector } from './event.tsx';
import { StepList, useSteps } from './steps.tsx';

interface SideProps {
  side: 'parent' | 'fork';
  run: RunRow;
  steps: Step[];
  /** The steps are from before the two parted, since it has none after. */
  isEarlier?: boolean;
}

/** The steps from a request on, with its prompt. Snapshots are left out, since they would misalign the two lists. */
function since(steps: Step[], request: Step | undefined): Step[] {
  if (!request) return [];
  const prompt = steps.filter(({ kind, turnId }) => kind === 'prompt' && turnId === request.turnId);
  return [...prompt, ...steps.slice(steps.indexOf(request)).filter(({ kind }) => kind !== 'fs.snapshot')];
}

function isMainRequest({ kind, lane }: Step): boolean {
  return kind === 'model.request' && lane === 'main';
}

function parentSide(run: RunRow, steps: Step[], partedAt: number | null | undefined): SideProps {
  const next = steps.find((step) => step.seq === partedAt && isMainRequest(step));
  if (next) return { side: 'parent', run, steps: since(steps, next) };
  const lastPrompt = steps.findLast(({ kind }) => kind === 'prompt');
  const request = steps.find((step) => isMainRequest(step) && step.turnId === lastPrompt?.turnId);
  return { side: 'parent', run, steps: since(steps, request ?? steps.findLast(isMainRequest)), isEarlier: true };
}

function Side({ side, run, steps, isEarlier }: SideProps): VNode {
  const { beside, seq } = currentAddress.use();
  const answers = steps.filter(({ kind }) => kind === 'model.response');
  const failures = steps.filter(({ failed }) => failed).length;
  const counts = joinFacts(plural(answers.length, 'turn'), failures > 0 && plural(failures, 'failure'));
  return (
    <div class="column">
      <header>
        <Tag tone={side === 'fork' ? 'accent' : undefined}>{side}</Tag>
        <b class="clip">{run.parent?.model ?? run.model ?? run.id}</b>
      </header>
      <header>
        <span class="dim clip">{isEarlier ? 'Its last prompt, before the fork' : counts}</span>
      </header>
      <StepList
        label={`Events of the ${side}`}
        steps={steps}
        origin={steps[0]?.at ?? 0}
        selected={beside === side ? (seq ?? steps[0]?.seq.toString()) : undefined}
        onSelect={(step) => move({ beside: side, seq: String(step.seq) })}
      />
    </div>
  );
}

function Pair({ parent, fork }: { parent: RunRow; fork: RunRow }): VNode {
  const { beside, seq } = currentAddress.use();
  const ofParent = useSteps(parent).data;
  const ofFork = useSteps(fork).data;
  const sides = useMemo((): SideProps[] => {
    if (!ofParent || !ofFork) return [];
    const firstLive = ofFork.find((step) => isMainRequest(step) && !step.replayed);
    return [
      parentSide(parent, ofParent, fork.parent?.seq),
      { side: 'fork', run: fork, steps: since(ofFork, firstLive) },
    ];
  }, [ofParent, ofFork]);
  const active = sides.find(({ side }) => side === beside);
  const step = active?.steps.find((each) => String(each.seq) === seq) ?? active?.steps[0];
  return (
    <div class="columns thirds">
      {sides.map((side) => (
        <Side key={side.side} {...side} />
      ))}
      {active && step && <Inspector run={active.run} step={step} />}
    </div>
  );
}

export function Beside({ fork, parentId }: { fork: RunRow; parentId: string }): VNode {
  const parent = useResource<RunDetail>(`/runs/${parentId}`);
  return <Loaded of={parent}>{(data) => <Pair parent={data} fork={fork} />}</Loaded>;
}
