// The runs that hold imported turns.
import { hash } from 'node:crypto';
import type { AgentFolder } from '#server/agents/accounts.ts';
import { checkoutOf } from '#server/config/project.ts';
import type { Change } from '#server/store/change.ts';
import type { Store } from '#server/store/store.ts';
import { applyChanges } from '#server/store/write/apply.ts';
import { runExists, touchRun } from '#server/store/write/run.ts';
import { joinSession } from '#server/store/write/turn.ts';
import type { ImportCounts } from './import.ts';
import type { PreparedTurn } from './prepare.ts';

/** The turns that a batch has added to a run, or changed there. */
interface Activity {
  lastActiveAt: number;
  addedToMainLane: PreparedTurn[];
}

/** What saving one batch keeps track of. */
export interface Saving {
  store: Store;
  folder: AgentFolder;
  /** What this import has added. */
  counts: ImportCounts;
  /** Those that the transcript's turns belong to. */
  sessionIds: Set<string>;
  /** By session, since hashing costs more than a look-up. */
  runIds: Map<string, string>;
  /** By run. It is written once, at the batch's end. */
  activity: Map<string, Activity>;
  /** Those that every run of this agent gets, by their rule. */
  notes?: Record<string, string>;
}

/** A session has one imported run, whichever of its files is read first and wherever they are moved. */
export function importedRunId(agent: string, sessionId: string): string {
  return `run_${hash('sha256', `${agent} ${sessionId}`).slice(0, 12)}`;
}

function openingChanges(id: string, saving: Saving, { cwd, startedAt, branchedFrom }: PreparedTurn): Change[] {
  const { agent, account } = saving.folder;
  const run = { id, kind: 'transcript', agent, account, startedAt } as const;
  const notes = {
    unavailable: `Imported from a transcript, which has no raw requests, system prompt, tool definitions, headers or timings. Launch with \`herdlens ${agent}\` to record them.`,
    ...saving.notes,
    branch: branchedFrom && `Branched from session ${branchedFrom}, which has the turns before this point.`,
  };
  return [
    { op: 'run', run: { ...run, cwd, project: cwd && checkoutOf(cwd), args: [], env: {}, parent: null, pane: null } },
    ...Object.entries(notes).flatMap(([rule, text]): Change[] =>
      text ? [{ op: 'event', at: startedAt, event: { kind: 'note', rule, text } }] : [],
    ),
  ];
}

/** The run for a new turn, which is started if need be. Undefined if the user has removed it. */
export function runFor(saving: Saving, turn: PreparedTurn): string | undefined {
  const { store, folder, counts, runIds } = saving;
  const runId = runIds.get(turn.sessionId) ?? importedRunId(folder.agent, turn.sessionId);
  runIds.set(turn.sessionId, runId);
  if (runExists(store, runId)) return runId;
  applyChanges(store, runId, openingChanges(runId, saving, turn));
  if (!runExists(store, runId)) return undefined;
  counts.runs++;
  return runId;
}

export function addActivity({ activity }: Saving, runId: string, at: number, added?: PreparedTurn): void {
  const ofRun = activity.get(runId) ?? { lastActiveAt: 0, addedToMainLane: [] };
  ofRun.lastActiveAt = Math.max(ofRun.lastActiveAt, at, added?.startedAt ?? 0);
  if (added?.lane.kind === 'main') ofRun.addedToMainLane.push(added);
  activity.set(runId, ofRun);
}

export function noteActivity({ store, activity }: Saving): void {
  for (const [runId, { lastActiveAt, addedToMainLane: turns }] of activity) {
    touchRun(store, runId, lastActiveAt);
    const title = turns.find((turn) => turn.title !== null)?.title ?? null;
    const byTime = turns.toSorted((a, b) => a.startedAt - b.startedAt);
    for (const turn of new Set([byTime[0], byTime.at(-1)])) if (turn) joinSession(store, runId, turn, title);
  }
}
