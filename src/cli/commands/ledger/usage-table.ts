import { basename } from 'node:path';
import { formatSpend } from '#server/model/cost.ts';
import { formatCount, formatTokens, oneLine } from '#server/model/format.ts';
import { type Grouping, HOW_TO_PRICE, type UsageReport, type UsageRow, unpricedNote } from '#server/model/ledger.ts';
import type { Terminal } from '#src/terminal/output.ts';
import { type Column, renderTable } from '#src/terminal/table.ts';
import { commitNotes, descriptionIn, groupingsOf, hasEstimates, namer } from './usage-labels.ts';

/** Room for whole ids beside the cost, with one grouping and with two. */
const WHOLE_IDS_WIDTH = { one: 50, two: 75 };
/** A pipe has no width to fit, and often ends on a screen all the same. */
const LONGEST_DESCRIPTION = 72;
const NAMED_BY_USER: Grouping[] = ['project', 'model', 'branch', 'account'];

const TURNS: Column<UsageRow> = { title: 'TURNS', cell: (row) => formatCount(row.turns), align: 'right', dropOrder: 8 };
const COST: Column<UsageRow> = { title: 'COST', cell: formatSpend, align: 'right' };
const TOKENS: Column<UsageRow>[] = [
  { title: 'INPUT', cell: (row) => formatTokens(row.input), align: 'right', dropOrder: 4 },
  { title: 'OUTPUT', cell: (row) => formatTokens(row.output), align: 'right', dropOrder: 5 },
  { title: 'CACHE READ', cell: (row) => formatTokens(row.cacheRead), align: 'right', dropOrder: 2 },
  {
    title: 'CACHE WRITE',
    cell: (row) => formatTokens(row.cacheWrite5m + row.cacheWrite1h),
    align: 'right',
    dropOrder: 1,
  },
];

const OF_SESSION: Column<UsageRow>[] = [
  { title: 'RUN', cell: ({ session }) => session?.runId ?? '', dropOrder: 3 },
  { title: 'PROJECT', cell: ({ session }) => basename(session?.project ?? ''), dropOrder: 6 },
];

function notesOf(report: UsageReport): string[] {
  const unpriced = unpricedNote(report);
  return [
    hasEstimates(report) && '~ is an estimate: see `herdlens prices`.',
    ...commitNotes(report),
    unpriced && `${unpriced} ${HOW_TO_PRICE}`,
    report.apiEquivalent && 'Some of this ran on a subscription: its cost is the API equivalent, not a bill.',
  ].filter((note) => note !== false);
}

export function renderUsage(report: UsageReport, terminal: Terminal): string[] {
  const groupings = groupingsOf(report);
  const total = { ...report.totals, key: '' };
  const isNarrow = terminal.width < WHOLE_IDS_WIDTH[groupings.length > 1 ? 'two' : 'one'];
  const names = groupings.map((grouping, index): Column<UsageRow> => {
    const nameOf = namer(report, grouping);
    return {
      title: grouping.toUpperCase(),
      cell: (row) => (row !== total ? nameOf(row) : index === 0 ? 'Total' : ''),
      shrinks: NAMED_BY_USER.includes(grouping) || (isNarrow && (grouping === 'session' || grouping === 'prompt')),
    };
  });
  const description = descriptionIn(report);
  // What a commit or a prompt was for says more than its counts of tokens.
  const figures = description && description.of !== 'session' ? [TURNS, COST] : [TURNS, ...TOKENS, COST];
  const columns = [...names, ...(report.by === 'session' ? OF_SESSION : []), ...figures];
  if (description) {
    const cell = (row: UsageRow): string => (row === total ? '' : oneLine(description.cell(row), LONGEST_DESCRIPTION));
    columns.push({ title: description.title.toUpperCase(), cell, shrinks: true, dropOrder: 7 });
  }
  const paint = (row: UsageRow): Terminal['chalk'] | undefined => (row === total ? terminal.chalk.bold : undefined);
  const painted = columns.map((column) => ({ ...column, paint }));
  const table = renderTable([...report.rows, total], painted, terminal);
  return [...table, ...notesOf(report).map((note) => terminal.chalk.dim(note))];
}
