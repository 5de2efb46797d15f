import { basename } from 'node:path';
import { Command } from 'commander';
import { formatSpend, type Spend } from '#server/model/cost.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { oneLine, plural } from '#server/model/format.ts';
import {
  formatPeriod,
  formatWasted,
  NO_TURNS,
  type WasteFinding,
  type WasteReport,
  wasteNotes,
} from '#server/model/waste.ts';
import { type WasteOptions, waste, wasteSince } from '#server/waste/waste.ts';
import { wrap } from '#src/terminal/layout.ts';
import { type CommonFlags, report, type Terminal } from '#src/terminal/output.ts';
import { examples, wholeNumber } from '../../arguments.ts';
import { onCaughtUpStore } from '../../caught-up.ts';
import { allOption, projectOption, sinceOption, timezoneOption, untilOption } from '../../scope.ts';

const FINDINGS_SHOWN = 10;
/** Long sentences are hard to read across a wide terminal. */
const WIDEST = 110;

type Paint = (text: string) => string;

/** Text that wraps under itself, after a label. */
function hang(label: string, text: string, width: number, paint: Paint = String): string[] {
  return wrap(text, width - label.length).map(
    (line, index) => (index === 0 ? label : ' '.repeat(label.length)) + paint(line),
  );
}

export function renderWaste(result: WasteReport, terminal: Terminal, limit = FINDINGS_SHOWN): string[] {
  const { findings, before, savings, saved, spend, turns, project } = result;
  const { chalk } = terminal;
  const width = Number.isFinite(terminal.width) ? Math.min(terminal.width, WIDEST) : terminal.width;
  if (turns === 0) return wrap(NO_TURNS, width);

  const shown = findings.slice(0, limit);
  const costWidth = Math.max(0, ...[...shown, ...savings].map((each) => formatSpend(each).length));
  const cost = (each: Spend): string => `${formatSpend(each).padStart(costWidth)}  `;
  const margin = ' '.repeat(costWidth + 2);
  const renderFinding = (finding: WasteFinding): string[] => [
    '',
    ...hang(cost(finding), finding.title, width).map((line) => chalk.bold(line)),
    ...hang(margin, finding.detail, width),
    ...hang(`${margin}Fix: `, finding.fix, width, chalk.green),
    ...finding.evidence
      .slice(0, 1)
      .flatMap(({ detail, command }) => [
        ...hang(`${margin}See: `, command, width, chalk.cyan),
        ...hang(`${margin}     `, detail, width, chalk.dim),
      ]),
  ];

  const verdict =
    findings.length > 0 ? `Wasted ${formatWasted(result)}` : `No waste found in ${formatSpend(spend)} of spend`;
  const title = joinFacts(verdict, plural(turns, 'turn'), project && oneLine(basename(project)), formatPeriod(result));
  const more = findings.length - shown.length;
  const comparison =
    before &&
    before.costUsd !== 0 &&
    `The period before wasted ${formatWasted(before)}.${savings.length > 0 ? ` These cost less now, which saved ${formatSpend(saved)}:` : ''}`;
  const notes = wasteNotes(result).flatMap((note) => hang('', note, width, chalk.dim));
  return [
    ...hang('', title, width, chalk.bold),
    ...shown.flatMap(renderFinding),
    ...(more > 0 ? ['', ...wrap(`And ${more} more, which --limit ${findings.length} shows.`, width)] : []),
    ...(comparison ? ['', ...hang('', comparison, width, chalk.bold)] : []),
    ...savings.slice(0, limit).flatMap((saving) => hang(cost(saving), saving.title, width)),
    ...(notes.length > 0 && findings.length > 0 ? [''] : []),
    ...notes,
  ];
}

interface Flags extends CommonFlags, WasteOptions {
  limit?: number;
}

export const command = new Command('waste')
  .description('find the money that bought nothing, and what to change')
  .addOption(sinceOption('7d'))
  .addOption(untilOption())
  .addOption(timezoneOption())
  .addOption(projectOption())
  .addOption(allOption('every project'))
  .option('--limit <count>', `how many findings to print (default: ${FINDINGS_SHOWN})`, wholeNumber(1))
  .addHelpText('after', examples('waste', 'waste --since 30d --project . --json'))
  .action(async (flags: Flags) => {
    const result = await onCaughtUpStore((store) => waste(store, flags), {
      textSince: (store) => wasteSince(store, flags),
    });
    report(flags, result, (each, terminal) => renderWaste(each, terminal, flags.limit));
  });
