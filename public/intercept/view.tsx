import type { VNode } from 'preact';
import type { RunRow } from '#server/model/api/runs.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { currentAddress, move, useDefaultRun } from '../lib/address.ts';
import { armedRuns, useLaunchExample } from '../lib/hub-state.ts';
import { projectNamer } from '../lib/project-names.ts';
import { usePages } from '../lib/resource.ts';
import { runTitle } from '../lib/words.ts';
import { List } from '../ui/list.tsx';
import { Tag } from '../ui/parts.tsx';
import { RunDot } from '../ui/run.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { drafts } from './drafts.ts';
import { InterceptPanel } from './panel.tsx';

/** The runs that were listed last. One that ends stays while it is selected or has a draft. */
let listed: RunRow[] = [];

function HoldTag({ run: { id, live } }: { run: RunRow }): VNode | null {
  const count = armedRuns.use().find(({ runId }) => runId === id)?.held.length;
  const hasDraft = drafts.use().some(({ runId }) => runId === id);
  if (count) return <Tag tone="warn">{count} held</Tag>;
  if (hasDraft) return <Tag tone="high">draft</Tag>;
  if (count === 0) return <Tag tone="accent">armed</Tag>;
  return live ? null : <Tag>ended</Tag>;
}

function Runs({ live }: { live: RunRow[] }): VNode {
  const { run: named } = currentAddress.use();
  const kept = [named, ...drafts.use().map(({ runId }) => runId)];
  const ended = listed.filter(({ id }) => kept.includes(id) && !live.some((run) => run.id === id));
  listed = [...live, ...ended.map((run) => ({ ...run, live: false }))].sort((a, b) => b.startedAt - a.startedAt);
  const [firstArmed] = armedRuns.use();
  const selected =
    listed.find(({ id }) => id === named) ?? listed.find(({ id }) => id === firstArmed?.runId) ?? live[0] ?? listed[0];
  useDefaultRun(selected?.id);
  const nameOf = projectNamer(listed.map(({ project }) => project));
  const why = `Start an agent with ${useLaunchExample()}, then arm it here to edit its requests.`;
  if (!selected) return <Empty title="No run is live" why={why} />;
  return (
    <div class="columns">
      <div class="column runs">
        <header>
          <h3>Live runs</h3>
        </header>
        <List
          label="Live runs"
          items={listed}
          rowHeight={52}
          keyOf={({ id }) => id}
          selected={selected.id}
          onSelect={({ id }) => move({ run: id, held: undefined })}
        >
          {(run) => (
            <>
              <div class="line">
                <RunDot run={run} />
                <span class="clip name">{runTitle(run)}</span>
                <HoldTag run={run} />
              </div>
              <div class="line second">
                <span class="clip">{joinFacts(run.agent, nameOf(run.project), run.model)}</span>
              </div>
            </>
          )}
        </List>
      </div>
      <InterceptPanel runId={selected.id} isLive={selected.live} />
    </div>
  );
}

export function InterceptView(): VNode {
  return <Loaded of={usePages<RunRow>('/runs?show=live')}>{({ items }) => <Runs live={items} />}</Loaded>;
}
