import { formatSpend } from '#server/model/cost.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatAge, formatPercent, formatTime, oneLine, plural } from '#server/model/format.ts';
import { describeImport } from '#server/model/import-progress.ts';
import { type ForecastWindow, formatQuotaWindow, type QuotaCard } from '#server/model/ledger.ts';
import { quotaBand } from '#server/model/quota.ts';
import type { AgentStatus } from '#server/model/status.ts';
import type { Overview } from '#server/signals/overview.ts';
import { widthOf } from '#src/terminal/cells.ts';
import { bestFit } from '#src/terminal/layout.ts';
import type { Terminal } from '#src/terminal/output.ts';
import type { Colour } from './words.ts';

const SEPARATOR = ' · ';
const OLD_READING_MS = 15 * 60_000;
const HALF_DAY_MS = 12 * 3_600_000;

interface Quota {
  text: string;
  colour: Colour;
  /** Higher for the one that is likelier to stop the work. */
  urgency: number;
}

function urgencyOf({ used, fullAt }: ForecastWindow): number {
  return used + (fullAt === null ? 0 : 1);
}

/** An account is described by its most urgent window. */
function describeQuota({ agent, account, windows, readAt }: QuotaCard, now: number): Quota[] {
  const [tightest] = windows.filter(({ hasReset }) => !hasReset).sort((a, b) => urgencyOf(b) - urgencyOf(a));
  if (!tightest) return [];
  const { used, fullAt } = tightest;
  const who =
    agent.charAt(0).toUpperCase() + agent.slice(1) + (account === 'default' ? '' : ` (${oneLine(account, 16)})`);
  const isSoon = fullAt !== null && fullAt - now < HALF_DAY_MS;
  const full =
    fullAt === null ? '' : `, full ${isSoon ? `at ${formatTime(fullAt).slice(-5)}` : `in ${formatAge(fullAt - now)}`}`;
  const ageMs = now - (readAt ?? now);
  const text = `${who} ${formatQuotaWindow(tightest)} ${formatPercent(used)}${full}${ageMs > OLD_READING_MS ? ` (${formatAge(ageMs)} ago)` : ''}`;
  const colour = ({ ok: fullAt === null ? 'reset' : 'yellow', warn: 'yellow', high: 'red' } as const)[quotaBand(used)];
  return [{ text, colour, urgency: urgencyOf(tightest) }];
}

function widthOfAll(quotas: Quota[]): number {
  return widthOf(quotas.map(({ text }) => text).join(SEPARATOR));
}

/** One line where the quotas fit beside the figures, else two. Figures are dropped whole, never cut. */
function renderFigures(agents: AgentStatus[], overview: Overview, now: number, { width, chalk }: Terminal): string[] {
  const needingUser = agents.filter(({ attention }) => attention === 'needs-you').length;
  const facts = [
    plural(agents.length, 'agent'),
    needingUser > 0 && `${needingUser} ${needingUser === 1 ? 'needs' : 'need'} you`,
    `today ${formatSpend(overview.today)}`,
    overview.perHour.costUsd !== null && `${formatSpend(overview.perHour)}/h`,
  ];
  const figures = bestFit(
    [4, 3, 2].map((count) => joinFacts(...facts.slice(0, count))),
    width,
  );
  const quotas = overview.quotas.flatMap((card) => describeQuota(card, now)).sort((a, b) => b.urgency - a.urgency);
  while (widthOfAll(quotas) > width) quotas.pop();
  if (quotas.length === 0) return [chalk.bold(figures)];

  const painted = quotas.map(({ text, colour }) => chalk[colour](text)).join(SEPARATOR);
  const gap = width - widthOf(figures) - widthOfAll(quotas);
  return gap >= 3 && Number.isFinite(gap)
    ? [chalk.bold(figures) + ' '.repeat(gap) + painted]
    : [chalk.bold(figures), painted];
}

export function renderHeader(agents: AgentStatus[], overview: Overview, now: number, terminal: Terminal): string[] {
  const { importing } = overview;
  const progress = importing ? [terminal.chalk.yellow(bestFit(describeImport(importing), terminal.width))] : [];
  return [...renderFigures(agents, overview, now, terminal), ...progress];
}
