import { Command, Option } from 'commander';
import { EXAMPLE_AGENT } from '#server/agents/registry.ts';
import { groupingsIn, type UsageOptions } from '#server/ledger/query.ts';
import { usageReport } from '#server/ledger/usage.ts';
import { GROUPINGS, type UsageReport } from '#server/model/ledger.ts';
import { textForUsage } from '#server/transcripts/catch-up.ts';
import { type CommonFlags, report, type Terminal } from '#src/terminal/output.ts';
import { examples } from '../../arguments.ts';
import { onCaughtUpStore } from '../../caught-up.ts';
import { allOption, projectOption, sinceOption, timezoneOption, untilOption } from '../../scope.ts';
import { renderUsageCsv } from './usage-csv.ts';
import { renderUsageMarkdown } from './usage-markdown.ts';
import { renderUsage } from './usage-table.ts';

interface Flags extends CommonFlags, UsageOptions {
  csv?: boolean;
  markdown?: boolean;
}

function render(flags: Flags, result: UsageReport, terminal: Terminal): string[] {
  if (flags.csv) return renderUsageCsv(result);
  if (result.rows.length > 0) return flags.markdown ? renderUsageMarkdown(result) : renderUsage(result, terminal);
  const filters = (['project', 'branch', 'agent'] as const).filter((name) => flags[name] !== undefined);
  if (filters.length > 0)
    return [`No usage matches. \`herdlens usage --by ${filters.slice(-2)}\` lists what there is.`];
  if (flags.since || flags.until) return ['No usage in this period. `herdlens usage --by month` lists what there is.'];
  return [`No usage yet. It appears once an agent has called a model, as after \`herdlens ${EXAMPLE_AGENT}\`.`];
}

/** The choices are for help and completion. `groupingsIn` checks the value, since it may name two. */
const by = new Option('--by <group>', 'what each row is, or two such as month,project')
  .choices(GROUPINGS)
  .argParser(String)
  .default('day');

export const command = new Command('usage')
  .description('add up tokens and cost, recorded and imported')
  .addOption(by)
  .addOption(sinceOption())
  .addOption(untilOption())
  .addOption(timezoneOption())
  .addOption(projectOption())
  .addOption(allOption('every project'))
  .option('--branch <name>', 'only what was done on this branch')
  .option('--agent <id>', 'only this agent')
  .addOption(new Option('--csv', 'print CSV for a spreadsheet').conflicts('json'))
  .addOption(new Option('--markdown', 'print a table for a pull request or an expense report').conflicts('csv'))
  .addHelpText(
    'after',
    examples(
      'usage --since 7d',
      'usage --by commit --project . --branch fix-cart --markdown',
      'usage --by month,project --since 2026-01 --csv',
    ),
  )
  .action(async (flags: Flags) => {
    // A mistyped grouping is refused before the transcripts are read, which can be slow.
    groupingsIn(flags.by ?? 'day');
    const result = await onCaughtUpStore(
      (store) => usageReport(store, { ...flags, byLogin: flags.markdown }),
      textForUsage(flags),
    );
    report(flags, result, (_result, terminal) => render(flags, result, terminal));
  });
