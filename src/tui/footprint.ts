import { launcherCommands } from '#server/agents/registry.ts';
import { type FootprintOptions, footprint, LEAST_SESSIONS } from '#server/insights/footprint.ts';
import { formatSpend } from '#server/model/cost.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatTime, formatTokens, oneLine, plural } from '#server/model/format.ts';
import type { Capability, Footprint } from '#server/model/insights.ts';
import type { Store } from '#server/store/store.ts';
import { importShortfall } from '#server/store/transcripts/unread.ts';
import { clip } from '#src/terminal/cells.ts';
import { moved, wrap } from '#src/terminal/layout.ts';
import type { Terminal } from '#src/terminal/output.ts';
import { showScreen } from '#src/terminal/screen.ts';
import { type Column, renderTable } from '#src/terminal/table.ts';

const REFRESH_MS = 30_000;
const FILTERS = ['all', 'mcp', 'skill'] as const;

function columnsFor({ chalk }: Terminal): Column<Capability>[] {
  return [
    { title: 'AGENT', cell: ({ agent }) => agent, dropOrder: 4 },
    { title: 'KIND', cell: ({ kind }) => kind, paint: () => chalk.dim, dropOrder: 3 },
    { title: 'NAME', cell: ({ name }) => name, shrinks: true },
    { title: 'TOKENS', cell: ({ tokens }) => `~${formatTokens(tokens)}`, align: 'right' },
    { title: 'COST', cell: ({ cost }) => formatSpend(cost), align: 'right' },
    { title: 'USED IN', cell: (row) => `${row.usedSessions} of ${row.eligibleSessions}`, align: 'right' },
    { title: 'CALLS', cell: ({ calls }) => String(calls), align: 'right', dropOrder: 2 },
    {
      title: 'TOOLS USED',
      cell: ({ tools, toolsUsed }) => (tools ? `${toolsUsed} of ${tools}` : ''),
      align: 'right',
      dropOrder: 1,
    },
    {
      title: 'VERDICT',
      cell: ({ verdict }) => verdict,
      paint: ({ suggestion }) => (suggestion ? chalk.yellow : chalk.dim),
    },
  ];
}

function caveats({ since, sessions, unreadSessions, capabilities }: Footprint): string[] {
  const unread = plural(unreadSessions, sessions > 0 ? 'more session' : 'session');
  const left =
    unreadSessions > 0 ? [`${unread} could not be counted: a transcript does not say what was on offer.`] : [];
  if (sessions === 0) {
    const scope = since > 0 ? 'here in this period' : 'in this run';
    return [
      `There is no recorded session ${scope}. To record one, launch an agent with ${launcherCommands()}.`,
      ...left,
    ];
  }
  if (capabilities.length === 0) return ['None was on offer in these sessions.', ...left];
  return [
    'TOKENS is an estimate of what each request carries; COST is what carrying that has cost.',
    capabilities.some(({ eligibleSessions }) => eligibleSessions >= LEAST_SESSIONS)
      ? "Suggestions are experiments: their effect on the agent's results is unknown."
      : `Observations only: suggestions need ${LEAST_SESSIONS} sessions that offered the server or skill.`,
    ...left,
  ];
}

export function renderFootprint(result: Footprint, terminal: Terminal): string[] {
  const { width, chalk } = terminal;
  const { project, since, sessions, capabilities } = result;
  const period = since > 0 && `since ${formatTime(since).slice(0, 10)}`;
  const title = joinFacts('Capability Footprint', plural(sessions, 'session'), period, project ?? 'all projects');
  const suggestions = capabilities.flatMap(({ agent, name, suggestion }) =>
    suggestion ? wrap(`${oneLine(`${name} (${agent})`)}: ${suggestion}`, width) : [],
  );
  const blocks = [
    [chalk.bold(clip(oneLine(title, 400), width))],
    suggestions.map((line) => chalk.yellow(line)),
    capabilities.length > 0 ? renderTable(capabilities, columnsFor(terminal), terminal) : [],
    caveats(result).flatMap((text) => wrap(text, width).map((line) => chalk.dim(line))),
  ];
  return blocks.flatMap((lines) => (lines.length > 0 ? ['', ...lines] : [])).slice(1);
}

/** Shows the footprint until the user quits. */
export function showFootprint(store: Store, options: FootprintOptions): Promise<void> {
  let scope = options;
  let shortfall = importShortfall(store, 'text');
  let result = footprint(store, scope);
  let filter = 0;
  let top = 0;
  let tops = 1;

  function reload(): void {
    shortfall = importShortfall(store, 'text');
    result = footprint(store, scope);
  }

  return showScreen((screen) => ({
    render({ width, height, chalk }) {
      const kind = FILTERS[filter];
      const capabilities = result.capabilities.filter((each) => kind === 'all' || each.kind === kind);
      const warning = shortfall ? wrap(shortfall, width - 2).map((line) => chalk.yellow(line)) : [];
      const lines = [...warning, ...renderFootprint({ ...result, capabilities }, { width: width - 2, chalk })];
      const room = height - 1;
      tops = Math.max(1, lines.length - room + 1);
      top = Math.min(top, tops - 1);
      const projects = scope.project === null ? 'this project' : 'all projects';
      const hints = joinFacts(
        tops > 1 && '↑↓ scroll',
        `tab kind: ${kind}`,
        options.project !== null && `a ${projects}`,
        'q quit',
      );
      const shown = Array.from({ length: room }, (_, row) => lines[top + row] ?? '');
      return [...shown, chalk.dim(clip(hints, width - 2))].map((line) => ` ${line}`);
    },
    onKey(key) {
      if (key === 'q' || key === 'escape') screen.close();
      else if (key === 'tab') filter = (filter + 1) % FILTERS.length;
      else if (key === 'a') {
        scope = scope === options ? { ...options, project: null } : options;
        reload();
      } else top = moved(key, top, tops) ?? top;
    },
    tick: { everyMs: REFRESH_MS, run: reload },
  }));
}
