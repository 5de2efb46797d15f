import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { TurnDetail } from '#server/model/api/turns.ts';
import { cacheHit, spendOfTurn } from '#server/model/cost.ts';
import { formatLane } from '#server/model/events/core.ts';
import { formatDuration, formatPercent, formatTime, formatTokens } from '#server/model/format.ts';
import { contextShare, durationMs, firstTokenMs, type Turn } from '#server/model/turn.ts';
import { currentAddress, move } from '../lib/address.ts';
import { useKeys } from '../lib/keys.ts';
import { type Resource, useResource } from '../lib/resource.ts';
import { Choice, chosen, cycled, Money, Pane, Stat, Tag } from '../ui/parts.tsx';
import { Loaded } from '../ui/states.tsx';
import { ContextTab } from './context.tsx';
import { Conversation } from './conversation.tsx';
import { FilesTab } from './files.tsx';
import { RawTab } from './raw.tsx';
import { UsageTab } from './usage.tsx';

interface TurnProps {
  turnId: string;
  /** Of its run. */
  revision: number;
  /** A saved file holds no whole requests. */
  isSaved?: boolean;
}

const TABS = {
  conversation: 'Messages',
  usage: 'Usage',
  context: 'Context',
  files: 'Files',
  request: 'Request',
  response: 'Response',
};
const SAVED_TABS = { conversation: TABS.conversation, usage: TABS.usage, files: TABS.files };
type Tab = keyof typeof TABS;

export function OutcomeTag({ turn: { outcome, status } }: { turn: Turn }): VNode | null {
  if (outcome === 'done') return null;
  if (outcome === 'open') return <Tag tone="accent">streaming</Tag>;
  return <Tag tone={outcome === 'aborted' ? 'warn' : 'high'}>{(status ?? 0) >= 400 ? `HTTP ${status}` : outcome}</Tag>;
}

function Heading({ detail: { turn, originalSeq } }: { detail: TurnDetail }): VNode {
  const { usage, window } = turn;
  const time = (ms: number | null): string => (ms === null ? '—' : formatDuration(ms));
  return (
    <>
      <div class="line">
        <h2>{turn.model ?? 'Unknown model'}</h2>
        {turn.lane.kind !== 'main' && <Tag>{formatLane(turn.lane)}</Tag>}
        {turn.source === 'transcript' && <Tag>imported</Tag>}
        {turn.replayed && <Tag>replayed</Tag>}
        {originalSeq !== null && <Tag tone="warn">edited</Tag>}
        <OutcomeTag turn={turn} />
        <span class="dim push">{formatTime(turn.startedAt)}</span>
      </div>
      <div class="stats">
        <Stat label="Cost">
          <Money of={spendOfTurn(turn.cost)} />
        </Stat>
        <Stat
          label="Context"
          note={window ? `of ${formatTokens(window.tokens)}${window.source === 'assumed' ? '?' : ''}` : false}
        >
          {formatPercent(contextShare(turn))}
        </Stat>
        <Stat label="Cache hit">{formatPercent(usage && cacheHit(usage))}</Stat>
        <Stat label="Output">{usage ? formatTokens(usage.output) : '—'}</Stat>
        <Stat label="First token">{time(firstTokenMs(turn))}</Stat>
        <Stat label="Duration">{time(durationMs(turn))}</Stat>
      </div>
    </>
  );
}

function TabBody({
  tab,
  detail,
  revision,
  isSaved,
}: Omit<TurnProps, 'turnId'> & { tab: Tab; detail: TurnDetail }): VNode {
  switch (tab) {
    case 'conversation':
      return <Conversation detail={detail} isSaved={isSaved} />;
    case 'usage':
      return <UsageTab turn={detail.turn} />;
    case 'context':
      return <ContextTab turn={detail.turn} />;
    case 'files':
      return <FilesTab turn={detail.turn} revision={revision} />;
    default:
      return <RawTab detail={detail} side={tab} />;
  }
}

/** A turn that has ended, and whose calls are all answered, is not read again however its run goes on. */
export function useTurn(turnId: string, revision: number): Resource<TurnDetail> {
  const seen = useMemo(() => ({ revision, isFinal: false }), [turnId]);
  if (!seen.isFinal) seen.revision = revision;
  const resource = useResource<TurnDetail>(`/turns/${encodeURIComponent(turnId)}?outputs=once`, seen.revision);
  const { data } = resource;
  seen.isFinal = data !== undefined && data.turn.outcome !== 'open' && data.calls.every(({ result }) => result);
  return resource;
}

export function TurnView({ turnId, revision, isSaved }: TurnProps): VNode {
  const tabs = isSaved ? SAVED_TABS : TABS;
  const { tab: named, mark = '' } = currentAddress.use();
  const tab = chosen<Tab>(tabs, named);
  const show = (next: Tab): void => move({ tab: next });
  useKeys({ '[': ['tab', () => show(cycled(tabs, tab, -1))], ']': ['tab', () => show(cycled(tabs, tab, 1))] });
  const resource = useTurn(turnId, revision);
  return (
    <div class="detail">
      <header class="turn-heading">
        {resource.data && <Heading detail={resource.data} />}
        <Choice look="tabs" label="Parts of the turn" options={tabs} value={tab} onChange={show} />
      </header>
      <Pane label="Turn" place={`turn ${turnId} ${tab} ${mark}`}>
        <Loaded of={resource}>
          {(detail) => (
            <TabBody key={`${turnId} ${tab}`} tab={tab} detail={detail} revision={revision} isSaved={isSaved} />
          )}
        </Loaded>
      </Pane>
    </div>
  );
}
