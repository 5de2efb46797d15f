import type { VNode } from 'preact';
import type { HeldRequest } from '#server/model/api/intercept.ts';
import type { RunRow } from '#server/model/api/runs.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { currentAddress, move, useDefaultRun } from '../lib/address.ts';
import { armedRuns, changes, useLaunchExample } from '../lib/hub-state.ts';
import { useKeys } from '../lib/keys.ts';
import { usePages, useResource } from '../lib/resource.ts';
import { folderName, runTitle } from '../lib/words.ts';
import { List } from '../ui/list.tsx';
import { Choice, Tag } from '../ui/parts.tsx';
import { RunDot } from '../ui/run.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { type Arming, setArming } from './arming.tsx';
import { Editor } from './editor.tsx';

const ARMINGS: Record<Arming, string> = { off: 'Off', all: 'Every request', prompts: 'New prompts only' };

function Held({ runId, id }: { runId: string; id: number }): VNode {
  const request = useResource<HeldRequest & { body: string }>(`/runs/${runId}/held/${id}`, null);
  return <Loaded of={request}>{(data) => <Editor runId={runId} request={data} />}</Loaded>;
}

function InterceptPanel({ runId }: { runId: string }): VNode {
  const armed = armedRuns.use().find((run) => run.runId === runId);
  const [held] = armed?.held ?? [];
  useKeys({ i: ['arm', () => void setArming(runId, armed ? 'off' : 'all')] });
  const waiting = armed
    ? { title: 'Armed', why: 'Its next request will wait here. If you leave it, it goes on unchanged.' }
    : { title: 'Not armed', why: 'Press `i` to hold its requests before the provider sees them.' };
  return (
    <div class="detail">
      <div class="toolbar">
        <span class="dim">Hold</span>
        <Choice
          label="What to hold"
          options={ARMINGS}
          value={armed?.hold ?? 'off'}
          onChange={(arming) => void setArming(runId, arming)}
        />
      </div>
      {held ? <Held key={`${runId} ${held.id}`} runId={runId} id={held.id} /> : <Empty {...waiting} />}
    </div>
  );
}

export function InterceptView(): VNode {
  const armed = armedRuns.use();
  const { run: named } = currentAddress.use();
  const runs = usePages<RunRow>('/runs?show=live', changes.use());
  const items = runs.data?.items ?? [];
  const selected = items.find(({ id }) => id === named) ?? items.find(({ id }) => id === armed[0]?.runId) ?? items[0];
  useDefaultRun(selected?.id);
  const stateOf = ({ id }: RunRow): VNode | undefined => {
    const count = armed.find(({ runId }) => runId === id)?.held.length;
    return count === undefined ? undefined : (
      <Tag tone={count > 0 ? 'warn' : 'accent'}>{count > 0 ? `${count} held` : 'armed'}</Tag>
    );
  };
  const launchExample = useLaunchExample();
  return (
    <Loaded of={runs}>
      {() => {
        if (!selected)
          return (
            <Empty
              title="No run is live"
              why={`Start an agent with ${launchExample}, then arm it here to edit its requests.`}
            />
          );
        return (
          <div class="columns">
            <div class="column runs">
              <header>
                <h3>Live runs</h3>
              </header>
              <List
                label="Live runs"
                items={items}
                rowHeight={52}
                keyOf={({ id }) => id}
                selected={selected.id}
                onSelect={({ id }) => move({ run: id })}
              >
                {(run) => (
                  <>
                    <div class="line">
                      <RunDot run={run} />
                      <span class="clip name">{runTitle(run)}</span>
                      {stateOf(run)}
                    </div>
                    <div class="line second">
                      <span class="clip">{joinFacts(run.agent, folderName(run.project), run.model)}</span>
                    </div>
                  </>
                )}
              </List>
            </div>
            <InterceptPanel runId={selected.id} />
          </div>
        );
      }}
    </Loaded>
  );
}
