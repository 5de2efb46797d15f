import { formatSpend, spendOfTurn } from '../cost.ts';
import { formatDuration, formatTokens } from '../format.ts';
import { formatOthers, type ToolCall } from '../tool.ts';
import { durationMs, type Lane, type Turn } from '../turn.ts';

/** One line of a timeline. */
export interface Description {
  label: string;
  detail: string;
  failed?: boolean;
}

export type Describers<Event extends { kind: string }> = {
  [Kind in Event['kind']]: (event: Event & { kind: Kind }) => Description;
};

export type CoreEvent =
  | { kind: 'run.start'; agent: string; cwd: string }
  | { kind: 'run.end'; exitCode: number | null }
  /** The start of what the user typed; the turn's content has all of it. The store gives it its number, `n`. */
  | { kind: 'prompt'; text: string; n?: number }
  | { kind: 'compaction'; trigger: string | null; tokensBefore: number | null }
  /** A request that is no model call. Its path is what followed the recorder's base URL. Earlier releases kept no host. */
  | { kind: 'net.call'; host?: string; method: string; path: string; status: number | null; durationMs: number }
  /** Something happened that is missing from the recording. */
  | { kind: 'gap'; reason: string }
  | { kind: 'error'; message: string }
  | { kind: 'note'; rule: string; text: string; data?: Record<string, unknown> };

/** Stored as bare pointers, and filled in on reading. */
export type TurnEvent =
  { kind: 'model.request' | 'model.response'; turn: Turn } | { kind: 'tool.call' | 'tool.result'; call: ToolCall };

export function formatLane({ kind, label }: Lane): string {
  return label === null ? kind : `${kind}: ${label}`;
}

export function joinFacts(...facts: (string | null | undefined | false)[]): string {
  return facts.filter(Boolean).join(' · ');
}

function describeResponse(turn: Turn): Description {
  const duration = durationMs(turn);
  const took = duration !== null && formatDuration(duration);
  if (turn.outcome !== 'done') {
    const label = turn.outcome === 'error' && (turn.status ?? 0) >= 400 ? `HTTP ${turn.status}` : turn.outcome;
    return { label, detail: joinFacts(turn.error, took), failed: turn.outcome !== 'aborted' };
  }
  const tokens = turn.usage && `${formatTokens(turn.contextTokens ?? 0)} in, ${formatTokens(turn.usage.output)} out`;
  const cost = turn.replayed ? 'replayed' : formatSpend(spendOfTurn(turn.cost));
  return { label: turn.stopReason ?? 'done', detail: joinFacts(tokens, cost, took) };
}

type NetCall = CoreEvent & { kind: 'net.call' };

/** Without the `/via/NAME` by which the recorder tells its upstreams apart. */
export function addressOfCall({ host, path }: NetCall): Pick<NetCall, 'host' | 'path'> {
  const [, name, rest = path] = /^\/via\/([^/?]+)(.*)/s.exec(path) ?? [];
  return { host: host ?? name, path: rest };
}

function describeCall(call: NetCall): Description {
  const { method, status } = call;
  const { host = '', path } = addressOfCall(call);
  // Agents ask at each start for what a provider may not have, such as a list of models.
  const isMissing = status === 404 && (method === 'GET' || method === 'HEAD');
  const failed = status !== null && status >= 400 && !isMissing;
  return { label: method, detail: joinFacts(host + path, String(status ?? 'no answer')), failed };
}

export const CORE_EVENTS: Describers<CoreEvent | TurnEvent> = {
  'run.start': ({ agent, cwd }) => ({ label: agent, detail: cwd }),
  'run.end': ({ exitCode }) => ({
    label: exitCode === null ? 'ended' : `exit ${exitCode}`,
    detail: '',
    failed: Boolean(exitCode),
  }),
  prompt: ({ text }) => ({ label: 'user', detail: text }),
  compaction: ({ trigger, tokensBefore }) => ({
    label: trigger ?? 'compacted',
    detail: tokensBefore === null ? '' : `from ${formatTokens(tokensBefore)} tokens`,
  }),
  'net.call': describeCall,
  gap: ({ reason }) => ({ label: 'not recorded', detail: reason, failed: true }),
  error: ({ message }) => ({ label: 'error', detail: message, failed: true }),
  note: ({ rule, text }) => ({ label: rule, detail: text }),
  'model.request': ({ turn }) => ({ label: turn.model ?? 'unknown model', detail: formatLane(turn.lane) }),
  'model.response': ({ turn }) => describeResponse(turn),
  'tool.call': ({ call }) => ({ label: call.name, detail: joinFacts(call.summary, formatOthers(call)) }),
  'tool.result': ({ call }) => ({
    label: call.name,
    detail: call.result?.status === 'declined' ? 'declined by the user' : (call.result?.summary ?? ''),
    failed: call.result?.status === 'failed',
  }),
};
