import type { VNode } from 'preact';
import type { SpendReport } from '#server/model/api/overview.ts';
import { formatSpend, formatUsd, promptTokens } from '#server/model/cost.ts';
import { formatTime, formatTokens, plural } from '#server/model/format.ts';
import { HOW_TO_PRICE, type UsageRow, unpricedNote } from '#server/model/ledger.ts';
import { projectNamer } from '../lib/project-names.ts';
import { TIMEZONE } from '../lib/source.ts';
import { type ChartColumn, Columns } from '../ui/column-chart.tsx';
import { Money, Stat } from '../ui/parts.tsx';
import { Sentence } from '../ui/states.tsx';
import { useFirstRows } from './cut.tsx';

const TONES = ['c1', 'c2', 'c3', 'c4', 'c5'];
const MOST_TICKS = 7;

function namerFor({ by, rows }: SpendReport): (key: string) => string {
  const nameProject = projectNamer(rows.map(({ key }) => key));
  return (key) => (by === 'project' ? nameProject(key) : key) || (by === 'branch' ? 'no branch' : 'unknown');
}

function dayColumn(report: SpendReport, daysAgo: number, daysATick: number): ChartColumn {
  const nameOf = namerFor(report);
  const date = new Date();
  date.setDate(date.getDate() - daysAgo);
  const key = formatTime(date.getTime()).slice(0, 10);
  const day = report.days.find((each) => each.key === key);
  const rankOf = (row: UsageRow): number => report.rows.findIndex((each) => each.key === row.key);
  const rows = day?.rows.toSorted((left, right) => rankOf(left) - rankOf(right)) ?? [];
  return {
    title: [
      `${key}: ${day ? formatSpend(day) : 'no turns'}`,
      ...rows.map((row) => `${nameOf(row.key)}: ${formatSpend(row)}`),
    ].join('\n'),
    tick: daysAgo % daysATick === 0 ? date.toLocaleDateString('en', { month: 'short', day: 'numeric' }) : undefined,
    parts: rows.map((row) => ({ tone: TONES[rankOf(row)] ?? 'c6', value: row.costUsd ?? 0 })),
  };
}

function Months({ months }: Pick<SpendReport, 'months'>): VNode {
  const format = new Intl.DateTimeFormat('en', { month: 'short', year: 'numeric', timeZone: 'UTC' });
  return (
    <div class="stats months">
      {months.map((month) => (
        <Stat key={month.key} label={format.format(new Date(month.key))}>
          <Money of={month} />
        </Stat>
      ))}
    </div>
  );
}

interface SpendingProps {
  report: SpendReport;
  days: number;
}

function Period({ report, days }: SpendingProps): VNode {
  const [shown, more] = useFirstRows(report.rows);
  const nameOf = namerFor(report);
  if (report.rows.length === 0) return <p class="note">No turn in the last {days} days.</p>;
  const daysATick = days <= MOST_TICKS ? 1 : 7 * Math.ceil(days / 7 / MOST_TICKS);
  const columns = Array.from({ length: days }, (_, index) => dayColumn(report, days - 1 - index, daysATick));
  return (
    <>
      <Columns
        label={`Spend by day and ${report.by}`}
        columns={columns}
        format={(usd) => formatUsd(usd).replace(/\.00$/, '')}
      />
      <table>
        <tbody>
          {shown.map((row, rank) => (
            <tr key={row.key}>
              <td class="wide" title={row.key}>
                <div class="line">
                  <i class={`dot ${TONES[rank] ?? 'c6'}`} />
                  <span class="clip">{nameOf(row.key)}</span>
                </div>
              </td>
              <td class="figure dim">{plural(row.turns, 'turn')}</td>
              <td class="figure dim">{formatTokens(promptTokens(row))} in</td>
              <td class="figure dim">{formatTokens(row.output)} out</td>
              <td class="figure">
                <Money of={row} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}

export function Spending({ report, days }: SpendingProps): VNode {
  const unpriced = unpricedNote(report);
  return (
    <>
      <Period report={report} days={days} />
      {unpriced && (
        <p class="warn">
          <Sentence text={`${unpriced} ${HOW_TO_PRICE}`} />
        </p>
      )}
      {report.months.length > 0 && (
        <>
          <Months months={report.months} />
          <p class="note">
            Days and months are counted in this browser's time zone, {TIMEZONE}.
            {report.apiEquivalent && ' Turns on a subscription are priced as the API would charge them.'}
          </p>
        </>
      )}
    </>
  );
}
