import { HerdlensError } from '#server/model/error.ts';
import { oneLine } from '#server/model/format.ts';
import type { SearchHit, SearchResult } from '#server/model/ledger.ts';
import type { Turn } from '#server/model/turn.ts';
import { findPrompt } from '#server/store/prompt-events.ts';
import { agentAndProject } from '#server/store/runs.ts';
import { rowsWith, turnHalfOfRow } from '#server/store/search-index.ts';
import { fold, queryPrefixes } from '#server/store/search-terms.ts';
import type { Store } from '#server/store/store.ts';
import { getTurn } from '#server/store/turns.ts';
import { searchableText } from './text.ts';

export interface SearchOptions {
  text: string;
  /** Only in this project's folder. */
  project?: string;
  agent?: string;
  /** Only turns from this time on, in Unix milliseconds. */
  notBefore?: number;
  limit?: number;
}

const MAX_QUERY = 4000;
const MAX_PREFIXES = 12;
const TIME_LIMIT_MS = 3000;
const BEFORE = 24;
const SNIPPET = 160;

/** Words, or phrases in double quotes. A quote with no partner is a character like any other. */
function termsOf(query: string): string[] {
  return Array.from(query.matchAll(/(?<!\S)"([^"]*[^"\s][^"]*)"(?!\S)|\S+/g), ([term, phrase]) => phrase ?? term);
}

function patternOf(term: string): RegExp {
  return new RegExp(
    term
      .trim()
      .replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')
      .replace(/\s+/g, '\\s+'),
    'iu',
  );
}

/** Around the query as it was typed, if that is there, else around its first word. Undefined unless all are there. */
function snippetOf(text: string, wholeQuery: RegExp, terms: RegExp[]): string | undefined {
  const starts = terms.map((pattern) => text.search(pattern));
  if (starts.includes(-1)) return undefined;
  const together = text.search(wholeQuery);
  const start = Math.max(0, (together === -1 ? (starts[0] ?? 0) : together) - BEFORE);
  const excerpt = text.slice(start, start + SNIPPET * 8).replace(/^\p{Cs}/u, '');
  return (start > 0 ? '…' : '') + oneLine(excerpt, SNIPPET);
}

/** Newest first. The longest prefixes narrow it most, and a single letter would match half of the index. */
function candidates(store: Store, query: string): Iterable<{ row: number }> {
  const prefixes = [...new Set(queryPrefixes(query))]
    .filter((prefix) => !/^[a-z0-9]$/.test(prefix))
    .sort((left, right) => right.length - left.length)
    .slice(0, MAX_PREFIXES);
  return rowsWith(store, prefixes);
}

function read(
  store: Store,
  row: number,
  { project, agent, notBefore = 0 }: Pick<SearchOptions, 'project' | 'agent' | 'notBefore'>,
): (Omit<SearchHit, 'snippet' | 'prompt'> & { text: string; turn: Turn }) | undefined {
  const { turnId, half } = turnHalfOfRow(row);
  const turn = getTurn(store, turnId);
  if (!turn || turn.startedAt < notBefore) return undefined;
  const run = agentAndProject(store, turn.runId);
  const isWanted = run && (project ?? run.project) === run.project && (agent ?? run.agent) === run.agent;
  if (!isWanted) return undefined;
  const text = searchableText(store, turn, half);
  return { runId: turn.runId, seq: turn.seq, turnId, at: turn.startedAt, ...run, half, text, turn };
}

/**
 * Finds the turns whose prompt, answer, commands or tool results hold every word of the text, in any case. It reads each
 * turn that is not indexed yet, which counts against its time limit, so call `indexPending` first.
 */
export function search(store: Store, { text: query, limit = 20, ...filter }: SearchOptions): SearchResult {
  if (query.length > MAX_QUERY) {
    throw new HerdlensError(
      'query-too-long',
      `A search takes up to ${MAX_QUERY} characters. Search for a part of the text.`,
    );
  }
  const terms = termsOf(fold(query)).map(patternOf);
  const wholeQuery = patternOf(fold(query));
  const deadline = Date.now() + TIME_LIMIT_MS;
  const hits: SearchHit[] = [];
  let stopped: SearchResult['stopped'] = null;
  for (const { row } of terms.length > 0 ? candidates(store, query) : []) {
    if (hits.length === limit) stopped = 'limit';
    else if (Date.now() > deadline) stopped = 'time';
    if (stopped) break;
    const found = read(store, row, filter);
    if (!found) continue;
    const { text, turn, ...hit } = found;
    const snippet = snippetOf(text, wholeQuery, terms) ?? snippetOf(fold(text), wholeQuery, terms);
    if (snippet !== undefined) hits.push({ ...hit, prompt: findPrompt(store, turn)?.n ?? null, snippet });
  }
  return { hits: hits.sort((left, right) => right.at - left.at), stopped };
}
