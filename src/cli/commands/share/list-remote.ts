import { findHome } from '#server/config/home.ts';
import { formatTime, plural } from '#server/model/format.ts';
import { listRemote, type RemoteList, type RemoteListOptions } from '#src/teams/list.ts';
import type { RemoteRun } from '#src/teams/remote/remote.ts';
import { type CommonFlags, report, type Terminal } from '#src/terminal/output.ts';
import { type Column, renderTable } from '#src/terminal/table.ts';

export type RemoteListFlags = CommonFlags & Omit<RemoteListOptions, 'env'>;

const MISSING = '—';

const COLUMNS: Column<RemoteRun>[] = [
  { title: 'RUN', cell: (run) => run.runId },
  { title: 'STARTED', cell: (run) => (run.startedAt === null ? MISSING : formatTime(run.startedAt)), dropOrder: 6 },
  { title: 'SOURCE', cell: (run) => run.source ?? MISSING, dropOrder: 2 },
  { title: 'APP', cell: (run) => run.clientApp ?? MISSING, dropOrder: 3 },
  { title: 'TURNS', cell: (run) => String(run.turns ?? MISSING), align: 'right', dropOrder: 4 },
  { title: 'TOOLS', cell: (run) => String(run.toolCalls ?? MISSING), align: 'right', dropOrder: 1 },
  { title: 'LAYERS', cell: (run) => run.layers.join(',') || MISSING },
  { title: 'MODELS', cell: (run) => run.models.join(',') || MISSING, shrinks: true },
  { title: 'OUTCOME', cell: (run) => run.outcome ?? MISSING, dropOrder: 5 },
];

function render({ remote, runs, skipped, nextPage }: RemoteList, terminal: Terminal): string[] {
  return [
    ...(runs.length > 0 ? renderTable(runs, COLUMNS, terminal) : [`No runs to list in ${remote}.`]),
    ...(skipped > 0 ? [`Skipped ${plural(skipped, 'entry', 'entries')} that named no run.`] : []),
    ...(nextPage ? [terminal.chalk.dim(`--page ${nextPage} shows older ones.`)] : []),
  ];
}

/** What `list --remote` does. */
export async function printRemoteRuns(flags: RemoteListFlags): Promise<void> {
  report(flags, await listRemote(findHome(), { ...flags, env: process.env }), render);
}
