// What `context`, `cache` and `footprint` find, as the command line and the dashboard both show it.
import type { Spend } from './cost.ts';
import type { ContextWindow } from './turn.ts';

export type ContextCategory =
  | 'system'
  | 'tools'
  | 'mcp'
  | 'skills'
  | 'memory'
  | 'environment'
  | 'prompts'
  | 'replies'
  | 'tool-calls'
  | 'tool-results'
  | 'images';

export const CATEGORY_TITLES: Record<ContextCategory, string> = {
  system: 'System prompt',
  tools: 'Built-in tools',
  mcp: 'MCP servers',
  skills: 'Skills',
  memory: 'Memory files',
  environment: 'Environment and reminders',
  prompts: 'Your prompts',
  replies: 'Replies and thinking',
  'tool-calls': 'Tool calls',
  'tool-results': 'Tool results',
  images: 'Images',
};

export interface ContextPart {
  category: ContextCategory;
  /** An estimate. */
  tokens: number;
  /** The largest tools, servers, files or results in it, largest first. */
  items: { name: string; tokens: number }[];
}

/** What filled the window on one turn. */
export interface ContextBreakdown {
  runId: string;
  turnId: number;
  seq: number;
  model: string | null;
  /** The provider's count, to which the parts add up. When it gave none, they are bare estimates. */
  tokens: number | null;
  window: ContextWindow | null;
  /** Always true: no provider says how a prompt divides. */
  estimated: true;
  /** Largest first. */
  parts: ContextPart[];
  /** Why there are no parts, when there are none. */
  unavailable: string | null;
}

/** `history` is an earlier message that changed. */
export type MissCause = 'idle' | 'tools' | 'system' | 'history' | 'model' | 'compaction' | 'unknown';

export interface CacheMiss {
  turnId: number;
  seq: number;
  at: number;
  lane: string;
  /** What was in the cache, and was paid for again. */
  tokens: number;
  cause: MissCause;
  /** The cause in words, with where the change was if the requests are at hand. */
  detail: string;
  extra: Spend;
}

export interface CacheReport {
  runId: string;
  turns: number;
  /** The share of all prompt tokens that was read from the cache. */
  hitRate: number | null;
  misses: CacheMiss[];
  extra: Spend;
}

/** `defer` and `filter` are experiments: what they would do to the agent's results is unknown. */
export type Verdict = 'observe' | 'deferred' | 'keep' | 'defer' | 'filter' | 'review';

/** One MCP server or skill. */
export interface Capability {
  /** Each agent has its own servers and skills, even where they share a name. */
  agent: string;
  kind: 'mcp' | 'skill';
  name: string;
  /** Estimated, of each request that offers it. */
  tokens: number;
  /** What carrying those tokens has cost, at the rates that each session paid for its prompts. */
  cost: Spend;
  /** Sessions that offered it. */
  eligibleSessions: number;
  usedSessions: number;
  calls: number;
  /** Both 0 for a skill. */
  tools: number;
  toolsUsed: number;
  verdict: Verdict;
  /** Only for `defer` and `filter`, which need five eligible sessions. */
  suggestion: string | null;
}

export interface Footprint {
  /** Null for every project. */
  project: string | null;
  since: number;
  /** Recorded sessions whose requests could be read. */
  sessions: number;
  /** Sessions left out: those beyond the newest 200, and transcripts, which do not say what was on offer. */
  unreadSessions: number;
  /** Most tokens first. */
  capabilities: Capability[];
}
