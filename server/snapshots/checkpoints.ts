import { resolve } from 'node:path';
import { agentsWith } from '#server/agents/registry.ts';
import { HerdlensError } from '#server/model/error.ts';
import type { EventOf } from '#server/model/event.ts';
import type { SnapshotOrigin } from '#server/model/events/files.ts';
import { joinWords } from '#server/model/format.ts';
import type { Run } from '#server/model/run.ts';
import { readEvents } from '#server/store/events.ts';
import { promptEvents } from '#server/store/prompt-events.ts';
import type { Store } from '#server/store/store.ts';
import { recentTurns } from '#server/store/turns.ts';
import { sharingSince } from './capture/concurrent-runs.ts';
import { realPath } from './paths.ts';
import { keptTrees, snapshotStoreOf } from './snapshot-store.ts';

export type Snapshot = EventOf<'fs.snapshot'>;

export interface Checkpoint {
  /** The seq of the main-lane request that follows it. At the end of the run, the seq of the last snapshot. */
  seq: number;
  /** How many of the run's main-lane turns are done, their tools included. */
  turn: number;
  /** The turn that follows it, whose request holds the conversation so far. Null at the end of the run. */
  turnId: number | null;
  tree: string;
  at: number;
}

export interface RunFiles extends Pick<SnapshotOrigin, 'head'> {
  /** The folder that the trees are of: the run's `cwd`, or the checkout around it. */
  root: string;
  first: Snapshot;
  /** The newest. If it has a turn, the run is live or its recorder died, and the files may have changed since. */
  last: Snapshot;
}

/** The run's snapshots whose trees are still kept. */
export function snapshotsOf(store: Store, run: Run): Snapshot[] {
  const kept = keptTrees(snapshotStoreOf(store.home, run), run.id);
  if (kept.size === 0) return [];
  return readEvents(store, run.id, { kinds: ['fs.snapshot'] }).filter(({ tree }) => kept.has(tree));
}

export function rootOf(run: Run, first: Snapshot | undefined): string {
  return resolve(run.cwd, '../'.repeat(first?.origin?.depth ?? 0));
}

/** Undefined for a run with no snapshots. */
export function filesOf(store: Store, run: Run): RunFiles | undefined {
  const snapshots = snapshotsOf(store, run);
  const [first, last] = [snapshots[0], snapshots.at(-1)];
  return first && last && { root: rootOf(run, first), head: first.origin?.head ?? null, first, last };
}

export function whyNoSnapshots(store: Store, run: Run): string {
  const events = readEvents(store, run.id, { kinds: ['fs.snapshot', 'note'] });
  if (events.some(({ kind }) => kind === 'fs.snapshot')) {
    if (run.kind === 'trace') return 'It came without its files, or gc has dropped them. `export --fs` includes them.';
    return 'Its snapshots were dropped by gc, scrub or the size cap.';
  }
  if (run.kind === 'transcript')
    return `It was read from a transcript, which holds no files. Launch with \`herdlens ${run.agent}\` to have them, or in Herdr turn on snapshots.all_panes.`;
  const note = events.find((event) => event.kind === 'note' && event.rule === 'snapshots-off');
  if (note?.kind === 'note') return note.text;
  const titles = joinWords(
    agentsWith('worktreeFlags').map(({ title }) => title),
    'or',
  );
  return `Only runs that herdlens launches without --no-fs have them, from the end of their first turn, and none in a worktree that ${titles} makes.`;
}

export function requireFiles(store: Store, run: Run): RunFiles {
  const files = filesOf(store, run);
  if (files) return files;
  throw new HerdlensError('no-snapshots', `${run.id} has no snapshots. ${whyNoSnapshots(store, run)}`);
}

