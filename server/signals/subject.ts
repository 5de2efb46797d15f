import { basename } from 'node:path';
import type { Totals } from '../model/cost.ts';
import { oneLine } from '../model/format.ts';
import type { Pane } from '../model/pane.ts';
import type { Run } from '../model/run.ts';
import { getRun, runOfSession, unendedRuns } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { sessionTotals } from '../store/totals.ts';
import { type History, NO_HISTORY, readHistory } from './history.ts';

/** An agent, and what the store has on it. */
export interface Subject {
  name: string;
  pane: Pane | null;
  run: Run | undefined;
  sessionId: string | null;
  totals: Totals | undefined;
  history: History;
  isLive: boolean;
}

/** More than any fleet, so that only ended runs are ever forgotten. */
const MOST_REMEMBERED = 256;

const remembered = new WeakMap<Store, Map<string, { revision: number; history: History }>>();

/** Most agents have not moved since the last look, and then cost no query. */
function historyOf(store: Store, run: Run, followed?: string): History {
  const histories = remembered.get(store) ?? new Map();
  remembered.set(store, histories);
  const key = `${run.id} ${followed}`;
  const known = histories.get(key);
  if (known?.revision === run.revision) return known.history;
  if (histories.size >= MOST_REMEMBERED) histories.clear();
  const history = readHistory(store, run, followed);
  histories.set(key, { revision: run.revision, history });
  return history;
}

export function subjectOfRun(store: Store, run: Run, isLive: boolean): Subject {
  const name = oneLine(run.title ?? (basename(run.cwd) || run.cwd));
  return {
    name,
    pane: null,
    run,
    sessionId: run.sessionId,
    totals: run.totals,
    history: historyOf(store, run),
    isLive,
  };
}

export function subjectOfPane(store: Store, pane: Pane, unended: readonly Run[] = []): Subject {
  const { link } = pane;
  const shown = { name: oneLine(pane.label) || pane.paneId, pane, isLive: true };
  const unseen = { ...shown, run: undefined, sessionId: null, totals: undefined, history: NO_HISTORY };
  if (link.kind === 'none') return unseen;
  if (link.kind === 'recorded') {
    const run = unended.find(({ id }) => id === link.runId) ?? getRun(store, link.runId);
    return run ? { ...subjectOfRun(store, run, true), ...shown } : unseen;
  }
  const { sessionId } = link;
  const run = runOfSession(store, sessionId);
  if (!run) return { ...unseen, sessionId };
  return {
    ...shown,
    run,
    sessionId,
    totals: sessionTotals(store, sessionId),
    history: historyOf(store, run, sessionId),
  };
}

/** The agent in each pane, and each live run that is in none. */
export function liveSubjects(store: Store, panes: readonly Pane[]): Subject[] {
  const unended = unendedRuns(store);
  const inPanes = panes.map((pane) => subjectOfPane(store, pane, unended));
  const placed = new Set(inPanes.map(({ run }) => run?.id));
  const loose = unended.filter(({ id }) => !placed.has(id));
  return [...inPanes, ...loose.map((run) => subjectOfRun(store, run, true))];
}
