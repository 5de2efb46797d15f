// The commands that explain a run's tokens: what fills its window, and what missed the cache.

import { Command } from 'commander';
import { cacheReport } from '#server/insights/cache.ts';
import { contextBreakdown } from '#server/insights/context.ts';
import { formatSpend } from '#server/model/cost.ts';
import { HerdlensError } from '#server/model/error.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatPercent, formatTime, formatTokens, oneLine, plural } from '#server/model/format.ts';
import {
  CATEGORY_TITLES,
  type CacheMiss,
  type CacheReport,
  type ContextBreakdown,
  type ContextPart,
} from '#server/model/insights.ts';
import type { Position } from '#server/model/prompt.ts';
import { seqAt } from '#server/prompts/position.ts';
import { readEvents } from '#server/store/events.ts';
import type { Store } from '#server/store/store.ts';
import { wrap } from '#src/terminal/layout.ts';
import { type CommonFlags, report, type Terminal } from '#src/terminal/output.ts';
import { type Column, renderTable } from '#src/terminal/table.ts';
import { examples, position, runArgument } from '../../arguments.ts';
import { resolveRecordedRun } from '../../caught-up.ts';
import { onRun } from '../../on-run.ts';

interface Row {
  name: string;
  tokens: number;
  isItem: boolean;
}

const ITEMS_SHOWN = 5;
const BAR_CELLS = 24;
const ITEMISED: ContextPart['category'][] = ['tools', 'mcp', 'skills', 'memory', 'tool-results'];

function rowsOf({ category, tokens, items }: ContextPart): Row[] {
  const shown = ITEMISED.includes(category) ? items.slice(0, category === 'mcp' ? undefined : ITEMS_SHOWN) : [];
  const branch = (index: number): string => (index === shown.length - 1 ? '└' : '├');
  return [
    { name: CATEGORY_TITLES[category], tokens, isItem: false },
    ...shown.map((item, index) => ({
      name: `${branch(index)} ${oneLine(item.name, 60)}`,
      tokens: item.tokens,
      isItem: true,
    })),
  ];
}

function renderBreakdown(breakdown: ContextBreakdown, terminal: Terminal): string[] {
  const { runId, seq, model, tokens, window, parts, unavailable } = breakdown;
  const { width, chalk } = terminal;
  const ofWindow =
    window &&
    tokens !== null &&
    `${formatPercent(tokens / window.tokens)} of ${formatTokens(window.tokens)} (${window.source})`;
  const title = joinFacts(`${runId} at ${seq}`, model, tokens !== null && `${formatTokens(tokens)} tokens`, ofWindow);
  const heading = [...wrap(oneLine(title), width).map((line) => chalk.bold(line)), ''];
  if (unavailable) return [...heading, ...wrap(unavailable, width)];

  const total = parts.reduce((sum, part) => sum + part.tokens, 0);
  const paint = ({ isItem }: Row): ((text: string) => string) | undefined => (isItem ? chalk.dim : undefined);
  const bar = (row: Row): string => (row.isItem ? '' : '█'.repeat(Math.round((row.tokens / total) * BAR_CELLS)));
  const columns: Column<Row>[] = [
    { title: 'PART', cell: ({ name }) => name, shrinks: true, paint },
    { title: 'TOKENS', cell: (row) => `~${formatTokens(row.tokens)}`, align: 'right', paint },
    {
      title: 'SHARE',
      cell: (row) => (row.tokens < total / 200 ? '<1%' : formatPercent(row.tokens / total)),
      align: 'right',
      paint,
    },
    { title: '', cell: bar, dropOrder: 1, paint: () => chalk.cyan },
  ];
  const basis =
    tokens === null ? 'The provider gave no count to scale them to.' : "They are scaled to the provider's count.";
  const footnote = wrap(`~ marks estimates from the size of the text. ${basis}`, width).map((line) => chalk.dim(line));
  return [...heading, ...renderTable(parts.flatMap(rowsOf), columns, terminal), '', ...footnote];
}

function turnAt(store: Store, runId: string, seq: number): number {
  const [event] = readEvents(store, runId, { afterSeq: seq - 1, limit: 1 });
  if (event?.seq === seq && event.turnId !== null) return event.turnId;
  throw new HerdlensError('no-such-turn', `No turn of ${runId} has an event ${seq}. See \`herdlens events ${runId}\`.`);
}

const contextCommand = new Command('context')
  .description("show what fills a run's context window")
  .addArgument(runArgument())
  .option(
    '--at <seq|pN>',
    'on the turn of this event, or the first of this prompt (default: the latest turn)',
    position,
  )
  .addHelpText('after', examples('context', 'context last --at 12 --json'))
  .action(async (reference: string, flags: CommonFlags & { at?: Position }) => {
    const breakdown = await onRun(
      reference,
      (store, run) =>
        contextBreakdown(
          store,
          run,
          flags.at === undefined ? undefined : turnAt(store, run.id, seqAt(store, run.id, flags.at)),
        ),
      resolveRecordedRun,
    );
    report(flags, breakdown, renderBreakdown);
  });

const MISS_COLUMNS: Column<CacheMiss>[] = [
  { title: 'SEQ', cell: ({ seq }) => String(seq), align: 'right' },
  { title: 'TIME', cell: ({ at }) => formatTime(at), dropOrder: 1 },
  { title: 'LANE', cell: ({ lane }) => lane, shrinks: true },
  { title: 'MISSED', cell: ({ tokens }) => formatTokens(tokens), align: 'right' },
  { title: 'EXTRA', cell: ({ extra }) => formatSpend(extra), align: 'right' },
  { title: 'CAUSE', cell: ({ cause }) => cause },
];

function renderMisses({ runId, turns, hitRate, misses, extra }: CacheReport, terminal: Terminal): string[] {
  const { width, chalk } = terminal;
  const title = joinFacts(
    runId,
    plural(turns, 'turn'),
    hitRate !== null && `${formatPercent(hitRate)} read from the cache`,
    misses.length === 0
      ? 'no cache miss'
      : `${plural(misses.length, 'miss', 'misses')} cost ${formatSpend(extra)} extra`,
  );
  const heading = wrap(title, width).map((line) => chalk.bold(line));
  if (misses.length === 0) return heading;
  const [titles = '', ...rows] = renderTable(misses, MISS_COLUMNS, terminal);
  const explain = ({ detail }: CacheMiss): string[] =>
    wrap(oneLine(detail, 400), width - 5).map((line) => `     ${chalk.dim(line)}`);
  return [...heading, '', titles, ...misses.flatMap((miss, index) => [rows[index] ?? '', ...explain(miss)])];
}

const cacheCommand = new Command('cache')
  .description("list a run's cache misses, each with its cause and what it cost")
  .addArgument(runArgument())
  .addHelpText('after', examples('cache', 'cache last --json'))
  .action(async (reference: string, flags: CommonFlags) =>
    report(flags, await onRun(reference, cacheReport, resolveRecordedRun), renderMisses),
  );

export const COMMANDS = { context: contextCommand, cache: cacheCommand };
