import { render, type VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { formatPlace, type Place, VIEWS, type View } from '../server/model/api/place.ts';
import { Countdown } from './intercept/editor.tsx';
import { InterceptView } from './intercept/view.tsx';
import { type Bindings, useKeys } from './lib/keys.ts';
import { go, here } from './lib/place.ts';
import { armedRuns, connection, keepPulse } from './lib/pulse.ts';
import { OverviewView } from './overview/view.tsx';
import { PromptsView } from './prompts/view.tsx';
import { SessionsView } from './sessions/view.tsx';
import { Frame } from './shell/frame.tsx';
import { TimelineView } from './timeline/view.tsx';
import { Sentence } from './ui/states.tsx';

const PAGES: Record<View, [title: string, page: () => VNode]> = {
  overview: ['Overview', OverviewView],
  sessions: ['Sessions', SessionsView],
  timeline: ['Timeline', TimelineView],
  prompts: ['Prompts', PromptsView],
  intercept: ['Intercept', InterceptView],
};

const TROUBLES = {
  offline: 'The hub is away. This page reconnects when `herdlens open` starts it.',
  'signed-out': 'Signed out. Run `herdlens open` for a new link.',
};

/** The run being read goes along to the next view. */
function placeIn(view: View): Place {
  return { view, run: view === 'overview' || view === 'prompts' ? undefined : here.get().run };
}

function Status(): VNode {
  const state = connection.use();
  const held = armedRuns.use().flatMap(({ runId, held }) => held.map((request) => ({ runId, ...request })));
  const [first] = held;
  const title = `${first ? `(${held.length} held) ` : ''}${PAGES[here.use().view][0]} · herdlens`;
  useEffect(() => {
    document.title = title;
  }, [title]);
  return (
    <div class="line push" role="status">
      {first && (
        <a class="tag warn" href={formatPlace({ view: 'intercept', run: first.runId })}>
          {held.length} held · <Countdown to={first.releasesAt} />
        </a>
      )}
      {state !== 'live' && (
        <span class="high clip">
          <Sentence text={TROUBLES[state]} />
        </span>
      )}
    </div>
  );
}

function Dashboard(): VNode {
  const { view } = here.use();
  useKeys(
    Object.fromEntries(VIEWS.map((each, index) => [index + 1, ['view', () => go(placeIn(each))]])) satisfies Bindings,
  );
  const [, Page] = PAGES[view];
  const bar = (
    <>
      <nav>
        {VIEWS.map((each) => (
          <a key={each} href={formatPlace(placeIn(each))} aria-current={each === view ? 'page' : undefined}>
            {PAGES[each][0]}
          </a>
        ))}
      </nav>
      <Status />
    </>
  );
  return (
    <Frame bar={bar}>
      <Page />
    </Frame>
  );
}

void keepPulse();
render(<Dashboard />, document.body);
