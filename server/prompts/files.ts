// Which files a prompt changed.
import { join, relative, resolve } from 'node:path';
import type { EventOf } from '#server/model/event.ts';
import type { FileChange } from '#server/model/events/files.ts';
import { joinWords } from '#server/model/format.ts';
import { type PromptFile, promptName, type UserPrompt } from '#server/model/prompt.ts';
import type { Run } from '#server/model/run.ts';
import { hasWritten, type ToolCall } from '#server/model/tool.ts';
import { rootOf, type Snapshot } from '#server/snapshots/checkpoints.ts';
import { isWithin, realPath, realPaths } from '#server/snapshots/paths.ts';
import { snapshotStoreOf } from '#server/snapshots/snapshot-store.ts';
import { diffTreesSync } from '#server/snapshots/trees.ts';
import { readEvents, snapshotBefore } from '#server/store/events.ts';
import type { Store } from '#server/store/store.ts';
import { settleShared } from './shared-changes.ts';
import type { PromptSpan } from './spans.ts';

type Change = EventOf<'fs.change'>;

/** What snapshots saw of a run, from one of its prompts on. */
export interface FileHistory {
  root: string;
  /** With the last one before that prompt. */
  snapshots: Snapshot[];
  changes: Change[];
}

/** What snapshots saw of one prompt. */
export interface PromptChanges {
  from: Snapshot;
  to: Snapshot;
  own: Change[];
  /** Paths that differ between the two snapshots through somebody else's doing alone. */
  foreign: Set<string>;
  /** Why the two snapshots may hold more or less than the prompt did. */
  caveat?: string;
}

export function fileEventsAfter(store: Store, run: Run, afterSeq: number): (Snapshot | Change)[] {
  return readEvents(store, run.id, { kinds: ['fs.snapshot', 'fs.change'], afterSeq });
}

export function readFileHistory(
  store: Store,
  run: Run,
  afterSeq: number,
  events: (Snapshot | Change)[] = fileEventsAfter(store, run, afterSeq),
): FileHistory | undefined {
  const earlier = snapshotBefore(store, run.id, afterSeq);
  const snapshots = [earlier ?? [], events.filter((event) => event.kind === 'fs.snapshot')].flat();
  if (snapshots.length === 0) return undefined;
  const [first] = readEvents(store, run.id, { kinds: ['fs.snapshot'], limit: 1 });
  const changes = events.filter((event) => event.kind === 'fs.change');
  return { root: realPath(rootOf(run, first)), snapshots, changes };
}

function canWrite({ kind }: ToolCall): boolean {
  return kind !== 'read' && kind !== 'skill' && kind !== 'subagent';
}

function pathsNamedBy(calls: readonly ToolCall[], run: Run): string[] {
  return realPaths([...new Set(calls.flatMap(({ paths }) => paths))].map((path) => resolve(run.cwd, path)));
}

/** Leaves out what the user edited after the answer, and what only another run in the folder can have written. */
function ownChanges(run: Run, span: PromptSpan, { root, changes }: FileHistory): Change[] {
  const writers = span.calls.filter(canWrite);
  if (writers.length === 0) return [];
  // After an answer that called no tool, only a subagent can still be at work.
  const callers = new Set(span.calls.map(({ turnId }) => turnId));
  const subagentsUntil = span.turns.reduce(
    (until, { lane, endedAt }) => (lane.kind === 'subagent' ? Math.max(until, endedAt ?? Infinity) : until),
    0,
  );
  const worksUntil = new Map<number | null, number>(
    span.mainTurns.map(({ id, endedAt }) => [
      id,
      callers.has(id) ? Infinity : Math.max(endedAt ?? Infinity, subagentsUntil),
    ]),
  );
  const named = new Set(pathsNamedBy(writers, run));
  const mayWriteAny = writers.some(({ kind, others }) => kind !== 'edit' || others.length > 0);
  return changes
    .filter(({ turnId, at }) => at <= (worksUntil.get(turnId) ?? 0))
    .map((change) => ({ ...change, shared: change.shared && !named.has(join(root, change.path)) }))
    .filter(({ shared }) => !shared || mayWriteAny);
}

/** Whether the snapshots were taken as an unrecorded pane started and stopped work, and not before each request. */
export function isOfSpells({ snapshots }: FileHistory): boolean {
  return snapshots[0]?.inPrompt !== undefined;
}

/** `snapshots` are the start and the end of each of a prompt's spells. */
function caveatOf(snapshots: readonly Snapshot[]): string | undefined {
  const isLate = (edge: number): boolean => snapshots.some(({ trusted }, index) => !trusted && index % 2 === edge);
  const also = snapshots.flatMap(({ alsoPrompts = [] }) => alsoPrompts.map(promptName));
  const sentences = [
    isLate(0) && 'The snapshot at its start may have come too late, so its first changes may be missing.',
    isLate(1) && 'The snapshot at its end came late, and holds changes from after it.',
    also.length > 0 && `Its files include those of ${joinWords(also, 'and')}, which followed with no pause.`,
  ];
  return sentences.filter(Boolean).join(' ') || undefined;
}

