// What `waste` finds, as the command line and the dashboard both show it.
import { formatSpend, type Spend } from './cost.ts';
import { formatPercent, formatTime, plural } from './format.ts';

export type WasteKind = 'unused-tools' | 'memory' | 'cache-miss' | 'loop' | 'reread' | 'large-result' | 'discarded';

/** One place where a finding's money went. */
export interface WasteEvidence extends Spend {
  runId: string;
  turnId: number;
  seq: number;
  at: number;
  detail: string;
  /** Shows it in a terminal. */
  command: string;
}

export interface WasteFinding extends Spend {
  kind: WasteKind;
  title: string;
  detail: string;
  /** The change to make. Backticks mark what to type. */
  fix: string;
  /** Over all requests. No token is in two findings. */
  tokens: number;
  /** The dearest few. */
  evidence: WasteEvidence[];
}

/** A finding of the period before that has shrunk or gone. Always an estimate. */
export interface WasteSaving extends Spend {
  kind: WasteKind;
  title: string;
}

/** Its own cost is the sum of its findings. */
export interface WastePeriod extends Spend {
  since: number;
  until: number;
  turns: number;
  /** What all of its turns cost. */
  spend: Spend;
}

export interface WasteReport extends WastePeriod {
  /** Null for every project. */
  project: string | null;
  /** Dearest first. */
  findings: WasteFinding[];
  /** Turns whose request is not stored, so that their MCP servers, skills and memory files are unknown. */
  unreadTurns: number;
  /** The period of the same length before this one. Null if it has no turn. */
  before: WastePeriod | null;
  /** The sum of `savings`. */
  saved: Spend;
  savings: WasteSaving[];
}

export const NO_TURNS = 'No turn in this period. `herdlens usage --by month` shows when there were any.';

/** `~$4.12 of $31.80 (13%)`. */
export function formatWasted(period: WastePeriod): string {
  const { costUsd, spend } = period;
  const share = costUsd && spend.costUsd ? ` (${formatPercent(costUsd / spend.costUsd)})` : '';
  return `${formatSpend(period)} of ${formatSpend(spend)}${share}`;
}

export function formatPeriod({ since, until }: WastePeriod): string {
  return [since, until].map((at) => formatTime(at).replace(' 00:00', '')).join(' to ');
}

/** What the reader must know to judge the figures. */
export function wasteNotes({ findings, savings, unreadTurns }: WasteReport): string[] {
  return [
    [...findings, ...savings].some(({ confidence }) => confidence === 'estimated') &&
      '~ marks an estimate: providers count a whole request, and not its parts.',
    findings.some(({ confidence }) => confidence === 'unknown' || confidence === 'partial') &&
      'Some of these turns have no price. See `herdlens prices`.',
    unreadTurns > 0 &&
      `MCP servers, skills and memory files are unknown for ${plural(unreadTurns, 'turn')} with no recorded request.`,
  ].filter((note) => note !== false);
}
