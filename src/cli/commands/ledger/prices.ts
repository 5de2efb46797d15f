import { Command } from 'commander';
import { findHome } from '#server/config/home.ts';
import { type ModelPrice, priceList } from '#server/ledger/price-list.ts';
import { type Repriced, type RepriceOptions, reprice } from '#server/ledger/reprice.ts';
import { formatUsd } from '#server/model/cost.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatTokens, plural } from '#server/model/format.ts';
import type { Rates } from '#server/pricing/card.ts';
import { EXAMPLE_MODELS } from '#server/pricing/names.ts';
import type { Store } from '#server/store/store.ts';
import { withStore } from '#server/store/with-store.ts';
import { NO_TEXT } from '#server/transcripts/catch-up.ts';
import { type CommonFlags, report } from '#src/terminal/output.ts';
import { type Column, renderTable } from '#src/terminal/table.ts';
import { examples } from '../../arguments.ts';
import { onCaughtUpStore } from '../../caught-up.ts';
import { sinceOption, untilOption } from '../../scope.ts';

function rateColumn(title: string, kind: keyof Rates, dropOrder?: number): Column<ModelPrice> {
  return {
    title,
    align: 'right',
    dropOrder,
    cell: ({ rates }) => (rates ? String(Number(rates[kind].toFixed(6))) : '—'),
  };
}

function sourceOf({ source, pricedAs, longContext }: ModelPrice): string {
  const basis = pricedAs === null ? (source ?? 'no price') : `estimated as ${pricedAs}`;
  return joinFacts(basis, longContext && `more past ${formatTokens(longContext.above)}`);
}

const COLUMNS: Column<ModelPrice>[] = [
  { title: 'MODEL', cell: ({ model }) => model },
  rateColumn('INPUT', 'input'),
  rateColumn('OUTPUT', 'output'),
  rateColumn('READ', 'cacheRead', 3),
  rateColumn('5M WRITE', 'cacheWrite5m', 2),
  rateColumn('1H WRITE', 'cacheWrite1h', 1),
  { title: 'SOURCE', cell: sourceOf, shrinks: true },
];

function renderRepriced({ turns, changeUsd }: Repriced, dryRun: boolean | undefined): string[] {
  if (turns === 0) return ['No cost changes.'];
  const change = `${changeUsd < 0 ? '−' : '+'}${formatUsd(Math.abs(changeUsd))}`;
  return [`${dryRun ? 'Would reprice' : 'Repriced'} ${plural(turns, 'turn')}: ${change} in all.`];
}

const updateCommand = new Command('update')
  .description('download the public genai-prices catalog')
  .option('--url <url>', 'a mirror of it')
  .action(async (flags: CommonFlags & { url?: string }) => {
    const { updatePrices } = await import('#server/pricing/update.ts');
    report(flags, await updatePrices(findHome(), flags.url), ({ models, path }) => [
      `Saved the prices of ${plural(models, 'model')} in ${path}.`,
      'New turns use them. `herdlens prices reprice` applies them to your history.',
    ]);
  });

const repriceCommand = new Command('reprice')
  .description('price your history again, after an update or a change to [prices] in config.toml')
  .addOption(sinceOption())
  .addOption(untilOption())
  .option('--dry-run', 'say what would change, and change nothing')
  .action(async (flags: CommonFlags & RepriceOptions) => {
    const result = await withStore(findHome(), (store) => reprice(store, flags));
    report(flags, result, () => renderRepriced(result, flags.dryRun));
  });

export const command = new Command('prices')
  .description('show, update and apply the rates behind every cost')
  .argument('[models...]', 'the models to look up (default: those in your history)')
  .addCommand(updateCommand)
  .addCommand(repriceCommand)
  .addHelpText(
    'after',
    examples('prices', `prices ${EXAMPLE_MODELS.anthropic}`, 'prices update', 'prices reprice --since 2026-03'),
  )
  .action(async (models: string[], flags: CommonFlags) => {
    const list = (store: Store): { models: ModelPrice[] } => priceList(store, models);
    report(
      flags,
      await (models.length > 0 ? withStore(findHome(), list) : onCaughtUpStore(list, NO_TEXT)),
      (result, terminal) => [
        ...renderTable(result.models, COLUMNS, terminal),
        terminal.chalk.dim('Dollars per million tokens.'),
      ],
    );
  });
