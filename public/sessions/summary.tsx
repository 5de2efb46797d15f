import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { formatAddress } from '#server/model/api/address.ts';
import type { RunStatus } from '#server/model/api/overview.ts';
import type { RunDetail, TurnRow } from '#server/model/api/runs.ts';
import { cacheHit, NO_USAGE, type Usage } from '#server/model/cost.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatCount, formatDuration, formatPercent, formatTime, formatTokens } from '#server/model/format.ts';
import { relationOf } from '#server/model/run.ts';
import { keepPlace, move, turnLink } from '../lib/address.ts';
import { useNow } from '../lib/clock.tsx';
import { useResource } from '../lib/resource.ts';
import { type Mark, nearest, Tracks } from '../timeline/tracks.tsx';
import { Columns, Legend } from '../ui/column-chart.tsx';
import { Reasons, WeatherTag } from '../ui/health.tsx';
import { Card, Meter, Money, Pane, Stat } from '../ui/parts.tsx';
import { CacheClock } from '../ui/run.tsx';
import { Loaded } from '../ui/states.tsx';
import { RunCommands } from './commands.tsx';
import { hasFailed, type LaneGroup, lanesOf } from './lanes.ts';

const SERIES: { name: string; tone: string; of(usage: Usage): number }[] = [
  { name: 'Cache read', tone: 'c1', of: ({ cacheRead }) => cacheRead },
  { name: 'Cache write', tone: 'c3', of: ({ cacheWrite5m, cacheWrite1h }) => cacheWrite5m + cacheWrite1h },
  { name: 'Input', tone: 'c4', of: ({ input }) => input },
  { name: 'Output', tone: 'c2', of: ({ output }) => output },
];
const MOST_COLUMNS = 160;

function showTurn(id: number | undefined): void {
  keepPlace();
  move({ turn: id?.toString() });
}

/** A column for each turn; in a long session, for the fullest of every few. */
function TokenChart({ turns }: { turns: TurnRow[] }): VNode {
  const each = Math.ceil(turns.length / MOST_COLUMNS);
  const shown = [...Map.groupBy(turns, (_, index) => Math.floor(index / each)).values()].map((few) =>
    few.reduce((fullest, turn) => ((turn.contextTokens ?? 0) > (fullest.contextTokens ?? 0) ? turn : fullest)),
  );
  const columns = shown.map(({ id, usage, contextTokens }) => ({
    title: contextTokens === null ? 'no usage reported' : `${formatTokens(contextTokens)} in context`,
    parts: SERIES.map(({ tone, of }) => ({ tone, value: of(usage ?? NO_USAGE) })),
    onPick: () => showTurn(id),
  }));
  return (
    <>
      <Columns label="Tokens of each main turn" columns={columns} format={formatTokens} />
      <Legend series={SERIES} />
    </>
  );
}

const SHOWN_TOOLS = 12;
const STATUS_MS = 5000;

function markOf(turn: TurnRow): Mark {
  return { from: turn.startedAt, to: turn.endedAt ?? turn.lastByteAt ?? turn.startedAt, failed: hasFailed(turn) };
}

function Lanes({ run, lanes }: { run: RunDetail; lanes: LaneGroup[] }): VNode {
  const tracks = useMemo(() => lanes.map((lane) => ({ ...lane, marks: lane.turns.map(markOf) })), [lanes]);
  const to = tracks.flatMap(({ marks }) => marks).reduce((latest, mark) => Math.max(latest, mark.to), run.startedAt);
  const turnsOf = (track: object): TurnRow[] => tracks.find((each) => each === track)?.turns ?? [];
  return (
    <Tracks
      tracks={tracks}
      origin={run.startedAt}
      from={run.startedAt}
      to={to}
      onPick={(at, track) => showTurn(nearest(turnsOf(track), at, markOf)?.id)}
    />
  );
}

