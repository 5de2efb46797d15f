// What each MCP server and skill costs just by being on offer, against how often it is used.

import { type Cost, NO_USAGE } from '#server/model/cost.ts';
import { formatTokens, plural } from '#server/model/format.ts';
import type { Capability, Footprint, Verdict } from '#server/model/insights.ts';
import { DAY_MS } from '#server/model/time.ts';
import type { ToolUse } from '#server/model/tool.ts';
import { loadPrices, type Prices } from '#server/pricing/prices.ts';
import { readPrompt } from '#server/store/content.ts';
import { newestStoredRequests, type RateGroup, rateGroupsOf } from '#server/store/prompts.ts';
import type { Store } from '#server/store/store.ts';
import { mcpAndSkillCalls } from '#server/store/tool-calls.ts';
import { getTurn } from '#server/store/turns.ts';
import { estimatePrompt, type SizedPiece } from './estimate-tokens.ts';
import { mcpName } from './sections.ts';
import { groupBy, sumBy, sumCosts } from './sums.ts';

type Observed = Omit<Capability, 'verdict' | 'suggestion'> & { isDeferred: boolean };

export const LEAST_SESSIONS = 5;
const WELL_USED = 0.5;
const HARDLY_USED = 0.1;
const FEW_OF_ITS_TOOLS = 0.25;
/** The size that is worth acting on. It is lower for a skill, which adds only one line to each request. */
const HEAVY_TOKENS = { mcp: 1000, skill: 200 };

function verdictOf({ kind, isDeferred, tokens, eligibleSessions, usedSessions, tools, toolsUsed }: Observed): Verdict {
  if (isDeferred) return 'deferred';
  if (eligibleSessions < LEAST_SESSIONS) return 'observe';
  const adoption = usedSessions / eligibleSessions;
  if (adoption >= WELL_USED) return 'keep';
  if (tokens < HEAVY_TOKENS[kind]) return 'review';
  if (adoption <= HARDLY_USED) return 'defer';
  return tools > 0 && toolsUsed <= tools * FEW_OF_ITS_TOOLS ? 'filter' : 'review';
}

function suggestionFor(verdict: Verdict, { kind, tokens, tools, toolsUsed }: Observed): string | null {
  if (verdict === 'filter')
    return `Experimental: try offering only the ${toolsUsed} of its ${plural(tools, 'tool')} in use.`;
  if (verdict !== 'defer') return null;
  const remedy = kind === 'mcp' ? 'deferring it or turning it off' : 'a shorter description, or turning it off';
  return `Experimental: try ${remedy}, to save about ${formatTokens(tokens)} tokens a request.`;
}

function withVerdict(observed: Observed): Capability {
  const { isDeferred: _, ...capability } = observed;
  const verdict = verdictOf(observed);
  return { ...capability, verdict, suggestion: suggestionFor(verdict, observed) };
}

export interface FootprintOptions {
  /** Null for every project. */
  project: string | null;
  /** Only this run's sessions, however old. */
  runId?: string;
  days?: number;
  /** In Unix milliseconds, in place of `days`. */
  since?: number;
  now?: number;
}

/** One capability in one session. */
interface SessionCapability extends Pick<Capability, 'agent' | 'kind' | 'name' | 'tokens' | 'calls'> {
  costs: Cost[];
  hasSchemas: boolean;
  offeredTools: string[];
  usedTools: string[];
}

interface Session {
  id: string;
  agent: string;
  /** Its newest turn whose request is stored. */
  turnId: number;
}

export const FOOTPRINT_DAYS = 7;
/** The report reads one full request for each session, so it has a limit. */
const MAX_SESSIONS = 200;

function offersIn(store: Store, turnId: number): SizedPiece[] {
  const turn = getTurn(store, turnId);
  const prompt = turn && readPrompt(store, turn);
  return (prompt ? estimatePrompt(prompt) : []).filter(({ category }) => category === 'mcp' || category === 'skills');
}