/** Oldest first, one for each count of turns. */
export function checkpointsOf(store: Store, run: Run): Checkpoint[] {
  // A spell's snapshots belong to no request.
  const snapshots = snapshotsOf(store, run).filter(({ inPrompt }) => !inPrompt);
  const trusted = new Map(snapshots.filter((one) => one.trusted).map((one) => [one.turnId, one.tree]));
  const turns = recentTurns(store, run.id, 'main');
  // A request that failed and its retry follow the same turn, and the retry takes its place.
  const byTurn = new Map<number, Checkpoint>();
  let done = 0;
  for (const { id, seq, startedAt, outcome, hasContent } of turns) {
    const tree = trusted.get(id);
    if (tree && hasContent) byTurn.set(done, { seq, turn: done, turnId: id, tree, at: startedAt });
    if (outcome === 'done') done++;
  }
  const [last, lastTurn] = [snapshots.at(-1), turns.at(-1)];
  const isComplete = lastTurn?.outcome === 'done' && lastTurn.hasContent && lastTurn.stopReason !== 'tool_use';
  if (isComplete && last?.trusted && last.turnId === null && last !== snapshots[0]) {
    byTurn.set(done, { seq: last.seq, turn: done, turnId: null, tree: last.tree, at: last.at });
  }
  return [...byTurn.values()];
}

/** The checkpoint at a seq, or else the nearest before it: never a later one. */
export function checkpointAt(store: Store, run: Run, seq: number): Checkpoint {
  requireFiles(store, run);
  const checkpoints = checkpointsOf(store, run);
  const found = checkpoints.findLast((checkpoint) => checkpoint.seq <= seq);
  if (found) return found;
  const first = checkpoints[0] ? `Its first is at ${checkpoints[0].seq}. ` : '';
  throw new HerdlensError(
    'no-checkpoint',
    `${run.id} has no checkpoint at or before seq ${seq}. ${first}See \`herdlens checkpoints ${run.id}\`.`,
  );
}

/**
 * Paths that changed while another run was live in the folder. An agent starts before its run is stored, so a recorder
 * can miss a run that has just begun, and the runs are asked again here.
 */
export function sharedPaths(store: Store, run: Run): Set<string> {
  const [first] = readEvents(store, run.id, { kinds: ['fs.snapshot'], limit: 1 });
  // A trace's folder and times are another machine's, and a spell's changes say already who else was at work.
  const wasShared =
    run.kind === 'trace' || first?.inPrompt
      ? undefined
      : sharingSince(store, run.id, realPath(rootOf(run, first)), run.startedAt, run.endedAt);
  const changes = readEvents(store, run.id, { kinds: ['fs.change'] });
  const shared = changes.filter((change) => change.shared || wasShared?.(change.path, change.at));
  return new Set(shared.flatMap(({ path, from }) => (from === undefined ? path : [path, from])));
}

export interface CheckpointList {
  runId: string;
  /**
   * `after` is what led up to each: the prompt that was typed, or else the calls of the turn before. `prompt` is the
   * number of the prompt that it lies in, and `startsPrompt` says that this is where it arrived.
   */
  checkpoints: (Checkpoint & { after: string; prompt: number | null; startsPrompt: boolean })[];
  /** How many snapshots came too late to be one. */
  late: number;
  /** Why the run has no snapshots, if it has none. */
  reason: string | null;
}

export function listCheckpoints(store: Store, run: Run): CheckpointList {
  const snapshots = snapshotsOf(store, run);
  const results = readEvents(store, run.id, { kinds: ['tool.result'] });
  const prompts = promptEvents(store, run.id);
  const described = checkpointsOf(store, run).map((checkpoint, index, all) => {
    const { seq, turnId } = checkpoint;
    if (turnId === null) return { ...checkpoint, after: 'the end of the run', prompt: null, startsPrompt: false };
    const prompt = prompts.findLast((one) => one.seq < seq);
    const calls = results
      .filter((result) => result.turnId === turnId)
      .map(({ call }) => `${call.name} ${call.summary}`);
    // A retry of a prompt's first request takes its place, and carries no results.
    const isRetry = calls.length === 0 && (prompt?.seq ?? -1) > (all[index - 1]?.seq ?? -1);
    const startsPrompt = prompt?.turnId === turnId || isRetry;
    const after = startsPrompt ? `“${prompt?.text}”` : calls.join(', ');
    return { ...checkpoint, after, prompt: prompt?.n ?? null, startsPrompt };
  });
  return {
    runId: run.id,
    checkpoints: described,
    late: snapshots.filter(({ trusted, turnId }) => !trusted && turnId !== null).length,
    reason: snapshots.length === 0 ? whyNoSnapshots(store, run) : null,
  };
}
