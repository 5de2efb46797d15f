// One run in Intercept: what it holds, and the requests and drafts that it has.
import type { VNode } from 'preact';
import type { ArmedRun } from '#server/model/api/intercept.ts';
import { currentAddress, move } from '../lib/address.ts';
import { Countdown } from '../lib/clock.tsx';
import { armedRuns } from '../lib/hub-state.ts';
import { useKeys } from '../lib/keys.ts';
import { useResource } from '../lib/resource.ts';
import { Choice } from '../ui/parts.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { type Arming, setArming } from './arming.tsx';
import { drafts, type WholeRequest } from './drafts.ts';
import { Editor } from './editor.tsx';
import { Carried, outcomeSentence } from './outcome.tsx';

const ARMINGS: Record<Arming, string> = { off: 'Off', all: 'Every request', prompts: 'New prompts only' };

const STATES = {
  armed: {
    title: 'Armed',
    why: 'Its next request will wait here. If you leave it, it goes on unchanged. Side calls, such as the one for a title, are not held, and may carry your prompt.',
  },
  off: { title: 'Not armed', why: 'Press `i` to hold its requests before the provider sees them.' },
  ended: { title: 'This run has ended', why: 'It has no more requests to hold.' },
};

function Request({ runId, id, armed }: { runId: string; id: number; armed: ArmedRun | undefined }): VNode {
  const draft = drafts.use().find((each) => each.runId === runId && each.request.id === id);
  const loaded = useResource<WholeRequest>(draft ? null : `/runs/${runId}/held/${id}`, null);
  const isIt = (each: { id: number }): boolean => each.id === id;
  return (
    <Loaded of={draft ? { data: draft.request } : loaded}>
      {(request) => (
        <Editor
          runId={runId}
          request={request}
          saved={draft?.edit}
          held={armed?.held.find(isIt)}
          ended={armed?.ended.find(isIt)}
        />
      )}
    </Loaded>
  );
}

function Waiting({ armed, isLive }: { armed: ArmedRun | undefined; isLive: boolean }): VNode {
  const last = armed?.ended.at(-1);
  return (
    <div class="stack waiting">
      <Empty {...STATES[armed ? 'armed' : isLive ? 'off' : 'ended']} />
      {last && (
        <p class="callout accent" role="status">
          {outcomeSentence(last.id, last.outcome)}
        </p>
      )}
      <Carried by={last?.carriedBy ?? []} />
    </div>
  );
}

export function InterceptPanel({ runId, isLive }: { runId: string; isLive: boolean }): VNode {
  const armed = armedRuns.use().find((run) => run.runId === runId);
  const held = armed?.held ?? [];
  const drafted = drafts.use().flatMap((draft) => (draft.runId === runId ? draft.request : []));
  const ids = [...new Set([...held, ...drafted].map(({ id }) => id))].sort((left, right) => left - right);
  const named = Number(currentAddress.use().held);
  // An older request can be held later than the one that is being edited.
  const shown = ids.includes(named) ? named : (drafted.at(-1)?.id ?? ids[0]);
  const step = (by: number): void => move({ held: ids.at((ids.indexOf(shown ?? 0) + by) % ids.length)?.toString() });
  useKeys({
    i: ['arm', () => void setArming(runId, armed ? 'off' : 'all')],
    n: ['request', () => step(1)],
    N: ['request', () => step(-1)],
  });
  return (
    <div class="detail">
      {isLive && (
        <div class="toolbar">
          <span class="dim">Hold</span>
          <Choice
            label="What to hold"
            options={ARMINGS}
            value={armed?.hold ?? 'off'}
            onChange={(arming) => void setArming(runId, arming)}
          />
        </div>
      )}
      {ids.length > 1 && (
        <fieldset class="toolbar" aria-label="Requests">
          {ids.map((id) => {
            const releasesAt = held.find((request) => request.id === id)?.releasesAt;
            return (
              <button key={id} type="button" aria-pressed={id === shown} onClick={() => move({ held: String(id) })}>
                Request {id} · {releasesAt === undefined ? 'draft' : <Countdown to={releasesAt} />}
              </button>
            );
          })}
        </fieldset>
      )}
      {shown === undefined ? (
        <Waiting armed={armed} isLive={isLive} />
      ) : (
        <Request key={`${runId} ${shown}`} runId={runId} id={shown} armed={armed} />
      )}
    </div>
  );
}