function changesInSpells(run: Run, span: PromptSpan, history: FileHistory): PromptChanges | undefined {
  const snapshots = history.snapshots.filter(({ inPrompt }) => inPrompt === span.n);
  const [from, to] = [snapshots[0], snapshots.at(-1)];
  if (!from || !to) return undefined;
  const foreign = new Set(snapshots.flatMap(({ changedBetween = [] }) => changedBetween));
  const named = new Set(pathsNamedBy(span.calls, run));
  const own = history.changes
    .filter(({ inPrompt }) => inPrompt === span.n)
    .map((change) => {
      const isNamed = change.at <= to.at && named.has(join(history.root, change.path));
      return { ...change, shared: (change.shared && !isNamed) || foreign.has(change.path) };
    });
  for (const { path } of own) foreign.delete(path);
  return { from, to, own, foreign, caveat: caveatOf(snapshots) };
}

/** Undefined if they saw no change of its own, or no spell covers it. A change's event comes just before that of the snapshot that found it. */
export function changesOf(run: Run, span: PromptSpan, history: FileHistory): PromptChanges | undefined {
  if (isOfSpells(history)) return changesInSpells(run, span, history);
  const own = ownChanges(run, span, history);
  const from = history.snapshots.findLast(({ seq }) => seq < (own[0]?.seq ?? -1));
  const to = history.snapshots.find(({ seq }) => seq > (own.at(-1)?.seq ?? Infinity));
  if (!from || !to) return undefined;
  const foreign = new Set(history.changes.flatMap(({ seq, path }) => (seq > from.seq && seq < to.seq ? path : [])));
  for (const { path } of own) foreign.delete(path);
  return { from, to, own, foreign };
}

/** `changesOf`, less the files that another agent in the checkout is known to have changed. */
export function changesToShow(
  store: Store,
  run: Run,
  span: PromptSpan,
  history: FileHistory,
): PromptChanges | undefined {
  const changes = changesOf(run, span, history);
  // A spell may have no calls to judge by.
  if (!changes || isOfSpells(history)) return changes;
  const settled = settleShared(store, run, span.calls, history.root, changes.own);
  const kept = new Set(settled.map(({ path }) => path));
  const theirs = changes.own.flatMap(({ path }) => (kept.has(path) ? [] : path));
  // A file that both changed has both changes in its diff.
  const mixed = changes.own.filter(({ path, seq }) => kept.has(path) && settled.every((one) => one.seq !== seq));
  return { ...changes, own: [...settled, ...mixed], foreign: new Set([...changes.foreign, ...theirs]) };
}

/** The counts of two changes to one file don't add up, so git is asked. Without the trees, they are unknown. */
function netChanges(store: Store, run: Run, { from, to, own, foreign }: PromptChanges): FileChange[] {
  const paths = own.flatMap((change) => (change.from === undefined ? change.path : [change.from, change.path]));
  if (new Set(paths).size === paths.length) return own;
  const net = diffTreesSync(snapshotStoreOf(store.home, run), from.tree, to.tree);
  if (net) return net.filter(({ path }) => !foreign.has(path));
  return own.map((change) => ({ ...change, insertions: null, deletions: null }));
}

function fromEditCalls(run: Run, calls: readonly ToolCall[], root: string): PromptFile[] {
  const applied = calls.filter(hasWritten);
  return [...new Set(pathsNamedBy(applied, run))].map((path) => ({
    path: isWithin(root, path) ? relative(root, path) : path,
    insertions: null,
    deletions: null,
    shared: false,
  }));
}

/** The run has no snapshots, they stopped, the next is still being taken, or a spell began late or not at all. */
function unseenCalls({ calls }: PromptSpan, history?: FileHistory, changes?: PromptChanges): ToolCall[] {
  if (!history) return calls;
  if (!isOfSpells(history)) return calls.filter(({ seq }) => seq > (history.snapshots.at(-1)?.seq ?? -1));
  return changes?.from.trusted ? calls.filter(({ at }) => at > changes.to.at) : calls;
}

export function filesOfPrompt(
  store: Store,
  run: Run,
  span: PromptSpan,
  history?: FileHistory,
): Pick<UserPrompt, 'files' | 'hasUnseenCommands' | 'filesCaveat'> {
  const changes = history && changesToShow(store, run, span, history);
  const shared = new Set(changes?.own.filter((change) => change.shared).map(({ path }) => path));
  const seen = (changes ? netChanges(store, run, changes) : []).map(({ path, insertions, deletions }) => ({
    path,
    insertions,
    deletions,
    shared: shared.has(path),
  }));
  // Calls tell of what no snapshot has seen.
  const unseen = unseenCalls(span, history, changes);
  const claimed = fromEditCalls(
    run,
    unseen,
    history?.root ?? realPath(isWithin(run.checkout, run.cwd) ? run.checkout : run.cwd),
  );
  const byPath = new Map([...claimed, ...seen].map((file) => [file.path, file]));
  return {
    files: [...byPath.values()].sort((a, b) => (a.path < b.path ? -1 : 1)),
    hasUnseenCommands: unseen.some(({ kind }) => kind === 'shell') || (run.kind === 'pane' && !changes?.from.trusted),
    filesCaveat: changes?.caveat ?? null,
  };
}
