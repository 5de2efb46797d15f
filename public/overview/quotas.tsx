import type { VNode } from 'preact';
import { joinFacts } from '#server/model/events/core.ts';
import { ago, formatDuration, formatPercent } from '#server/model/format.ts';
import { type ForecastWindow, formatQuotaWindow, type QuotaCard } from '#server/model/ledger.ts';
import { quotaBand } from '#server/model/quota.ts';
import { Meter } from '../ui/parts.tsx';
import { Sentence } from '../ui/states.tsx';

function Window({ window, now }: { window: ForecastWindow; now: number }): VNode {
  const { used, resetsAt, hasReset, fullAt } = window;
  const name = <span class="dim">{formatQuotaWindow(window)}</span>;
  if (hasReset)
    return (
      <div class="window">
        {name}
        <span class="dim">has reset since the last reading</span>
      </div>
    );
  const inTime = (at: number): string => formatDuration(Math.max(1000, at - now));
  return (
    <div class="window">
      {name}
      <Meter share={used} tone={quotaBand(used)} />
      <span class="figure">{formatPercent(used)}</span>
      <small class={fullAt === null ? 'dim' : 'warn'}>
        {joinFacts(
          fullAt !== null && `full in ${inTime(fullAt)} at this rate`,
          resetsAt !== null && `resets in ${inTime(resetsAt)}`,
        )}
      </small>
    </div>
  );
}

export function Quotas({ cards, now }: { cards: QuotaCard[]; now: number }): VNode {
  return (
    <div class="quotas">
      {cards.map(({ agent, account, plan, unlimited, windows, readAt, unavailable }) => (
        <div key={`${agent} ${account}`}>
          <div class="line">
            <b>{agent}</b>
            <span class="dim clip">{joinFacts(account !== 'default' && account, plan, unlimited && 'unlimited')}</span>
            {readAt !== null && <small class="dim">read {ago(readAt, now)}</small>}
          </div>
          {windows.map((window) => (
            <Window key={formatQuotaWindow(window)} window={window} now={now} />
          ))}
          {unavailable && (
            <p class="note">
              <Sentence text={unavailable} />
            </p>
          )}
        </div>
      ))}
    </div>
  );
}
