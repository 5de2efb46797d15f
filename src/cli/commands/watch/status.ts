import { Command } from 'commander';
import { EXAMPLE_AGENT } from '#server/agents/registry.ts';
import { formatSpend } from '#server/model/cost.ts';
import { oneLine } from '#server/model/format.ts';
import type { AgentStatus } from '#server/model/status.ts';
import { type Status, status } from '#server/signals/status.ts';
import { LIVE_TEXT } from '#server/transcripts/catch-up.ts';
import { wrap } from '#src/terminal/layout.ts';
import { type CommonFlags, report, type Terminal } from '#src/terminal/output.ts';
import { type Column, renderTable } from '#src/terminal/table.ts';
import { renderHeader } from '#src/tui/mission-control/header.ts';
import { contextWords, linkWord, SEVERITY_COLOURS, stateWords } from '#src/tui/mission-control/words.ts';
import { examples } from '../../arguments.ts';
import { onCaughtUpStore } from '../../caught-up.ts';

function renderSignals({ signals }: AgentStatus, { width, chalk }: Terminal): string[] {
  return signals.flatMap(({ kind, severity, reason }) =>
    wrap(`${kind}: ${oneLine(reason, 400)}`, width - 2).map((line) => `  ${chalk[SEVERITY_COLOURS[severity]](line)}`),
  );
}

function renderStatus({ agents, ...overview }: Status, terminal: Terminal): string[] {
  const now = Date.now();
  const header = renderHeader(agents, overview, now, terminal);
  if (agents.length === 0) return [...header, `No agent is running. Start one with \`herdlens ${EXAMPLE_AGENT}\`.`];
  const state = (agent: AgentStatus): ReturnType<typeof stateWords> => stateWords(agent, now);
  const branch: Column<AgentStatus> = {
    title: 'BRANCH',
    cell: (agent) => oneLine(agent.branch ?? '', 24),
    dropOrder: 4,
  };
  const columns: Column<AgentStatus>[] = [
    { title: 'RUN', cell: ({ runId }) => runId ?? '', dropOrder: 3 },
    { title: 'NAME', cell: ({ name }) => oneLine(name, 40), shrinks: true },
    { title: 'AGENT', cell: ({ agent }) => agent, dropOrder: 2 },
    ...(agents.some((agent) => agent.branch) ? [branch] : []),
    { title: 'STATE', cell: (agent) => state(agent).text, paint: (agent) => terminal.chalk[state(agent).colour] },
    { title: 'CONTEXT', cell: ({ context }) => contextWords(context), align: 'right' },
    { title: 'COST', cell: ({ spend }) => formatSpend(spend), align: 'right' },
    { title: 'LINK', cell: linkWord, dropOrder: 1 },
    { title: 'DOING', cell: ({ activity }) => activity ?? '', shrinks: true },
  ];
  const [titles = '', ...rows] = renderTable(agents, columns, terminal);
  return [
    ...header,
    '',
    titles,
    ...agents.flatMap((agent, index) => [rows[index] ?? '', ...renderSignals(agent, terminal)]),
  ];
}

export async function printStatus(flags: CommonFlags): Promise<void> {
  report(flags, await onCaughtUpStore(status, LIVE_TEXT), renderStatus);
}

export const command = new Command('status')
  .description('list the live agents and their signals, the one that most needs you first')
  .addHelpText('after', examples('status', 'status --json'))
  .action(printStatus);
