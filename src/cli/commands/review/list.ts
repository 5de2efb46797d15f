import { basename } from 'node:path';
import { Command, Option } from 'commander';
import { EXAMPLE_AGENT } from '#server/agents/registry.ts';
import { formatSpend } from '#server/model/cost.ts';
import { formatTime, oneLine, plural } from '#server/model/format.ts';
import { isCheck, relationOf } from '#server/model/run.ts';
import { NO_TEXT } from '#server/transcripts/catch-up.ts';
import { listRuns, listRunsWithWork, type RunSummary } from '#src/review/list.ts';
import { report, type Terminal } from '#src/terminal/output.ts';
import { type Column, renderTable } from '#src/terminal/table.ts';
import { examples, wholeNumber } from '../../arguments.ts';
import { onCaughtUpStore } from '../../caught-up.ts';
import { allOption, projectOption, sinceOption } from '../../scope.ts';
import { bucketOption, gatewayOption } from '../share/destination.ts';
import type { RemoteListFlags } from '../share/list-remote.ts';

interface Flags extends RemoteListFlags {
  all?: boolean;
  project?: string;
  since?: string;
  remote?: boolean;
}

const TABLE_ROWS = 30;
const REMOTE_ONLY = ['bucket', 'gateway', 'source', 'page'] as const;

function stateOf({ kind, parent, endedAt, exitCode, gaps }: RunSummary): string {
  if (kind === 'transcript' || kind === 'trace' || kind === 'pane') return kind;
  const end = endedAt === null ? 'live' : exitCode === null ? 'ended' : `exit ${exitCode}`;
  const origin = isCheck({ kind, parent }) ? 'check' : parent && `${relationOf({ kind })} of ${parent}`;
  return [origin, end, gaps > 0 && plural(gaps, 'gap')].filter(Boolean).join(', ');
}

function renderRuns(runs: RunSummary[], flags: Flags, terminal: Terminal): string[] {
  if (runs.length === 0) {
    if (flags.since) return ['No run was active in this period.'];
    const where = flags.all ? 'yet' : 'in this project (--all lists every project)';
    return [`No runs ${where}. Start one with \`herdlens ${EXAMPLE_AGENT}\`.`];
  }
  const project: Column<RunSummary> = { title: 'PROJECT', cell: (run) => basename(run.project), dropOrder: 3 };
  const branch: Column<RunSummary> = { title: 'BRANCH', cell: (run) => oneLine(run.branch ?? '', 24), dropOrder: 5 };
  const columns: Column<RunSummary>[] = [
    { title: 'RUN', cell: (run) => run.id },
    { title: 'STARTED', cell: (run) => formatTime(run.startedAt), dropOrder: 4 },
    { title: 'AGENT', cell: (run) => run.agent },
    ...(flags.all ? [project] : []),
    ...(runs.some((run) => run.branch) ? [branch] : []),
    { title: 'TURNS', cell: (run) => String(run.turns), align: 'right', dropOrder: 1 },
    { title: 'COST', cell: formatSpend, align: 'right' },
    { title: 'STATE', cell: stateOf, dropOrder: 2 },
    { title: 'TITLE', cell: (run) => run.title ?? '', shrinks: true },
  ];
  const mayBeMore = flags.limit === undefined && runs.length === TABLE_ROWS;
  const footer = mayBeMore ? [terminal.chalk.dim(`The newest ${TABLE_ROWS}. --limit shows more.`)] : [];
  return [...renderTable(runs, columns, terminal), ...footer];
}

export const command: Command = new Command('list')
  .description("list this project's runs, newest first")
  .addOption(sinceOption())
  .addOption(projectOption())
  .addOption(allOption('this project'))
  .option(
    '--limit <count>',
    `how many to list (default: ${TABLE_ROWS}, all with --json, 20 with --remote)`,
    wholeNumber(1),
  )
  .addOption(
    new Option('--remote', "list the runs in your team's bucket or gateway").conflicts(['all', 'project', 'since']),
  )
  .addOption(bucketOption())
  .addOption(gatewayOption())
  .addOption(
    new Option('--source <source>', 'with --remote: only runs that came this way').choices(['gateway', 'upload']),
  )
  .option('--page <number>', 'with --remote: which page of --limit runs to list', wholeNumber(1))
  .addHelpText('after', examples('list', 'list --all --json', 'list --remote --limit 50'))
  .action(async (flags: Flags) => {
    if (flags.remote) return (await import('../share/list-remote.ts')).printRemoteRuns(flags);
    const stray = REMOTE_ONLY.find((name) => flags[name] !== undefined);
    if (stray) command.error(`error: --${stray} goes with --remote.`);
    const limit = flags.limit ?? (flags.json ? undefined : TABLE_ROWS);
    const list = flags.json ? listRuns : listRunsWithWork;
    const result = await onCaughtUpStore((store) => list(store, { ...flags, cwd: process.cwd(), limit }), NO_TEXT);
    report(flags, result, ({ runs }, terminal) => renderRuns(runs, flags, terminal));
  });
