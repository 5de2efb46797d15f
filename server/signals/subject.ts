import { basename } from 'node:path';
import type { Totals } from '../model/cost.ts';
import { oneLine } from '../model/format.ts';
import type { Pane } from '../model/pane.ts';
import type { Run } from '../model/run.ts';
import { getRun } from '../store/runs.ts';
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

type Recorded = Pick<Subject, 'sessionId' | 'history'> & { run: Run; totals: Totals };

/** More than any fleet, so that only a long-lived reader ever has to forget. */
const MOST_REMEMBERED = 256;

const remembered = new WeakMap<Store, Map<string, Recorded>>();

/** Most agents have not moved since the last look, and then cost one look at their revision. */
function recall(store: Store, runId: string, followed?: string): Recorded | undefined {
  const memory = remembered.get(store) ?? new Map<string, Recorded>();
  remembered.set(store, memory);
  const key = `${runId} ${followed}`;
  const known = memory.get(key);
  if (known && known.run.revision === store.value('SELECT revision FROM runs WHERE id = ?', runId)) return known;
  const run = getRun(store, runId);
  if (!run) return undefined;
  const totals = followed ? sessionTotals(store, followed) : run.totals;
  const recorded = { run, totals, sessionId: followed ?? run.sessionId, history: readHistory(store, run, followed) };
  if (memory.size >= MOST_REMEMBERED) memory.clear();
  memory.set(key, recorded);
  return recorded;
}

const UNSEEN = { run: undefined, sessionId: null, totals: undefined, history: NO_HISTORY };

export function subjectOfRun(store: Store, runId: string, isLive: boolean): Subject {
  const recorded = recall(store, runId);
  const name = recorded?.run.title ?? basename(recorded?.run.cwd ?? '');
  return { name: oneLine(name) || runId, pane: null, isLive, ...(recorded ?? UNSEEN) };
}

export function subjectOfPane(store: Store, pane: Pane): Subject {
  const { link } = pane;
  const shown = { name: oneLine(pane.label) || pane.paneId, pane, isLive: true };
  if (link.kind === 'none') return { ...shown, ...UNSEEN };
  if (link.kind === 'recorded') return { ...shown, ...(recall(store, link.runId) ?? UNSEEN) };
  const { sessionId } = link;
  const runId = store.value<string>('SELECT run_id FROM sessions WHERE id = ?', sessionId);
  return { ...shown, ...((runId && recall(store, runId, sessionId)) || { ...UNSEEN, sessionId }) };
}

/** The agent in each pane, and each live run that is in none. */
export function liveSubjects(store: Store, panes: readonly Pane[]): Subject[] {
  const inPanes = panes.map((pane) => subjectOfPane(store, pane));
  const placed = new Set(inPanes.map(({ run }) => run?.id));
  const loose = store
    .all<{ id: string }>("SELECT id FROM runs WHERE ended_at IS NULL AND kind NOT IN ('transcript', 'trace')")
    .filter(({ id }) => !placed.has(id));
  return [...inPanes, ...loose.map(({ id }) => subjectOfRun(store, id, true))];
}
