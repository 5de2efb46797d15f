import { render, type VNode } from 'preact';
import { type Address, formatAddress, VIEWS, type View } from '#server/model/api/address.ts';
import { InterceptView } from './intercept/view.tsx';
import { currentAddress, go, lastPlaceIn } from './lib/address.ts';
import { FleetContext, keepPolling, useFleet } from './lib/hub-state.ts';
import { type Bindings, useKeys } from './lib/keys.ts';
import { OverviewView } from './overview/view.tsx';
import { RecapView } from './recap/view.tsx';
import { SessionsView } from './sessions/view.tsx';
import { Frame } from './shell/frame.tsx';
import { Status } from './shell/status.tsx';
import { SystemPromptsView } from './system-prompts/view.tsx';
import { TimelineView } from './timeline/view.tsx';
import { WasteView } from './waste/view.tsx';

const PAGES: Record<View, [title: string, page: () => VNode]> = {
  overview: ['Overview', OverviewView],
  sessions: ['Sessions', SessionsView],
  timeline: ['Timeline', TimelineView],
  'system-prompts': ['System prompts', SystemPromptsView],
  intercept: ['Intercept', InterceptView],
  waste: ['Waste', WasteView],
  recap: ['Recap', RecapView],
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
  const fleet = useFleet();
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
