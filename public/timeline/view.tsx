import type { VNode } from 'preact';
import { type Address, formatAddress } from '#server/model/api/address.ts';
import type { Page, RunDetail, RunRow } from '#server/model/api/runs.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatTime, plural } from '#server/model/format.ts';
import { currentAddress, go, move, useDefaultRun } from '../lib/address.ts';
import { useResource } from '../lib/resource.ts';
import { Choice } from '../ui/parts.tsx';
import { NoRuns, RunHeading } from '../ui/run.tsx';
import { Loaded } from '../ui/states.tsx';
import { Beside } from './beside.tsx';
import { Timeline } from './timeline.tsx';

const LAYOUTS = { alone: 'Alone', beside: 'Beside its parent' };
const MOST_BUTTONS = 2;

function besideParent(run: string): Address {
  return { view: 'timeline', run, beside: 'fork' };
}

function Forks({ forks }: { forks: RunRow[] }): VNode {
  if (forks.length > MOST_BUTTONS) {
    return (
      <select aria-label="Forks" value="" onChange={({ currentTarget }) => go(besideParent(currentTarget.value))}>
        <option value="" disabled>
          {plural(forks.length, 'fork')}
        </option>
        {forks.map(({ id, parent, model, startedAt }) => (
          <option key={id} value={id}>
            {joinFacts(parent?.model ?? model, `from ${parent?.seq}`, formatTime(startedAt), id)}
          </option>
        ))}
      </select>
    );
  }
  return (
    <>
      {forks.map(({ id, parent }) => (
        <a key={id} class="button" href={formatAddress(besideParent(id))}>
          Beside {parent?.model ?? `the fork from ${parent?.seq}`}
        </a>
      ))}
    </>
  );
}

function RunTimeline({ run }: { run: RunDetail }): VNode {
  const { beside } = currentAddress.use();
  const parentId = run.kind === 'fork' && run.hasParent ? run.parent?.runId : undefined;
  return (
    <>
      <div class="toolbar">
        <RunHeading run={run} />
        <Forks forks={run.children.filter(({ kind }) => kind === 'fork')} />
        {run.kind === 'fork' && !run.hasParent && <span class="dim">Its parent is not in the store.</span>}
        {parentId && (
          <Choice
            label="Layout"
            options={LAYOUTS}
            value={beside ? 'beside' : 'alone'}
            onChange={(layout) => move({ beside: layout === 'beside' ? 'fork' : undefined, seq: undefined })}
          />
        )}
      </div>
      {beside && parentId ? <Beside fork={run} parentId={parentId} /> : <Timeline run={run} />}
    </>
  );
}

export function TimelineView(): VNode {
  const { run } = currentAddress.use();
  const newest = useResource<Page<RunRow>>(run ? null : '/runs?limit=1');
  const detail = useResource<RunDetail>(run ? `/runs/${encodeURIComponent(run)}` : null);
  useDefaultRun(newest.data?.items[0]?.id);
  if (run) return <Loaded of={detail}>{(data) => <RunTimeline run={data} />}</Loaded>;
  return <Loaded of={newest}>{({ items }) => items.length === 0 && <NoRuns />}</Loaded>;
}
