import type { VNode } from 'preact';
import type { CacheOverview, FleetReport, SpendReport } from '../../server/model/api/overview.ts';
import { formatPercent, plural } from '../../server/model/format.ts';
import type { Footprint } from '../../server/model/insights.ts';
import type { QuotaCard } from '../../server/model/ledger.ts';
import { useNow } from '../lib/clock.ts';
import { useKeys } from '../lib/keys.ts';
import { here, move } from '../lib/place.ts';
import { changes } from '../lib/pulse.ts';
import { useResource } from '../lib/resource.ts';
import { withQuery } from '../lib/source.ts';
import { Card, Choice, chosen, cycled, Money, Stat } from '../ui/parts.tsx';
import { Loaded } from '../ui/states.tsx';
import { Agents } from './agents.tsx';
import { Capabilities, Misses } from './insights.tsx';
import { Quotas } from './quota.tsx';
import { Spending } from './spend.tsx';

const SPLITS = { model: 'Model', project: 'Project', agent: 'Agent' };
const DAYS = 30;

export function OverviewView(): VNode {
  const by = chosen(SPLITS, here.use().by);
  const now = useNow(5000);
  const stamp = changes.use();
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const fleet = useResource<FleetReport>('/fleet', `${stamp} ${now}`);
  const spend = useResource<SpendReport>(withQuery('/spend', { by, days: DAYS, timezone }), now);
  const quota = useResource<{ cards: QuotaCard[] }>('/quota', now);
  // These read requests, so they wait for the rest, and are renewed more rarely.
  const slowly = useNow(60_000);
  const isUp = fleet.data !== undefined && quota.data !== undefined;
  const cache = useResource<CacheOverview>(isUp ? '/cache' : null, slowly);
  const footprint = useResource<Footprint>(isUp ? '/footprint' : null, slowly);
  useKeys({
    b: ['split spend', () => move({ by: cycled(SPLITS, by, 1) })],
  });
  const needy = fleet.data?.agents.filter(({ attention }) => attention === 'needs-you').length ?? 0;

  return (
    <div class="page">
      <div class="overview">
        <div class="stats headline">
          <Stat label="Live agents" note={needy > 0 && `${plural(needy, 'needs', 'need')} you`}>
            {fleet.data?.agents.length}
          </Stat>
          <Stat label="Today">{fleet.data && <Money of={fleet.data.today} />}</Stat>
          <Stat label="Burn rate" note="an hour">
            {fleet.data && <Money of={fleet.data.perHour} />}
          </Stat>
          <Stat label={`Last ${DAYS} days`} note={spend.data && plural(spend.data.totals.turns, 'turn')}>
            {spend.data && <Money of={spend.data.totals} />}
          </Stat>
          <Stat
            label="Saved by the cache"
            note={cache.data?.hitRate != null && `${formatPercent(cache.data.hitRate)} hit`}
          >
            {cache.data && <Money of={cache.data.saved} />}
          </Stat>
        </div>
        <Card title="Agents">
          <Loaded of={fleet}>{({ agents }) => <Agents agents={agents} now={now} />}</Loaded>
        </Card>
        <Card
          title="Spend"
          aside={<Choice label="Split by" options={SPLITS} value={by} onChange={(next) => move({ by: next })} />}
        >
          <Loaded of={spend}>{(report) => <Spending report={report} days={DAYS} />}</Loaded>
        </Card>
        <Card title="Quota">
          <Loaded of={quota}>{({ cards }) => <Quotas cards={cards} now={now} />}</Loaded>
        </Card>
        <Card title="Costliest cache misses">
          <Loaded of={cache}>{(data) => <Misses cache={data} />}</Loaded>
        </Card>
        <Card title="Capability Footprint" aside={<span class="dim">last 7 days, estimated</span>}>
          <Loaded of={footprint}>{(data) => <Capabilities footprint={data} />}</Loaded>
        </Card>
      </div>
    </div>
  );
}
