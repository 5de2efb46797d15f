import type { DialectId, StopReason } from './conversation.ts';
import { type Billing, type Cost, type Usage, usageBy } from './cost.ts';

/** A `probe` is a warm-up or quota check: kept for replay, but never listed or counted as a turn. */
export type LaneKind = 'main' | 'subagent' | 'side' | 'probe';

export interface Lane {
  kind: LaneKind;
  /** The subagent's id, which its side calls carry too. Null for the main agent. */
  id: string | null;
  /** A subagent's type or name, or a side call's purpose: `title`, `compaction`, `summary`, … */
  label: string | null;
}

export const MAIN_LANE: Readonly<Lane> = { kind: 'main', id: null, label: null };

export type Outcome =
  | 'open'
  | 'done'
  /** The provider answered with an error, in the status or in the stream. */
  | 'error'
  /** The connection to the provider failed, or the stream stopped short. */
  | 'reset'
  /** The agent hung up. */
  | 'aborted'
  /** The recorder died first. */
  | 'interrupted';

export interface ContextWindow {
  tokens: number;
  /**
   * `declared` by a header, a model suffix, a setting or a transcript; `known` for this agent and model;
   * `observed` from a prompt too large for the usual size; or `assumed`.
   */
  source: 'declared' | 'known' | 'observed' | 'assumed';
}

/** When the stream moved on to another kind of block, in milliseconds from the turn's start. */
export interface Phase {
  atMs: number;
  /** `thinking`, `text`, or `tool:NAME`. */
  activity: string;
}

/** One model call. Times are Unix milliseconds. */
export interface Turn {
  id: number;
  runId: string;
  /** Of its `model.request` event. */
  seq: number;
  sessionId: string | null;
  lane: Lane;
  source: 'wire' | 'transcript';
  /** Null for a transcript's turn. */
  dialect: DialectId | null;
  transport: 'http' | 'websocket' | null;
  /** Answered from a recording, so it adds nothing to any total. */
  replayed: boolean;
  model: string | null;
  responseId: string | null;
  startedAt: number;
  lastByteAt: number | null;
  endedAt: number | null;
  /** The first one is the time to first token; the last is what an open turn is doing now. */
  phases: Phase[];
  outcome: Outcome;
  status: number | null;
  stopReason: StopReason | null;
  error: string | null;
  usage: Usage | null;
  billing: Billing | null;
  cost: Cost;
  /** The prompt's size: input and cache, no output. */
  contextTokens: number | null;
  window: ContextWindow | null;
  messageCount: number | null;
  systemHash: string | null;
  toolsHash: string | null;
  /** False once retention has dropped its text. */
  hasContent: boolean;
}

/** What a turn used and cost. */
export type Metered = Pick<Turn, 'model' | 'usage' | 'billing' | 'contextTokens' | 'cost'>;

/** Compares them as they are stored, as JSON. */
export function isSameMetering(left: Omit<Metered, 'cost'>, right: Omit<Metered, 'cost'>): boolean {
  const [one, other] = [left, right].map(({ model, usage, billing, contextTokens }) =>
    JSON.stringify([model, usage && usageBy((kind) => usage[kind]), billing, contextTokens]),
  );
  return one === other;
}

export function firstTokenMs(turn: Turn): number | null {
  return turn.phases[0]?.atMs ?? null;
}

export function durationMs(turn: Turn): number | null {
  return turn.endedAt === null || turn.source === 'transcript' ? null : Math.max(0, turn.endedAt - turn.startedAt);
}

/** The share of the window that the prompt filled, which can pass 1. */
export function contextShare(turn: Pick<Turn, 'contextTokens' | 'window'>): number | null {
  return turn.contextTokens === null || turn.window === null ? null : turn.contextTokens / turn.window.tokens;
}

/** How an error begins that herdlens sends in the provider's place. */
export const OWN_ERROR = 'herdlens: ';

/** Why the budget's hard stop refused this call, if it did. */
export function budgetRefusalOf({ status, error }: Turn): string | undefined {
  const isRefused = status !== null && status >= 400 && status < 500;
  return isRefused && error?.startsWith(OWN_ERROR) && /\bbudget\b/.test(error)
    ? error.slice(OWN_ERROR.length)
    : undefined;
}
