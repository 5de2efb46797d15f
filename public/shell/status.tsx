import type { VNode } from 'preact';
import { useContext, useEffect } from 'preact/hooks';
import { formatAddress } from '#server/model/api/address.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { plural } from '#server/model/format.ts';
import { describeImport } from '#server/model/import-progress.ts';
import { Countdown, useNow } from '../lib/clock.tsx';
import { armedRuns, connection, FleetContext } from '../lib/hub-state.ts';
import { Money } from '../ui/parts.tsx';
import { CACHE_WARNING_MS } from '../ui/run.tsx';
import { Sentence } from '../ui/states.tsx';

const TROUBLES = {
  offline: {
    short: 'hub away',
    long: 'The hub is away, so this page is out of date. Run `herdlens open`. If its link has another port, use that link.',
  },
  'signed-out': { short: 'signed out', long: 'Signed out, so this page is out of date. Run `herdlens open`.' },
};

/** What matters in any view. The urgent part goes into the tab's title too, for a page in the background. */
export function Status({ page }: { page: string }): VNode {
  const state = connection.use();
  const trouble = state === 'live' ? undefined : TROUBLES[state];
  const fleet = useContext(FleetContext).data;
  const importing = fleet?.importing && describeImport(fleet.importing);
  const now = useNow(5000);
  const held = armedRuns.use().flatMap(({ runId, held }) => held.map((request) => ({ runId, ...request })));
  const [soonest] = held.toSorted((left, right) => left.releasesAt - right.releasesAt);
  const needingUser = fleet?.agents.filter(({ attention }) => attention === 'needs-you').length ?? 0;
  const needs = needingUser > 0 && `${plural(needingUser, 'needs', 'need')} you`;
  const isCooling = fleet?.agents.some(({ cacheColdAt: at }) => at !== null && at > now && at - now < CACHE_WARNING_MS);
  const urgent = trouble?.short ?? joinFacts(soonest && `${held.length} held`, needs, isCooling && 'cache expiring');
  const title = `${urgent && `(${urgent}) `}${page} · herdlens`;
  useEffect(() => {
    document.title = title;
  }, [title]);

  if (trouble)
    return (
      <div class="push">
        <p class="away" role="status">
          <Sentence text={trouble.long} />
        </p>
      </div>
    );
  return (
    <div class="line push status">
      {importing && (
        <span class="tag warn" title={importing[0]}>
          {importing[1]}
        </span>
      )}
      {soonest && (
        <a class="tag warn" href={formatAddress({ view: 'intercept', run: soonest.runId, held: String(soonest.id) })}>
          {held.length} held · <Countdown to={soonest.releasesAt} />
        </a>
      )}
      {needs && (
        <a class="tag high" href={formatAddress({ view: 'overview' })}>
          {needs}
        </a>
      )}
      {fleet?.today.costUsd ? (
        <>
          <small class="dim">
            today <Money of={fleet.today} />
          </small>
          <small class="dim">
            <Money of={fleet.perHour} />
            /h
          </small>
        </>
      ) : null}
    </div>
  );
}
