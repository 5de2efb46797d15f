import { render, type VNode } from 'preact';
import { useContext, useEffect } from 'preact/hooks';
import { type Address, formatAddress, VIEWS, type View } from '#server/model/api/address.ts';
import type { FleetReport } from '#server/model/api/overview.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { plural } from '#server/model/format.ts';
import { InterceptView } from './intercept/view.tsx';
import { currentAddress, go, lastPlaceIn } from './lib/address.ts';
import { Countdown, useNow } from './lib/clock.tsx';
import { armedRuns, changes, connection, FleetContext, keepPolling } from './lib/hub-state.ts';
import { type Bindings, useKeys } from './lib/keys.ts';
import { useResource } from './lib/resource.ts';
import { OverviewView } from './overview/view.tsx';
import { PromptsView } from './prompts/view.tsx';
import { SessionsView } from './sessions/view.tsx';
import { Frame } from './shell/frame.tsx';
import { TimelineView } from './timeline/view.tsx';
import { Money } from './ui/parts.tsx';
import { CACHE_WARNING_MS } from './ui/run.tsx';
import { Sentence } from './ui/states.tsx';
import { WasteView } from './waste/view.tsx';

const TROUBLES = {
  offline: 'The hub is away. Run `herdlens open`.',
  'signed-out': 'Signed out. Run `herdlens open`.',
};

/** What matters in any view. The urgent part goes into the tab's title too, for a page in the background. */
function Status({ page }: { page: string }): VNode {
  const state = connection.use();
  const fleet = useContext(FleetContext).data;
  const now = useNow(5000);
  const held = armedRuns.use().flatMap(({ runId, held }) => held.map((request) => ({ runId, ...request })));
  const [first] = held;
  const needingUser = fleet?.agents.filter(({ attention }) => attention === 'needs-you').length ?? 0;
  const needs = needingUser > 0 && `${plural(needingUser, 'needs', 'need')} you`;
  const isCooling = fleet?.agents.some(({ cacheColdAt: at }) => at !== null && at > now && at - now < CACHE_WARNING_MS);
  const urgent = joinFacts(first && `${held.length} held`, needs, isCooling && 'cache expiring');
  const title = `${urgent && `(${urgent}) `}${page} · herdlens`;
  useEffect(() => {
    document.title = title;
  }, [title]);

  if (state !== 'live')
    return (
      <div class="line push" role="status">
        <span class="high clip">
          <Sentence text={TROUBLES[state]} />
        </span>
      </div>
    );
  return (
    <div class="line push">
      {first && (
        <a class="tag warn" href={formatAddress({ view: 'intercept', run: first.runId })}>
          {held.length} held · <Countdown to={first.releasesAt} />
        </a>
      )}
      {needs && (
        <a class="tag high" href={formatAddress({ view: 'overview' })}>
          {needs}
        </a>
      )}
      {fleet?.today.costUsd ? (
        <small class="dim">
          today <Money of={fleet.today} /> · <Money of={fleet.perHour} />
          /h
        </small>
      ) : null}
    </div>
  );
}

const PAGES: Record<View, [title: string, page: () => VNode]> = {
  overview: ['Overview', OverviewView],
  sessions: ['Sessions', SessionsView],
  timeline: ['Timeline', TimelineView],
  prompts: ['System prompts', PromptsView],
  intercept: ['Intercept', InterceptView],
  waste: ['Waste', WasteView],
};

/** A view opens as it was left, but the run being read goes along to it. */
function addressIn(view: View): Address {
  return lastPlaceIn(view, ['sessions', 'timeline', 'intercept'].includes(view) ? currentAddress.get().run : undefined);
}

function Dashboard(): VNode {
  const { view } = currentAddress.use();
  useKeys(
    Object.fromEntries(VIEWS.map((each, index) => [index + 1, ['view', () => go(addressIn(each))]])) satisfies Bindings,
  );
  const fleet = useResource<FleetReport>('/fleet', `${changes.use()} ${useNow(5000)}`);
  const [title, Page] = PAGES[view];
  const bar = (
    <>
      <nav>
        {VIEWS.map((each) => (
          <a key={each} href={formatAddress(addressIn(each))} aria-current={each === view ? 'page' : undefined}>
            {PAGES[each][0]}
          </a>
        ))}
      </nav>
      <Status page={title} />
    </>
  );
  return (
    <FleetContext.Provider value={fleet}>
      <Frame bar={bar}>
        <Page />
      </Frame>
    </FleetContext.Provider>
  );
}

void keepPolling();
render(<Dashboard />, document.body);
