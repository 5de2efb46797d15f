import { Command, Option } from 'commander';
import { findHome } from '#server/config/home.ts';
import { FOOTPRINT_DAYS, footprint } from '#server/insights/footprint.ts';
import { projectIn, startOf } from '#server/ledger/scope.ts';
import { resolveRun } from '#server/store/resolve-run.ts';
import { withStore } from '#server/store/with-store.ts';
import { type CommonFlags, report } from '#src/terminal/output.ts';
import { renderFootprint } from '#src/tui/footprint.ts';
import { examples, wholeNumber } from '../../arguments.ts';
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
  .addOption(sinceOption(`${FOOTPRINT_DAYS} days ago`))
  .addOption(projectOption())
  .addOption(allOption('this project'))
  .addOption(new Option('--days <count>').argParser(wholeNumber(1, 3650)).conflicts('since').hideHelp())
  .addOption(new Option('--run <run>', "only this run's sessions").conflicts(['all', 'project', 'since', 'days']))
  .addHelpText('after', examples('footprint', 'footprint --all --since 30d --json'))
  .action(async (flags: Flags) => {
    const cwd = process.cwd();
    const result = await withStore(findHome(), (store) => {
      const run = flags.run === undefined ? undefined : resolveRun(store, flags.run, cwd);
      const project = run?.project ?? projectIn(store, { ...flags, cwd }) ?? null;
      return footprint(store, { project, runId: run?.id, days: flags.days, since: startOf(flags.since) });
    });
    report(flags, result, renderFootprint);
  });