function Tools({ tools }: Pick<RunDetail, 'tools'>): VNode {
  return (
    <div class="bars">
      {tools.slice(0, SHOWN_TOOLS).map(({ name, calls, failures }) => (
        <div key={name}>
          <span class="clip" title={name}>
            {name} {failures > 0 && <small class="high">{failures} failed</small>}
          </span>
          <Meter share={calls / (tools[0]?.calls ?? 1)} tone="c2" />
          <span class="figure">{formatCount(calls)}</span>
        </div>
      ))}
    </div>
  );
}

function RelatedRuns({ run: { parent, children, id, kind } }: { run: RunDetail }): VNode {
  const beside = (run: string): VNode => (
    <a href={formatAddress({ view: 'timeline', run, beside: 'fork' })}>side by side</a>
  );
  return (
    <table>
      <tbody>
        {parent && (
          <tr>
            <td>parent</td>
            <td class="wide">
              <a href={turnLink(parent.runId, undefined)}>{parent.runId}</a>
            </td>
            <td />
            <td>{kind === 'fork' && beside(id)}</td>
          </tr>
        )}
        {children.map((child) => (
          <tr key={child.id}>
            <td>{relationOf(child)}</td>
            <td class="wide">
              <a href={turnLink(child.id, undefined)}>{child.parent?.model ?? child.id}</a>
            </td>
            <td>
              <Money of={child} />
            </td>
            <td>{child.kind === 'fork' && beside(child.id)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Summary({ run, turns }: { run: RunDetail; turns: TurnRow[] }): VNode {
  const now = useNow(STATUS_MS);
  const status = useResource<RunStatus>(`/runs/${run.id}/status`, `${run.revision} ${run.live && now}`);
  const lanes = useMemo(() => lanesOf(turns), [turns]);
  const main = lanes.find(({ key }) => key === 'main');
  const window = status.data?.context.window;
  const coldAt = run.live && status.data?.cacheColdAt;
  return (
    <Pane label="Session" place={`summary ${run.id}`}>
      <div class="stack">
        <div class="stats">
          <Stat label="Cost">
            <Money of={run} />
          </Stat>
          <Stat
            label="Context"
            note={window ? `of ${formatTokens(window.tokens)}${window.source === 'assumed' ? '?' : ''}` : false}
          >
            {formatPercent(run.contextShare)}
          </Stat>
          <Stat label="Cache hit">{formatPercent(cacheHit(run.totals))}</Stat>
          <Stat label="Turns" note={run.turns > run.countedTurns && `(${formatCount(run.countedTurns)} with usage)`}>
            {formatCount(run.turns)}
          </Stat>
          <Stat label="Length">{formatDuration(Math.max(0, (run.endedAt ?? run.lastActiveAt) - run.startedAt))}</Stat>
          {coldAt ? (
            <Stat label="Cache warm">
              <CacheClock coldAt={coldAt} />
            </Stat>
          ) : null}
        </div>
        <p class="note">{joinFacts(`Started ${formatTime(run.startedAt)}`, run.cwd, run.id)}</p>
        <RunCommands run={run} />
        <Card title="Health" aside={status.data && <WeatherTag weather={status.data.weather} />}>
          <Loaded of={status}>{(data) => <Reasons status={data} turns={turns} />}</Loaded>
        </Card>
        {run.totals.turns > 0 && (
          <Card title="Tokens">
            <div class="stats">
              {SERIES.map(({ name, of }) => (
                <Stat key={name} label={name}>
                  {formatCount(of(run.totals))}
                </Stat>
              ))}
            </div>
            {main && <TokenChart turns={main.turns} />}
          </Card>
        )}
        {lanes.length > 0 && (
          <Card title="Lanes">
            <Lanes run={run} lanes={lanes} />
          </Card>
        )}
        {run.tools.length > 0 && (
          <Card title="Tools">
            <Tools tools={run.tools} />
          </Card>
        )}
        {(run.parent || run.children.length > 0) && (
          <Card title="Related runs">
            <RelatedRuns run={run} />
          </Card>
        )}
      </div>
    </Pane>
  );
}
