import { agentHeader } from '#server/agents/identify.ts';
import { agentById } from '#server/agents/registry.ts';
import { type Header, headerValue } from '#server/model/http.ts';
import type { ContextWindow } from '#server/model/turn.ts';
import { canonicalName, lineageOf } from './names.ts';

export interface WindowEvidence {
  agent: string;
  model: string | null;
  requestHeaders?: readonly Header[];
  responseHeaders?: readonly Header[];
  /** The working window, as the agent's settings or transcript give it. */
  declaredTokens?: number | null;
  /** The agent runs with no remote flags, which could give its account another default limit. */
  isDefaultLimitKnown?: boolean;
  promptTokens: number | null;
}

const MILLION = 1_000_000;
const CLAUDE_STANDARD = 200_000;
/** From this version on, Claude models have a million tokens without asking. */
const CLAUDE_MILLION_SINCE = 4.07;

/** As the agents' own model lists give them. The first match counts. */
const WINDOWS: readonly [RegExp, number, ContextWindow['source']][] = [
  [/^gpt-6\.[12]-sol|^gpt-6\.1-terra/, 500_000, 'known'],
  [/^gpt-daybreak-red/, 372_000, 'known'],
  [/^gpt-5\.3-codex-spark/, 128_000, 'known'],
  [/^gpt-(5|6-|6\.[23]-astra|daybreak-blue)|^codex-auto-review/, 272_000, 'known'],
  [/^gpt-4\.1/, 1_047_576, 'known'],
  [/^gpt-4o/, 128_000, 'known'],
  [/^o[134]/, 200_000, 'known'],
  [/^gpt-/, 272_000, 'assumed'],
  [/^grok-4\.[5-7]/, 500_000, 'known'],
  [/^grok-(4$|4-0709|code|build)/, 256_000, 'known'],
  [/^grok-/, 500_000, 'assumed'],
  [/^gemini-[23]/, 1_048_576, 'known'],
  [/^gemini-/, 1_048_576, 'assumed'],
];

function asksForMillion({ model, requestHeaders = [] }: WindowEvidence, line: string): boolean {
  if (/\[1m\]$/i.test(model ?? '')) return true;
  // The header is also sent on calls to small models, which cannot serve it.
  return line !== 'claude-haiku' && /\bcontext-1m-/.test(headerValue(requestHeaders, 'anthropic-beta') ?? '');
}

function claudeWindow(evidence: WindowEvidence, name: string): ContextWindow {
  const { line, version } = lineageOf(name);
  const isKnown = /^claude-(opus|sonnet|haiku|fable|mythos)$/.test(line);
  const { millionSince = CLAUDE_MILLION_SINCE, defaultLimit } = agentById(evidence.agent)?.context ?? {};
  const hasMillion = line.startsWith('claude') && version >= millionSince;
  const isAsked = !hasMillion && asksForMillion(evidence, line);
  const largest = hasMillion || isAsked ? MILLION : CLAUDE_STANDARD;
  const { declaredTokens, promptTokens } = evidence;
  const isCapped = isKnown && (promptTokens ?? 0) <= largest;
  if (declaredTokens)
    return { tokens: isCapped ? Math.min(declaredTokens, largest) : declaredTokens, source: 'declared' };
  if (isAsked) return { tokens: MILLION, source: 'declared' };
  if (!isKnown) return { tokens: largest, source: 'assumed' };
  const tokens = Math.min(largest, defaultLimit ?? largest);
  return { tokens, source: tokens === largest || evidence.isDefaultLimitKnown ? 'known' : 'assumed' };
}

function otherWindow(evidence: WindowEvidence, name: string): ContextWindow | null {
  const { agent, declaredTokens, responseHeaders = [] } = evidence;
  const declared = declaredTokens || Number(agentHeader(responseHeaders, 'windowHeader'));
  if (declared > 0) return { tokens: declared, source: 'declared' };
  const listed = WINDOWS.find(([pattern]) => pattern.test(name));
  if (!listed) return null;
  const [, tokens, source] = listed;
  return { tokens: Math.round(tokens * (agentById(agent)?.context?.usableShare ?? 1)), source };
}

/** The window that the agent works within, so that a percentage of it agrees with the agent's own. */
export function windowOf(evidence: WindowEvidence): ContextWindow | null {
  const name = canonicalName(evidence.model ?? '');
  const isAnthropic = name.startsWith('claude') || agentById(evidence.agent)?.context?.assumedVendor === 'anthropic';
  if (!isAnthropic) return otherWindow(evidence, name);
  const window = claudeWindow(evidence, name);
  const isOutgrown = (evidence.promptTokens ?? 0) > window.tokens && window.source !== 'declared';
  return isOutgrown && window.tokens < MILLION ? { tokens: MILLION, source: 'observed' } : window;
}