function costOf(prices: Prices, tokens: number, { model, rate, turns, at }: RateGroup): Cost {
  const once = prices.cost({ model, usage: { ...NO_USAGE, [rate]: tokens }, billing: null, at });
  return once.confidence === 'unknown' ? once : { confidence: 'estimated', usd: once.usd * turns };
}

/** The MCP servers and skills that some calls used. A key is a piece's category and name. */
export function usesIn(calls: readonly ToolUse[]): { key: string; tool: string }[] {
  const likely = calls.filter(({ kind, others }) => kind === 'skill' || kind === 'mcp' || others.length > 0);
  return likely.flatMap(({ kind, name, summary, others }) => [
    ...(kind === 'skill' ? [{ key: `skills ${summary}`, tool: '' }] : []),
    ...[name, ...others]
      .flatMap((each) => mcpName(each) ?? [])
      .map(({ server, tool }) => ({ key: `mcp ${server}`, tool })),
  ]);
}

function capabilitiesIn(
  store: Store,
  prices: Prices,
  { id, agent, turnId }: Session,
  since: number,
): SessionCapability[] {
  const rateGroups = rateGroupsOf(store, id, since);
  const uses = groupBy(usesIn(mcpAndSkillCalls(store, id, since)), ({ key }) => key);
  const offers = groupBy(offersIn(store, turnId), ({ category, name }) => `${category} ${name}`);
  return [...new Set([...offers.keys(), ...uses.keys()])].map((key) => {
    const pieces = offers.get(key) ?? [];
    const used = uses.get(key) ?? [];
    const loaded = pieces.filter(({ isLoaded }) => isLoaded);
    const tokens = Math.round(sumBy(pieces, (piece) => (piece.isLoaded ? 0 : piece.tokens)));
    return {
      agent,
      kind: key.startsWith('mcp ') ? 'mcp' : 'skill',
      name: key.slice(key.indexOf(' ') + 1),
      tokens,
      // A skill that the user calls for is loaded with no tool call.
      calls: Math.max(used.length, loaded.length),
      costs: rateGroups.map((group) => costOf(prices, tokens, group)),
      hasSchemas: pieces.some(({ tool }) => tool?.hasSchema),
      offeredTools: pieces.flatMap(({ tool }) => tool?.name ?? []),
      usedTools: used.flatMap(({ tool }) => tool || []),
    };
  });
}

function capabilityOf(perSession: SessionCapability[]): Capability {
  const [{ agent, kind, name }] = perSession as [SessionCapability];
  const usedTools = new Set(perSession.flatMap((each) => each.usedTools));
  return withVerdict({
    agent,
    kind,
    name,
    tokens: Math.round(sumBy(perSession, ({ tokens }) => tokens) / perSession.length),
    cost: sumCosts(perSession.flatMap(({ costs }) => costs)),
    eligibleSessions: perSession.length,
    usedSessions: perSession.filter(({ calls }) => calls > 0).length,
    calls: sumBy(perSession, ({ calls }) => calls),
    tools: new Set([...usedTools, ...perSession.flatMap(({ offeredTools }) => offeredTools)]).size,
    toolsUsed: usedTools.size,
    isDeferred: kind === 'mcp' && !perSession.some(({ hasSchemas }) => hasSchemas),
  });
}

export function footprint(store: Store, options: FootprintOptions): Footprint {
  const { project, runId, days = FOOTPRINT_DAYS, now = Date.now() } = options;
  const since = runId ? 0 : (options.since ?? now - days * DAY_MS);
  const prices = loadPrices(store.home);
  const sessions = newestStoredRequests(store, options, since);
  const read = sessions.filter((session): session is Session => session.turnId !== null).slice(0, MAX_SESSIONS);
  const perSession = read.flatMap((session) => capabilitiesIn(store, prices, session, since));
  const groups = groupBy(perSession, ({ agent, kind, name }) => `${agent} ${kind} ${name}`);
  const capabilities = [...groups.values()].map(capabilityOf);
  return {
    project,
    since,
    sessions: read.length,
    unreadSessions: sessions.length - read.length,
    capabilities: capabilities.sort((a, b) => b.tokens - a.tokens),
  };
}
