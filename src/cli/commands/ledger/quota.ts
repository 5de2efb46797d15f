import { Command } from 'commander';
import { quotaCards } from '#server/ledger/quota.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { ago, formatAge, formatPercent, formatTime, oneLine } from '#server/model/format.ts';
import { type ForecastWindow, formatQuotaWindow, type QuotaCard } from '#server/model/ledger.ts';
import { quotaBand } from '#server/model/quota.ts';
import { NO_TEXT } from '#server/transcripts/catch-up.ts';
import { type CommonFlags, report, type Terminal } from '#src/terminal/output.ts';
import { examples } from '../../arguments.ts';
import { onCaughtUpStore } from '../../caught-up.ts';

const BAR_CELLS = 20;

function renderWindow(window: ForecastWindow, nameWidth: number, now: number, { chalk }: Terminal): string {
  const { used, resetsAt, hasReset, fullAt } = window;
  const filled = Math.min(BAR_CELLS, Math.round(used * BAR_CELLS));
  const paint = hasReset ? chalk.dim : { ok: chalk.green, warn: chalk.yellow, high: chalk.red }[quotaBand(used)];
  const bar = paint('█'.repeat(filled)) + chalk.dim('░'.repeat(BAR_CELLS - filled));
  const reset =
    resetsAt !== null && (hasReset ? 'has reset since' : `resets in ${formatAge(Math.max(60_000, resetsAt - now))}`);
  const facts = joinFacts(
    `${formatPercent(used).padStart(4)} used`,
    reset,
    fullAt !== null && `full at ${formatTime(fullAt)}`,
  );
  return `  ${formatQuotaWindow(window).padEnd(nameWidth)}  ${bar} ${facts}`;
}

function renderCard(card: QuotaCard, now: number, terminal: Terminal): string[] {
  const { bold, dim } = terminal.chalk;
  if (card.readAt === null) return [bold(card.agent), dim(`  Unavailable. ${card.unavailable}`)];
  const facts = joinFacts(card.account, card.plan, `read ${ago(card.readAt, now)}`);
  const nameWidth = Math.max('week'.length, ...card.windows.map((window) => formatQuotaWindow(window).length));
  const windows = card.windows.map((window) => renderWindow(window, nameWidth, now, terminal));
  return [`${bold(card.agent)} ${oneLine(facts)}`, ...(card.unlimited ? ['  unlimited'] : windows)];
}

export const command = new Command('quota')
  .description("show how much of each account's plan is used, and when it fills")
  .addHelpText('after', examples('quota', 'quota --json'))
  .action(async (flags: CommonFlags) => {
    const result = await onCaughtUpStore((store) => ({ cards: quotaCards(store) }), NO_TEXT);
    const now = Date.now();
    report(flags, result, ({ cards }, terminal) =>
      cards.flatMap((card) => ['', ...renderCard(card, now, terminal)]).slice(1),
    );
  });
