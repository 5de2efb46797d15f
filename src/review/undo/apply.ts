// What `undo`, `undo ID` and `take` share: plan the merge, show it and ask, save the files, and write.
import { existsSync } from 'node:fs';
import { HerdlensError, messageOf } from '#server/model/error.ts';
import { joinWords, oneLine } from '#server/model/format.ts';
import type { Undone, UndoPreview } from '#server/model/undo.ts';
import { NO_ENTRY } from '#server/snapshots/capture/git-index.ts';
import { type MergeRepo, withMergeRepo, writeTree } from '#server/snapshots/merge/entries.ts';
import { type FileWrite, type Merge, planMerge, type Reasons } from '#server/snapshots/merge/plan.ts';
import { keepSaved, newUndoId } from '#server/snapshots/merge/saved.ts';
import { removeStaging, unfinishedIn, writeFiles } from '#server/snapshots/merge/write.ts';
import { isWithin, realPath } from '#server/snapshots/paths.ts';
import type { SnapshotStore } from '#server/snapshots/snapshot-store.ts';
import { patchBetween } from '#server/snapshots/trees.ts';
import { tryLock } from '#server/store/lock.ts';
import { livePanes } from '#server/store/panes.ts';
import { liveRuns } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';

export interface WriteOptions {
  /** Write although there are conflicts, with markers in the text files. */
  markers?: boolean;
  /** Also write the files that somebody else may have changed. */
  force?: boolean;
  dryRun?: boolean;
  /** Sees the plan before anything is written. */
  show?(preview: UndoPreview): void;
  /** Without it, nobody is asked. */
  confirm?(preview: UndoPreview): Promise<boolean>;
  /** Called just before the first file is written. */
  onSaved?(id: string): void;
}

export interface WantedChanges extends Merge, Pick<UndoPreview, 'title' | 'prompt' | 'warnings'> {
  skipped: Reasons;
  /** What the user did, for the agent: `I undid …`. */
  sentence: string;
  /** Says whose work is in conflict at these paths, where that is known. */
  explainConflicts?(conflicts: string[]): string[];
  /** For the files that are made, where more is known than a tree says. */
  permissions?: Map<string, number>;
}

export interface Job {
  /** The run whose snapshots keep the saved files. */
  runId: string;
  snapshots: SnapshotStore;
  root: string;
  findChanges(repo: MergeRepo): Promise<WantedChanges>;
}

interface Plan {
  preview: UndoPreview;
  sentence: string;
  /** None if a conflict stops it. The preview still has them, so that the user can see what to do. */
  writes: FileWrite[];
  /** Trees of only the files that are written. */
  before: string;
  after: string;
}

const MOST_FILES_TOLD = 12;
const LOCK_WAIT_MS = 5000;

async function agentsAtWork(store: Store, root: string): Promise<string[]> {
  if (liveRuns(store).length + livePanes(store).length === 0) return [];
  const { fleet } = await import('#server/signals/fleet.ts');
  return fleet(store)
    .filter(({ state, cwd }) => (state === 'working' || state === 'blocked') && cwd && isWithin(root, realPath(cwd)))
    .map(
      ({ name, agent }) =>
        `${agent} (${oneLine(name, 40)}) is at work in this folder, and may write these files again.`,
    );
}

function actionOf({ before, after }: FileWrite): Undone['files'][number]['action'] {
  return before === NO_ENTRY ? 'added' : after === NO_ENTRY ? 'deleted' : 'modified';
}

async function makePlan(store: Store, repo: MergeRepo, job: Job, options: WriteOptions): Promise<Plan> {
  const { runId, root } = job;
  const wanted = await job.findChanges(repo);
  const merged = await planMerge(repo, wanted);
  const writes = merged.writes.map((write) => ({
    ...write,
    permissions: wanted.permissions?.get(write.path) ?? write.permissions,
  }));
  const treeOf = (side: 'before' | 'after'): Promise<string> =>
    writeTree(repo, new Map(writes.flatMap((write) => (write[side] === NO_ENTRY ? [] : [[write.path, write[side]]]))));
  const [before, after] = await Promise.all([treeOf('before'), treeOf('after')]);
  const skipped = new Map([...wanted.skipped, ...merged.skipped]);
  const unfinished = unfinishedIn(root).map(
    (id) => `${id} was cut off with some of its files written. \`herdlens undo ${id}\` puts them back.`,
  );
  const preview: UndoPreview = {
    ...{ id: null, runId, prompt: wanted.prompt, root, tellAgent: null, title: wanted.title },
    files: writes.map((write) => ({ path: write.path, action: actionOf(write) })),
    skipped: [...skipped.keys()].sort(),
    conflicts: [...merged.conflicts.keys()].sort(),
    reasons: [...skipped, ...merged.conflicts].map(([path, reason]) => ({ path, reason })),
    warnings: [
      ...wanted.warnings,
      ...(wanted.explainConflicts?.([...merged.conflicts.keys()]) ?? []),
      ...unfinished,
      ...(await agentsAtWork(store, root)),
    ],
    patch: options.show ? (await patchBetween(repo, before, after)).toString() : '',
  };
  const isStopped = merged.conflicts.size > 0 && !options.markers;
  return { preview, sentence: wanted.sentence, writes: isStopped ? [] : writes, before, after };
}

