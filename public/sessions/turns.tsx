// A run's model calls: their list, and the chosen one.
import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { RunDetail, TurnRow } from '#server/model/api/runs.ts';
import { cacheHit, spendOfTurn } from '#server/model/cost.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatDuration, formatPercent, formatTokens, plural } from '#server/model/format.ts';
import { promptName } from '#server/model/prompt.ts';
import { durationMs, type Turn } from '#server/model/turn.ts';
import { currentAddress, keepPlace, move } from '../lib/address.ts';
import { seek, useKeys } from '../lib/keys.ts';
import { subjectOf } from '../lib/words.ts';
import { OutcomeTag, TurnView } from '../turn/detail.tsx';
import { showToast } from '../ui/copy.tsx';
import { List } from '../ui/list.tsx';
import { Money, Tag } from '../ui/parts.tsx';
import { Empty } from '../ui/states.tsx';
import { type LaneGroup, laneKey, lanesOf } from './lanes.ts';
import { readHit, useFollowUntilScrolled } from './place.ts';

/** A turn's calls get their results a few turns later at most. */
const UNSETTLED_TURNS = 20;
const LONG_GAP_MS = 5 * 60_000;

/** How many of a run's turns, from its start, can no longer change. */
export function settledCount(turns: Pick<Turn, 'outcome'>[]): number {
  const open = turns.findIndex(({ outcome }) => outcome === 'open');
  return Math.max(0, Math.min(turns.length - UNSETTLED_TURNS, open < 0 ? turns.length : open));
}

function TurnSummary({
  turn: { prompt, promptNumber, calls, lane, outcome, error, phases },
}: {
  turn: TurnRow;
}): VNode {
  const [call, ...more] = calls;
  if (prompt !== null)
    return (
      <span class="clip">
        <span class="figure dim">{promptNumber !== null && promptName(promptNumber)}</span> <b>{prompt}</b>
      </span>
    );
  if (lane.kind === 'side') return <span class="clip dim">{lane.label ?? 'side call'}</span>;
  if (outcome === 'open') return <span class="clip dim">{phases.at(-1)?.activity ?? 'waiting'}</span>;
  if (!call) return <span class="clip">{error ?? (outcome === 'done' ? 'Reply' : '')}</span>;
  return (
    <span class="clip">
      <span class="name">{call.name}</span>
      {more.length > 0 && ` +${more.length}`} <span class="dim">{subjectOf(call)}</span>
    </span>
  );
}

interface TurnItemProps {
  turn: TurnRow;
  before?: TurnRow;
  number: number;
  lane?: LaneGroup;
}

function TurnItem({ turn, before, number, lane }: TurnItemProps): VNode {
  const { usage, contextTokens } = turn;
  const took = durationMs(turn);
  const gap = before ? turn.startedAt - (before.endedAt ?? turn.startedAt) : 0;
  const isRetry = before?.lane.kind === turn.lane.kind && (before.outcome === 'error' || before.outcome === 'reset');
  const facts = joinFacts(
    turn.lane.kind === 'subagent' && lane?.name,
    isRetry && 'retry',
    contextTokens !== null && formatTokens(contextTokens),
    usage && `${formatPercent(cacheHit(usage))} cached`,
    took !== null && formatDuration(took),
  );
  return (
    <div class={turn.lane.kind === 'main' ? 'turn' : `turn laned ${lane?.tone}`}>
      <span class="figure dim">{number}</span>
      <div class="line">
        <TurnSummary turn={turn} />
        <Money of={spendOfTurn(turn.cost)} />
      </div>
      <div class="line second">
        <span class="clip">{facts}</span>
        {gap > LONG_GAP_MS && <Tag>after {formatDuration(gap)}</Tag>}
        {turn.upset && <Tag tone="warn">{turn.upset}</Tag>}
        {turn.replayed && <Tag>replayed</Tag>}
        {turn.calls.some(({ failed }) => failed) && <Tag tone="high">failed</Tag>}
        <OutcomeTag turn={turn} />
      </div>
    </div>
  );
}

export function ModelCalls({ run, turns: all }: { run: RunDetail; turns: TurnRow[] }): VNode {
  const { turn: selected, lane = '', hit, prompt } = currentAddress.use();
  const column = useRef<HTMLDivElement>(null);
  const follows = useFollowUntilScrolled(column);
  const lanes = useMemo(() => lanesOf(all), [all]);
  const indexes = useMemo(() => new Map(all.map((turn, index) => [turn, index])), [all]);
  const turns = lanes.find(({ key }) => key === lane)?.turns ?? all;
  const unanswered = turns.filter(({ outcome, usage }) => outcome === 'error' && !usage).length;
  const newest = turns.findLast((turn) => turn.lane.kind !== 'side') ?? turns.at(-1);
  useLayoutEffect(() => {
    if (selected && !follows) return;
    const beingRead = readHit(hit)?.turnId ?? turns.find(({ promptNumber }) => String(promptNumber) === prompt)?.id;
    move({ turn: ((!follows && beingRead) || newest?.id)?.toString() });
  }, [follows, newest?.id, selected === undefined]);

  const select = ({ id }: TurnRow): void => move({ turn: String(id), follow: undefined });
  function stepPrompt(by: 1 | -1): void {
    const at = turns.findIndex(({ id }) => String(id) === selected);
    const next = seek(turns, at, by, (turn) => turn.prompt !== null);
    if (next) {
      keepPlace('jumps');
      select(next);
    } else showToast(`There is no ${by > 0 ? 'later' : 'earlier'} prompt.`);
  }
  useKeys({ p: ['prompt', () => stepPrompt(1)], P: ['prompt', () => stepPrompt(-1)] });

  if (all.length === 0) return <Empty title={run.live ? 'No model call yet' : 'No model call was recorded'} />;
  return (
    <div class="columns">
      <div ref={column} class="column turns">
        <header>
          <h3>{joinFacts(plural(turns.length - unanswered, 'turn'), unanswered > 0 && `${unanswered} failed`)}</h3>
          {lanes.length > 1 && (
            <select
              class="push"
              aria-label="Lane"
              value={lane}
              onChange={({ currentTarget }) => move({ lane: currentTarget.value })}
            >
              <option value="">All lanes</option>
              {lanes.map(({ key, name }) => (
                <option key={key} value={key}>
                  {name}
                </option>
              ))}
            </select>
          )}
        </header>
        <List
          label="Turns"
          items={turns}
          rowHeight={48}
          selected={selected}
          keyOf={({ id }) => String(id)}
          onSelect={select}
        >
          {(turn) => {
            const index = indexes.get(turn) ?? 0;
            const group = lanes.find(({ key }) => key === laneKey(turn.lane));
            return <TurnItem turn={turn} before={all[index - 1]} number={index + 1} lane={group} />;
          }}
        </List>
      </div>
      {selected && <TurnView turnId={selected} revision={run.revision} />}
    </div>
  );
}
