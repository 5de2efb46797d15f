import type { VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { CacheOverview, SpendReport } from '#server/model/api/overview.ts';
import type { Spend } from '#server/model/cost.ts';
import { formatPercent, plural } from '#server/model/format.ts';
import type { Footprint } from '#server/model/insights.ts';
import type { QuotaCard } from '#server/model/ledger.ts';
import { currentAddress, move } from '../lib/address.ts';
import { useNow } from '../lib/clock.tsx';
import { FleetContext } from '../lib/hub-state.ts';
import { useKeys } from '../lib/keys.ts';
import { useResource } from '../lib/resource.ts';
import { TIMEZONE, withQuery } from '../lib/source.ts';
import { Card, Choice, chosen, cycled, Money, Stat } from '../ui/parts.tsx';
import { Loaded, Sentence } from '../ui/states.tsx';
import { Agents } from './agents.tsx';
import { Capabilities, Misses, MORE_MISSES } from './insights.tsx';
import { Quotas } from './quotas.tsx';
import { Spending } from './spend.tsx';

const SPLITS = { model: 'Model', project: 'Project', branch: 'Branch', agent: 'Agent' };
const PERIODS = { 7: '7 d', 30: '30 d', 90: '90 d' } as Record<string, string>;
const FIRST_MISSES = 6;
const NOTHING: Spend = { costUsd: 0, confidence: 'exact' };

export function OverviewView(): VNode {
  const address = currentAddress.use();
  const by = chosen(SPLITS, address.by);
  const days = chosen(PERIODS, address.days ?? '30');
  const now = useNow(5000);
  const [limit, setLimit] = useState(FIRST_MISSES);
  const fleet = useContext(FleetContext);
  const spend = useResource<SpendReport>(withQuery('/spend', { by, days, timezone: TIMEZONE }));
  const quota = useResource<{ cards: QuotaCard[] }>('/quota');
  // These read requests, so they wait for the rest.
  const isUp = [fleet, quota].every(({ data, error }) => data ?? error);
  const cache = useResource<CacheOverview>(isUp ? withQuery('/cache', { days, limit, timezone: TIMEZONE }) : null);
  const footprint = useResource<Footprint>(isUp ? '/footprint' : null);
  useKeys({
    b: ['split spend', () => move({ by: cycled(SPLITS, by, 1) })],
    d: ['period', () => move({ days: cycled(PERIODS, days, 1) })],
  });
  const unknown = fleet.error && '—';
  const needingUser = fleet.data?.agents.filter(({ attention }) => attention === 'needs-you').length ?? 0;

  return (
    <div class="page">
      <div class="overview">
        <div class="stats headline">
          <Stat label="Live agents" note={needingUser > 0 && `${plural(needingUser, 'needs', 'need')} you`}>
            {fleet.data?.agents.length ?? unknown}
          </Stat>
          <Stat label="Today">{fleet.data ? <Money of={fleet.data.today} /> : unknown}</Stat>
          <Stat label="Burn rate" note={fleet.data && 'an hour'}>
            {fleet.data ? <Money of={fleet.data.perHour} /> : unknown}
          </Stat>
          <Stat label={`Last ${days} days`} note={spend.data && plural(spend.data.totals.turns, 'turn')}>
            {spend.data && <Money of={spend.data.totals.turns > 0 ? spend.data.totals : NOTHING} />}
          </Stat>
          <Stat
            label="Saved by the cache"
            note={cache.data?.hitRate != null && `${formatPercent(cache.data.hitRate)} hit`}
          >
            {cache.data && <Money of={cache.data.saved} />}
          </Stat>
        </div>
        <Card title="Agents">
          {fleet.error ? (
            <p class="note">
              <Sentence text={fleet.error} />
            </p>
          ) : (
            <Loaded of={fleet}>{({ agents }) => <Agents agents={agents} now={now} />}</Loaded>
          )}
        </Card>
        <Card
          title="Spend"
          aside={
            <div class="line">
              <Choice label="Period" options={PERIODS} value={days} onChange={(next) => move({ days: next })} />
              <Choice label="Split by" options={SPLITS} value={by} onChange={(next) => move({ by: next })} />
            </div>
          }
        >
          <Loaded of={spend}>{(report) => <Spending report={report} days={Number(days)} />}</Loaded>
        </Card>
        <Card title="Quota">
          <Loaded of={quota}>{({ cards }) => <Quotas cards={cards} now={now} />}</Loaded>
        </Card>
        <Card title="Costliest cache misses" aside={<span class="dim">last {days} days</span>}>
          <Loaded of={cache}>
            {(data) => <Misses cache={data} now={now} onMore={() => setLimit(limit + MORE_MISSES)} />}
          </Loaded>
        </Card>
        <Card title="Capability Footprint" aside={<span class="dim">last 7 days, estimated</span>}>
          <Loaded of={footprint}>{(data) => <Capabilities footprint={data} />}</Loaded>
        </Card>
      </div>
    </div>
  );
}
