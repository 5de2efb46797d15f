import { basename } from 'node:path';
import { Command, Option } from 'commander';
import { projectIn, startOf } from '#server/ledger/scope.ts';
import { formatTime } from '#server/model/format.ts';
import type { SearchHit, SearchResult } from '#server/model/ledger.ts';
import { promptName } from '#server/model/prompt.ts';
import { indexPending } from '#server/search/index-pending.ts';
import { type SearchOptions, search } from '#server/search/search.ts';
import type { Store } from '#server/store/store.ts';
import { type CommonFlags, report, type Terminal } from '#src/terminal/output.ts';
import { progressBar } from '#src/terminal/progress.ts';
import { type Column, renderTable } from '#src/terminal/table.ts';
import { examples, wholeNumber } from '../../arguments.ts';
import { onCaughtUpStore } from '../../caught-up.ts';
import { allOption, projectOption, sinceOption } from '../../scope.ts';

interface Flags extends CommonFlags {
  since?: string;
  project?: string;
  limit?: number;
}

const COLUMNS: Column<SearchHit>[] = [
  { title: 'RUN', cell: (hit) => hit.runId },
  { title: 'P', cell: ({ prompt }) => (prompt === null ? '' : promptName(prompt)) },
  { title: 'SEQ', cell: (hit) => String(hit.seq), align: 'right' },
  { title: 'TEXT', cell: (hit) => hit.snippet, shrinks: true },
];
const WIDE_COLUMNS: Column<SearchHit>[] = COLUMNS.toSpliced(
  3,
  0,
  { title: 'WHEN', cell: (hit) => formatTime(hit.at) },
  { title: 'PROJECT', cell: (hit) => basename(hit.project) },
);
/** Any narrower, and the match would be cut from its snippet. */
const WIDE = 120;

const WHY_STOPPED = {
  limit: 'There may be more: --limit shows them.',
  time: 'The search ran out of time before the oldest turns. Narrow it with another word, or with --since.',
};

function renderHits({ hits, stopped }: SearchResult, terminal: Terminal): string[] {
  const table =
    hits.length > 0 ? renderTable(hits, terminal.width < WIDE ? COLUMNS : WIDE_COLUMNS, terminal) : ['Nothing found.'];
  return stopped ? [...table, terminal.chalk.dim(WHY_STOPPED[stopped])] : table;
}

async function indexAndSearch(store: Store, options: SearchOptions): Promise<SearchResult> {
  const bar = progressBar('Indexing for search', (count) => `${count.toLocaleString('en-US')} messages`);
  await indexPending(store, { onProgress: bar.update }).finally(bar.clear);
  return search(store, options);
}

export const command = new Command('search')
  .description('find prompts, replies, commands and tool results that hold every word')
  .argument('<text...>', 'words, or a "quoted phrase"')
  // A search is often for a flag, such as --no-verify.
  .allowUnknownOption()
  .addOption(sinceOption())
  .addOption(projectOption())
  .addOption(allOption('every project'))
  .addOption(new Option('--here').implies({ project: '.' }).hideHelp())
  .option('--limit <count>', 'how many hits to show (default: 20)', wholeNumber(1))
  .addHelpText('after', examples('search ECONNRESET', `search '"git push --force"' --project .`, 'search 設定'))
  .action(async (words: string[], flags: Flags) => {
    const options = { text: words.join(' '), limit: flags.limit, notBefore: startOf(flags.since) };
    const scope = { cwd: process.cwd(), all: true, project: flags.project };
    const result = await onCaughtUpStore(
      (store) => indexAndSearch(store, { ...options, project: projectIn(store, scope) }),
      { textSince: () => options.notBefore ?? 0 },
    );
    report(flags, result, renderHits);
  });
