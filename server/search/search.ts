import { HerdlensError } from '#server/model/error.ts';
import { oneLine } from '#server/model/format.ts';
import type { SearchHit, SearchResult } from '#server/model/ledger.ts';
import { patternOf, termsOf } from '#server/model/search-words.ts';
import type { Turn } from '#server/model/turn.ts';
import { findPrompt } from '#server/store/prompt-events.ts';
import { type RunFilter, shownRuns } from '#server/store/run-list.ts';
import { agentAndProject } from '#server/store/runs.ts';
import { countRowsWith, rowsByRun, rowsWith, turnHalfOfRow } from '#server/store/search-index.ts';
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
  /** Only in the runs that the dashboard's list has under this filter. */
  show?: RunFilter['show'];
}

const MAX_QUERY = 4000;
const MAX_PREFIXES = 12;
const TIME_LIMIT_MS = 3000;
/** A term with this many rows is not counted further. */
const COMMON = 2000;
const BEFORE = 24;
const SNIPPET = 160;

/** Around the query as it was typed, if that is there, else around its first word. Undefined unless all are there. */
function snippetOf(text: string, wholeQuery: RegExp, terms: RegExp[]): string | undefined {
  const starts = terms.map((pattern) => text.search(pattern));
  if (starts.includes(-1)) return undefined;
  const together = text.search(wholeQuery);
  const start = Math.max(0, (together === -1 ? (starts[0] ?? 0) : together) - BEFORE);
  const excerpt = text.slice(start, start + SNIPPET * 8).replace(/^\p{Cs}/u, '');
  return (start > 0 ? '…' : '') + oneLine(excerpt, SNIPPET);
}

/** The longest narrow a search most, and a single letter would match half of the index. */
function prefixesOf(query: string): string[] {
  return [...new Set(queryPrefixes(query))]
    .filter((prefix) => !/^[a-z0-9]$/.test(prefix))
    .sort((left, right) => right.length - left.length)
    .slice(0, MAX_PREFIXES);
}

function read(
  store: Store,
  row: number,
  { project, agent, notBefore = 0 }: Pick<SearchOptions, 'project' | 'agent' | 'notBefore'>,
): (Omit<SearchHit, 'snippet' | 'prompt' | 'lane'> & { text: string; turn: Turn }) | undefined {
  const { turnId, half } = turnHalfOfRow(row);
  const turn = getTurn(store, turnId);
  if (!turn || turn.startedAt < notBefore) return undefined;
  const run = agentAndProject(store, turn.runId);
  const isWanted = run && (project ?? run.project) === run.project && (agent ?? run.agent) === run.agent;
  if (!isWanted) return undefined;
  const text = searchableText(store, turn, half);
  return { runId: turn.runId, seq: turn.seq, turnId, at: turn.startedAt, ...run, half, text, turn };
}

/** Gives a hit if the row holds all of `terms`. Its snippet is around `whole`, if that is there. */
type RowReader = (row: number, whole: string, terms: string[]) => SearchHit | undefined;

function rowReader(store: Store, { show = 'all', ...filter }: Omit<SearchOptions, 'text'>): RowReader {
  const shown = show === 'all' ? undefined : shownRuns(store, show);
  return (row, whole, terms) => {
    if (shown && !shown.has(getTurn(store, turnHalfOfRow(row).turnId)?.runId ?? '')) return undefined;
    const found = read(store, row, filter);
    if (!found) return undefined;
    const { text, turn, ...hit } = found;
    const patterns = [patternOf(whole), terms.map(patternOf)] as const;
    const snippet = snippetOf(text, ...patterns) ?? snippetOf(fold(text), ...patterns);
    if (snippet === undefined) return undefined;
    return { ...hit, prompt: findPrompt(store, turn)?.n ?? null, lane: turn.lane.kind, snippet };
  };
}

/** Each step reads one row, and gives a hit or nothing, so that the caller can stop in time. */
type Steps = Generator<SearchHit | undefined>;

function* hitsInOneTurn(store: Store, readRow: RowReader, query: string): Steps {
  for (const { row } of rowsWith(store, prefixesOf(query))) yield readRow(row, query, termsOf(query));
}

/** One hit for each run that has the terms in several turns, at the rarest of them. It leaves out the runs of `known`. */
function* hitsAcrossTurns(store: Store, readRow: RowReader, rarestFirst: string[], known: SearchHit[]): Steps {
  const rowsOfTerm = new Map<string, Map<string, number[]>>();
  let runs: string[] | undefined;
  for (const term of rarestFirst) {
    const rows = rowsByRun(store, prefixesOf(term), runs);
    rowsOfTerm.set(term, rows);
    runs = [...rows.keys()].filter((runId) => known.every((hit) => hit.runId !== runId));
    if (runs.length === 0) return;
    yield;
  }
  for (const runId of runs ?? []) {
    const parts: SearchHit[] = [];
    for (const term of rarestFirst) {
      let part: SearchHit | undefined;
      for (const row of rowsOfTerm.get(term)?.get(runId) ?? []) {
        part = readRow(row, term, [term]);
        if (part) break;
        yield;
      }
      if (!part) break;
      parts.push(part);
    }
    const snippet = parts.map((part) => oneLine(part.snippet, SNIPPET / 3)).join(' · ');
    if (parts[0] && parts.length === rarestFirst.length) yield { ...parts[0], snippet: oneLine(snippet, SNIPPET) };
  }
}

/**
 * Finds the turns whose prompt, answer, commands or tool results hold every word of the text, in any case, and then the
 * runs that hold them in several turns. It reads each turn that is not indexed yet, which counts against its time
 * limit, so call `indexPending` first.
 */
export function search(store: Store, { text: query, limit = 20, ...filter }: SearchOptions): SearchResult {
  if (query.length > MAX_QUERY) {
    throw new HerdlensError(
      'query-too-long',
      `A search takes up to ${MAX_QUERY} characters. Search for a part of the text.`,
    );
  }
  const terms = [...new Set(termsOf(fold(query)))];
  const readRow = rowReader(store, filter);
  const deadline = Date.now() + TIME_LIMIT_MS;
  const hits: SearchHit[] = [];
  function* steps(): Steps {
    const isSplit = terms.length > 1 && terms.length <= MAX_PREFIXES;
    const counts = isSplit ? terms.map((term) => ({ term, rows: countRowsWith(store, prefixesOf(term), COMMON) })) : [];
    if (terms.length === 0 || counts.some(({ rows }) => rows === 0)) return;
    yield* hitsInOneTurn(store, readRow, fold(query));
    const rarestFirst = counts.sort((left, right) => left.rows - right.rows).map(({ term }) => term);
    yield* hitsAcrossTurns(store, readRow, rarestFirst, [...hits]);
  }
  let stopped: SearchResult['stopped'] = null;
  for (const hit of steps()) {
    if (hits.length === limit) stopped = 'limit';
    else if (Date.now() > deadline) stopped = 'time';
    if (stopped) break;
    if (hit) hits.push(hit);
  }
  return { hits: hits.sort((left, right) => right.at - left.at), stopped };
}
