import type { Spend } from './cost.ts';
import type { Pane, PaneLink, PaneState } from './pane.ts';
import type { ContextWindow } from './turn.ts';

export type Severity = 'info' | 'warning' | 'severe';

export interface Signal {
  kind: string;
  severity: Severity;
  /** A sentence in plain words. */
  reason: string;
  /** Shorter wordings for narrow places, longest first, such as `loop: npm test ×5`. */
  labels: string[];
  /** The turns that are its evidence. */
  turnIds: number[];
  since: number;
}

export type Weather = 'sunny' | 'fair' | 'cloudy' | 'rainy' | 'stormy' | 'unknown';

export interface ContextReading {
  /** One share of the window for each recent main-lane turn, oldest first; null where a turn gave none. */
  trend: (number | null)[];
  tokens: number | null;
  window: ContextWindow | null;
}

/** One live agent, as the badge, Mission Control, the dashboard and `status` all see it. */
export interface AgentStatus {
  /** Stays the same while the agent lives, so that a selection can follow it. */
  key: string;
  /** Null for a pane that is not linked. */
  runId: string | null;
  sessionId: string | null;
  agent: string;
  /** The name that it was given, else its session's title, else its workspace or folder. No two live agents share one. */
  name: string;
  model: string | null;
  cwd: string | null;
  branch?: string | null;
  pane: Pane | null;
  link: PaneLink['kind'];
  state: PaneState;
  stateSince: number;
  attention: 'needs-you' | 'watch' | 'fine';
  /** What it is doing now, or what it asks for when blocked. */
  activity: string | null;
  /** Worst first. */
  signals: Signal[];
  weather: Weather;
  context: ContextReading;
  spend: Spend;
  turns: number;
  startedAt: number | null;
  lastTurnAt: number | null;
}

/** `working` or `idle` would mislead during these signals, so their word replaces the state. */
const TROUBLES = new Map([
  ['loop', 'looping'],
  ['stall', 'stalled'],
  ['provider-error', 'failing'],
  ['tool-failures', 'failing'],
  ['held', 'held'],
  ['stopped', 'stopped'],
]);

export function troubleWord({ state, signals: [worst] }: AgentStatus): string | undefined {
  return state !== 'blocked' && worst?.severity === 'severe' ? TROUBLES.get(worst.kind) : undefined;
}
