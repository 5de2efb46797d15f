import { formatSpend } from '#server/model/cost.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatPercent, oneLine, plural } from '#server/model/format.ts';
import { type Change, FEWEST_REPEATS } from '#src/replay/check/change.ts';
import type { CaseSummary, CheckReport } from '#src/replay/check/check.ts';
import type { CaseResult } from '#src/replay/check/run-case.ts';
import { type Rate, rateOf } from '#src/replay/compare/verify.ts';
import type { Terminal } from '#src/terminal/output.ts';
import { type Column, renderTable } from '#src/terminal/table.ts';
import { remarksOf } from './options.ts';
import { renderFailures } from './render-failures.ts';

const CHANGES: Record<Change, string> = { better: 'better', worse: 'worse', same: 'same', unclear: 'cannot tell' };

function formatRate({ passed, failed, passRate }: Rate): string {
  return passRate === null ? '—' : `${passed}/${passed + failed} ${formatPercent(passRate).padStart(4)}`;
}

function columnsOf({ against, cases }: CheckReport, { chalk }: Terminal): Column<CaseSummary>[] {
  const paintRate = ({ failed, errors }: Rate): typeof chalk =>
    failed ? chalk.red : errors ? chalk.yellow : chalk.green;
  const errorsOf = (row: CaseSummary): number => row.errors + (row.against?.errors ?? 0);
  const ofRevision = (cell: (side: NonNullable<CaseSummary['against']>) => string) => (row: CaseSummary) =>
    row.against ? cell(row.against) : '';
  const colours = { better: chalk.green, worse: chalk.red, same: undefined, unclear: chalk.dim };
  const columns: (Column<CaseSummary> | false | null)[] = [
    { title: 'CHECK', cell: (row) => row.name, shrinks: true },
    { title: 'MODEL', cell: (row) => row.model ?? '—', shrinks: true },
    against && { title: oneLine(against.ref, 16), cell: ofRevision(formatRate), align: 'right' },
    against && { title: 'COST', cell: ofRevision(formatSpend), align: 'right', dropOrder: 1 },
    { title: against ? 'NOW' : 'PASSED', cell: formatRate, align: 'right', paint: paintRate },
    { title: 'COST', cell: formatSpend, align: 'right', dropOrder: 2 },
    cases.some(errorsOf) && { title: 'ERRORS', cell: (row) => String(errorsOf(row)), align: 'right', dropOrder: 3 },
    against && {
      title: 'CHANGE',
      cell: ofRevision(({ change }) => CHANGES[change]),
      paint: (row) => colours[row.against?.change ?? 'same'],
    },
  ];
  return columns.flatMap((column) => column || []);
}

/** `ref` is the revision whose instructions the run had. */
export function subjectOf({ name, model }: CaseResult, ref: string | null = null): string {
  return oneLine([name, model && `on ${model}`, ref && `at ${oneLine(ref, 80)}`].filter(Boolean).join(' '));
}

function remarksOn(result: CaseResult, ref: string | null, { chalk }: Terminal): string[] {
  const { error } = result;
  const line = (text: string): string => `${subjectOf(result, ref)}: ${oneLine(text, 600)}`;
  const rest = remarksOf(result);
  return [...(error ? [chalk.yellow(`! ${line(error)}`)] : []), ...rest.map((text) => chalk.dim(`· ${line(text)}`))];
}

function comparisonLines({ against, cases, results }: CheckReport): string[] {
  if (!against) return [];
  const ref = oneLine(against.ref, 80);
  const repeats = results.length / cases.length;
  const more = Math.max(FEWEST_REPEATS + 1, repeats * 2);
  const unclear = cases.filter((row) => row.against?.change === 'unclear');
  const lacksVerdict = (row: CaseSummary): boolean => row.passRate === null || row.against?.passRate === null;
  return [
    against.changed.length > 0
      ? `Changed since ${ref}: ${oneLine(against.changed.join(', '), 400)}`
      : `The instructions are the same as at ${ref}, so any difference is chance.`,
    ...(unclear.some(lacksVerdict) ? ['Where every run of a side was an error, there is nothing to compare.'] : []),
    ...(!unclear.every(lacksVerdict)
      ? [`The repeats are too few to tell a change from chance. Try --repeat ${more}.`]
      : []),
  ];
}

export function renderCheck(report: CheckReport, terminal: Terminal): string[] {
  const { results, cases, against } = report;
  const { passed, failed, errors } = rateOf(results);
  const remarks = new Set([
    ...results.flatMap((result) => remarksOn(result, null, terminal)),
    ...(against?.results.flatMap((result) => remarksOn(result, against.ref, terminal)) ?? []),
  ]);
  const total = joinFacts(
    `${against ? 'Now: ' : ''}${passed} passed`,
    failed > 0 && `${failed} failed`,
    errors > 0 && plural(errors, 'error'),
    report.costUsd !== null && `${formatSpend(report)} ${against ? 'for both sides' : 'in all'}`,
  );
  const parts = [
    renderTable(cases, columnsOf(report, terminal), terminal),
    [...renderFailures(results, subjectOf, terminal), ...remarks],
    [...comparisonLines(report), terminal.chalk.bold(total)],
  ];
  return parts.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}
