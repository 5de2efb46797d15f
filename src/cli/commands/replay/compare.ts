import { resolve } from 'node:path';
import { Command, Option } from 'commander';
import { formatSpend } from '#server/model/cost.ts';
import { formatDuration, formatPercent, formatTokens, oneLine, plural } from '#server/model/format.ts';
import { EXAMPLE_MODELS } from '#server/pricing/names.ts';
import type { Attempt } from '#src/replay/compare/attempt.ts';
import { type Comparison, compare } from '#src/replay/compare/compare.ts';
import { compareCard } from '#src/share/cards/compare.ts';
import { cardWriter } from '#src/share/cards/write.ts';
import { notice, report, type Terminal } from '#src/terminal/output.ts';
import { type Column, renderTable } from '#src/terminal/table.ts';
import { commaList, examples, runArgument } from '../../arguments.ts';
import { askToReplace } from '../../output-file.ts';
import { interruptSignal, MANY_RUNS, OPTIONS, type RerunFlags, remarksOf, rerunOptions } from './options.ts';
import { renderFailures } from './render-failures.ts';

interface Flags extends RerunFlags {
  models?: string[];
  verify?: string;
  repeat?: number;
  maxCost?: number;
  jobs?: number;
  allPrompts?: boolean;
  share?: string;
}

function columnsOf({ chalk }: Terminal): Column<Attempt>[] {
  const colours = { pass: chalk.green, fail: chalk.red, error: chalk.yellow };
  const tokens = (count: number): string => (count === 0 ? '—' : formatTokens(count));
  const ifRun = (cell: (row: Attempt) => string) => (row: Attempt) => (row.runId === null ? '—' : cell(row));
  return [
    { title: 'MODEL', cell: (row) => row.model, shrinks: true },
    { title: 'VERDICT', cell: (row) => row.verdict, paint: (row) => colours[row.verdict] },
    { title: 'IN', cell: (row) => tokens(row.inputTokens), align: 'right', dropOrder: 1 },
    { title: 'OUT', cell: (row) => tokens(row.outputTokens), align: 'right', dropOrder: 2 },
    { title: 'COST', cell: formatSpend, align: 'right' },
    { title: 'TIME', cell: ifRun((row) => formatDuration(row.wallMs)), align: 'right', dropOrder: 3 },
    { title: 'LINES', cell: ifRun((row) => `+${row.insertions} −${row.deletions}`), align: 'right', dropOrder: 4 },
    { title: 'RUN', cell: (row) => row.runId ?? '—' },
  ];
}

function remarksOn(attempt: Attempt): string[] {
  const { model, error } = attempt;
  return [...(error ? [error] : []), ...remarksOf(attempt)].map((text) => oneLine(`${model}: ${text}`, 400));
}

function renderComparison({ results, models, notes }: Comparison, terminal: Terminal): string[] {
  const rates: Column<Comparison['models'][number]>[] = [
    { title: 'MODEL', cell: (row) => row.model, shrinks: true },
    { title: 'PASSED', cell: (row) => `${row.passed}/${row.passed + row.failed}`, align: 'right' },
    { title: 'RATE', cell: (row) => (row.passRate === null ? '—' : formatPercent(row.passRate)), align: 'right' },
    { title: 'ERRORS', cell: (row) => String(row.errors), align: 'right' },
  ];
  const winner = results.find(({ verdict }) => verdict === 'pass');
  const remarks = [
    ...new Set(results.flatMap(remarksOn)),
    ...(winner ? [`Bring one home: herdlens take ${winner.runId}`] : []),
  ];
  const failures = renderFailures(results, ({ model }) => oneLine(model), terminal);
  return [
    ...renderTable(results, columnsOf(terminal), terminal),
    ...(results.length > models.length ? ['', ...renderTable(models, rates, terminal)] : []),
    ...(failures.length > 0 ? ['', ...failures] : []),
    ...(remarks.length > 0 ? ['', ...remarks.map((line) => terminal.chalk.dim(line))] : []),
    ...notes.map((note) => terminal.chalk.yellow(`! ${oneLine(note, 400)}`)),
  ];
}

export const command = new Command('compare')
  .description('fork a checkpoint onto several models, side by side, and check their work')
  .addArgument(runArgument())
  .addOption(OPTIONS.from())
  .option('--models <list>', 'the models, with commas between (default: those from `herdlens gateway`)', commaList)
  .option(
    '--verify <command>',
    "a shell command that exits with 0 where the job is done (default: the agent's exit code)",
  )
  .addOption(OPTIONS.prompt())
  .option('--all-prompts', "give each model the run's later prompts too, in order (--from is then p1 unless given)")
  .addOption(MANY_RUNS.repeat())
  .addOption(MANY_RUNS.maxCost())
  .addOption(MANY_RUNS.jobs())
  .addOption(new Option('--share [file]', 'draw the results as a card: .svg, .png or .gif').preset('compare.svg'))
  .addOption(OPTIONS.keep())
  .addOption(OPTIONS.tls())
  .addHelpText(
    'after',
    examples(
      `compare last --from 12 --models ${EXAMPLE_MODELS.anthropic},${EXAMPLE_MODELS.openai} --verify "npm test"`,
      'compare last --repeat 5 --max-cost 3 --verify "make check"',
    ),
  )
  .action(async (run: string, flags: Flags) => {
    // First, so that a wrong ending costs nothing.
    const writeCard = flags.share === undefined ? undefined : cardWriter(resolve(flags.share));
    if (flags.share !== undefined) await askToReplace(flags, flags.share);
    let done = 0;
    const comparison = await compare({
      ...flags,
      ...rerunOptions(run, flags),
      signal: interruptSignal(),
      onAttempt: ({ model, verdict }) =>
        process.stderr.isTTY && notice(`${plural(++done, 'fork')} done · ${oneLine(model)}: ${verdict}`),
    });
    report(flags, comparison, renderComparison);
    if (writeCard) notice(`Wrote ${(await writeCard(compareCard(comparison))).path}.`);
    if (!comparison.results.some(({ verdict }) => verdict === 'pass')) process.exitCode = 1;
  });
