import { Command, Option } from 'commander';
import { FOOTPRINT_DAYS, footprint } from '#server/insights/footprint.ts';
import { projectIn, startOf } from '#server/ledger/scope.ts';
import { HerdlensError } from '#server/model/error.ts';
import { DAY_MS } from '#server/model/time.ts';
import { NO_TEXT } from '#server/transcripts/catch-up.ts';
import { type CommonFlags, report } from '#src/terminal/output.ts';
import { renderFootprint } from '#src/tui/footprint.ts';
import { examples, wholeNumber } from '../../arguments.ts';
import { onCaughtUpStore, resolveRecordedRun } from '../../caught-up.ts';
import { allOption, projectOption, sinceOption } from '../../scope.ts';

interface Flags extends CommonFlags {
  all?: boolean;
  project?: string;
  since?: string;
  days?: number;
  run?: string;
}

export const command = new Command('footprint')
  .description('show what each MCP server and skill costs, against how often it is used')
  .argument('[run]', 'only this run: its id, the start of one, a pane id, or "last" (default: the whole project)')
  .addOption(sinceOption(`${FOOTPRINT_DAYS} days ago`))
  .addOption(projectOption())
  .addOption(allOption('this project'))
  .addOption(new Option('--days <count>').argParser(wholeNumber(1, 3650)).conflicts('since').hideHelp())
  .addOption(new Option('--run <run>').hideHelp())
  .addHelpText('after', examples('footprint', 'footprint last', 'footprint --all --since 30d --json'))
  .action(async (given: string | undefined, flags: Flags) => {
    const reference = given ?? flags.run;
    if (reference !== undefined && (flags.all || flags.project || flags.since || flags.days))
      throw new HerdlensError('usage', 'Give either a run, or --all, --project and --since.');
    const cwd = process.cwd();
    const since = startOf(flags.since) ?? Date.now() - (flags.days ?? FOOTPRINT_DAYS) * DAY_MS;
    const need = reference === undefined ? { textSince: () => since } : NO_TEXT;
    const result = await onCaughtUpStore(async (store) => {
      const run = reference === undefined ? undefined : await resolveRecordedRun(store, reference);
      const project = run?.project ?? projectIn(store, { ...flags, cwd }) ?? null;
      return footprint(store, { project, runId: run?.id, since });
    }, need);
    report(flags, result, renderFootprint);
  });
