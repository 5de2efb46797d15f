import { promptName } from '#server/model/prompt.ts';
import type { TimelineEvent } from '#src/review/events.ts';
import { wrap } from '#src/terminal/layout.ts';
import type { Terminal } from '#src/terminal/output.ts';
import { type Column, renderTable } from '#src/terminal/table.ts';

const ORDER = 'In order of time. SEQ is the order in which the events were stored.';

function clockOf(at: number): string {
  return new Date(at).toTimeString().slice(0, 8);
}

export function renderTimeline(events: readonly TimelineEvent[], terminal: Terminal): string[] {
  const { chalk } = terminal;
  const paint: Column<TimelineEvent>['paint'] = ({ failed, kind, lane }) => {
    if (failed) return chalk.red;
    if (kind === 'prompt') return chalk.bold;
    return lane === 'side' || ['model.request', 'net.call', 'fs.snapshot'].includes(kind) ? chalk.dim : undefined;
  };
  const columns: Column<TimelineEvent>[] = [
    { title: 'SEQ', cell: ({ seq }) => String(seq), align: 'right', paint: () => chalk.dim },
    {
      title: 'P',
      cell: ({ prompt }) => (prompt === null ? '' : promptName(prompt)),
      paint: ({ kind }) => (kind === 'prompt' ? chalk.cyan : chalk.dim),
    },
    { title: 'TIME', cell: ({ at }) => clockOf(at), dropOrder: 1, paint: () => chalk.dim },
    { title: 'KIND', cell: ({ kind, lane }) => (lane === 'subagent' ? `↳ ${kind}` : kind), paint },
    { title: 'WHAT', cell: ({ label }) => label, shrinks: true, paint },
    { title: 'DETAIL', cell: ({ detail, failed }) => (failed ? `✗ ${detail}` : detail), shrinks: true, paint },
  ];
  const inTime = events.toSorted((a, b) => a.at - b.at);
  const isShuffled = inTime.some(({ seq }, index) => seq < (inTime[index - 1]?.seq ?? 0));
  const legend = isShuffled ? wrap(ORDER, terminal.width).map((line) => chalk.dim(line)) : [];
  return [...renderTable(inTime, columns, terminal), ...legend];
}
