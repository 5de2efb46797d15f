// A table for a pull request or an expense report. No figure in it adds a subscription's use to what was billed.
import { formatSpend } from '#server/model/cost.ts';
import { formatCount } from '#server/model/format.ts';
import { type UsageReport, type UsageRow, unpricedNote } from '#server/model/ledger.ts';
import { escapeMarkdown, markdownTable } from '#src/terminal/markdown.ts';
import type { Column } from '#src/terminal/table.ts';
import { commitNotes, descriptionIn, groupingsOf, hasEstimates, namer } from './usage-labels.ts';

const LONGEST_DESCRIPTION = 80;

const LOGINS = [
  { login: 'api-key', title: 'Billed', note: 'Billed is what ran on an API key, at list prices.' },
  {
    login: 'subscription',
    title: 'Subscription',
    note: 'Subscription is what the API would have charged for use that a plan covered. It is not a bill.',
  },
  {
    login: 'unknown',
    title: 'Login unknown',
    note: 'Login unknown may be billed or covered by a plan: the agent did not say.',
  },
] as const;

/** The report must have `byLogin`. */
export function renderUsageMarkdown(report: UsageReport): string[] {
  const total = { ...report.totals, key: '' };
  const logins = LOGINS.filter(({ login }) => total.byLogin?.[login]);
  const description = descriptionIn(report);
  const words = groupingsOf(report).map((grouping) => ({
    title: grouping.replace(/^./, (letter) => letter.toUpperCase()),
    cell: namer(report, grouping),
  }));
  const wordColumns = [...words, ...(description ? [description] : [])].map(
    ({ title, cell }, index): Column<UsageRow> => ({
      title,
      cell: (row) => (row !== total ? escapeMarkdown(cell(row), LONGEST_DESCRIPTION) : index === 0 ? '**Total**' : ''),
    }),
  );
  const figure = (title: string, textOf: (row: UsageRow) => string | undefined): Column<UsageRow> => ({
    title,
    align: 'right',
    cell: (row) => (row === total ? `**${textOf(row)}**` : (textOf(row) ?? '')),
  });
  const figures = [
    figure('Turns', ({ turns }) => formatCount(turns)),
    ...logins.map(({ login, title }) =>
      figure(title, ({ byLogin }) => byLogin?.[login] && formatSpend(byLogin[login])),
    ),
  ];
  const notes = [
    ...logins.map(({ note }) => note),
    hasEstimates(report) && '~ is an estimate.',
    ...commitNotes(report),
    unpricedNote(report),
  ].flatMap((note) => (note ? `- ${escapeMarkdown(note, 1000)}` : []));
  return [...markdownTable([...report.rows, total], [...wordColumns, ...figures]), '', ...notes];
}