function resultOf({ preview: { title: _title, patch: _patch, ...result }, writes }: Plan): Undone {
  return writes.length > 0 ? result : { ...result, files: [] };
}

/** A deleted file cannot be read again. */
function adviceFor(files: Undone['files']): string {
  const left = files.filter(({ action }) => action !== 'deleted').length;
  if (left === 0) return '';
  return ` Read a file ${left < files.length ? 'that is still there ' : ''}again before you edit it.`;
}

function sentenceFor({ sentence, preview: { files, conflicts } }: Plan): string {
  const names = files.slice(0, MOST_FILES_TOLD).map(({ path, action }) => `${oneLine(path)} (${action})`);
  const more = files.length > names.length ? [`${files.length - names.length} more`] : [];
  const unresolved = conflicts.length > 0 ? ' Some have conflicts that are still to be resolved.' : '';
  return `${sentence}. Doing so changed ${joinWords([...names, ...more], 'and')}.${unresolved}${adviceFor(files)}`;
}

async function write(repo: MergeRepo, plan: Plan, options: WriteOptions): Promise<Undone> {
  const { writes, before, after, preview } = plan;
  const { runId, root } = preview;
  const id = newUndoId();
  const permissions = writes.flatMap(({ path, stats }): [string, number][] =>
    stats?.isFile() ? [[path, stats.mode & 0o7777]] : [],
  );
  await writeFiles(repo, id, writes, () => {
    keepSaved(repo, { id, runId, root, before, after, permissions });
    options.onSaved?.(id);
  });
  return { ...resultOf(plan), id, tellAgent: sentenceFor(plan) };
}

/** Every failure but `undo-unfinished` comes before the first of the user's files is touched. */
function explain(error: unknown): unknown {
  if (error instanceof HerdlensError && error.code !== 'git-failed') return error;
  const isFull = /no space left|out of diskspace|quota exceeded|unable to write|failed to write/i.test(
    messageOf(error),
  );
  const remedy = isFull ? 'Make room on the disk, and try again.' : 'Try again once that is mended.';
  const message = `No file was changed: ${oneLine(messageOf(error), 400).replace(/\.$/, '')}. ${remedy}`;
  return new HerdlensError(isFull ? 'disk-full' : 'undo-failed', message, { cause: error });
}

export async function runJob(store: Store, job: Job, options: WriteOptions): Promise<Undone> {
  const { snapshots, root } = job;
  if (!existsSync(root)) throw new HerdlensError('no-such-folder', `${root}, where ${job.runId} worked, is gone.`);

  async function withPlan<Result>(work: (repo: MergeRepo, plan: Plan) => Promise<Result>): Promise<Result> {
    const lock = tryLock(store.home, 'undo', LOCK_WAIT_MS);
    if (!lock) throw new HerdlensError('busy', 'Another undo is under way. Try again when it has ended.');
    return withMergeRepo(snapshots, root, async (repo) => work(repo, await makePlan(store, repo, job, options)))
      .catch((error) => Promise.reject(explain(error)))
      .finally(lock.release);
  }

  const { plan, done } = await withPlan(async (repo, plan) => {
    options.show?.(plan.preview);
    if (plan.writes.length === 0 && plan.preview.conflicts.length === 0 && !options.dryRun) removeStaging(root);
    if (plan.writes.length === 0 || options.dryRun) return { plan, done: resultOf(plan) };
    return { plan, done: options.confirm ? undefined : await write(repo, plan, options) };
  });
  if (done) return done;
  // No lock is held while the user thinks, and the files may change meanwhile, so the plan is made again.
  if (!(await options.confirm?.(plan.preview))) throw new HerdlensError('declined', 'No file was changed.');
  return withPlan(async (repo, fresh) => {
    if (fresh.writes.length > 0 && fresh.before === plan.before && fresh.after === plan.after)
      return write(repo, fresh, options);
    throw new HerdlensError('files-changed', 'The files changed while you were asked, so none was written. Try again.');
  });
}
