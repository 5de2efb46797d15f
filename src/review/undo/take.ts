// Brings a fork's work into the user's folder, in place of what the original run did from the same checkpoint on.

import { HerdlensError } from '#server/model/error.ts';
import { promptName } from '#server/model/prompt.ts';
import type { Run } from '#server/model/run.ts';
import type { Undone } from '#server/model/undo.ts';
import { readFileHistory } from '#server/prompts/files.ts';
import { promptSpans } from '#server/prompts/spans.ts';
import { type Entry, NO_ENTRY } from '#server/snapshots/capture/git-index.ts';
import {
  type Checkpoint,
  checkpointAt,
  listCheckpoints,
  type RunFiles,
  requireFiles,
} from '#server/snapshots/checkpoints.ts';
import { gitFields } from '#server/snapshots/git.ts';
import {
  changesBetween,
  type Entries,
  type EntryChange,
  isLink,
  type MergeRepo,
  withMergeRepo,
  writeTree,
} from '#server/snapshots/merge/entries.ts';
import { mergeFile } from '#server/snapshots/merge/merge-file.ts';
import { planMerge, type Reasons } from '#server/snapshots/merge/plan.ts';
import { realPath } from '#server/snapshots/paths.ts';
import { snapshotStoreOf } from '#server/snapshots/snapshot-store.ts';
import { isRecording } from '#server/store/lock.ts';
import { getRun } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { noteTake } from '#server/store/takes.ts';
import { type PathOptions, pathFilter } from '../diff.ts';
import { runJob, type WantedChanges, type WriteOptions } from './apply.ts';
import { requireOwnFiles, workOfPrompt } from './undo.ts';
import { NO_SNAPSHOT } from './unsaved.ts';

interface Origin {
  original: Run;
  /** The checkpoint at which the fork left it. */
  seq: number;
  tree: string;
  /** The fork, and those between it and the original. */
  forkIds: string[];
}

/** A fork of a fork goes back to the run that worked in the user's folder. */
function originOf(store: Store, fork: Run, descendants: string[] = []): Origin {
  if (fork.kind !== 'fork' || typeof fork.parent?.seq !== 'number') {
    throw new HerdlensError(
      'not-a-fork',
      `${fork.id} is not a fork. \`herdlens fork\` and \`compare\` print the id to take.`,
    );
  }
  const original = getRun(store, fork.parent.runId);
  if (!original) {
    const remedy = `\`herdlens diff ${fork.id} --patch\` still gives the fork's own changes.`;
    throw new HerdlensError('no-such-run', `${fork.parent.runId}, which ${fork.id} left, has been removed. ${remedy}`);
  }
  const forkIds = [...descendants, fork.id];
  if (original.kind === 'fork') return originOf(store, original, forkIds);
  const { seq, tree } = checkpointAt(store, original, fork.parent.seq);
  return { original, seq, tree, forkIds };
}

function eachPath({ path, newPath, before, after }: EntryChange): EntryChange[] {
  if (path === newPath) return [{ path, newPath, before, after }];
  return [
    { path, newPath: path, before, after: NO_ENTRY },
    { path: newPath, newPath, before: NO_ENTRY, after },
  ];
}

/** The files that the original's agent changed since the checkpoint, as they would be had nobody else touched them. */
async function attemptOf(
  store: Store,
  repo: MergeRepo,
  { original, seq, tree }: Omit<Origin, 'forkIds'>,
  force?: boolean,
): Promise<{ attempt: Entries; skipped: Reasons }> {
  const [attempt, skipped]: [Entries, Reasons] = [new Map(), new Map()];
  const whole = readFileHistory(store, original, seq);
  if (!whole) return { attempt, skipped };
  // The checkpoint's own snapshot, and the changes that it found, are recorded after its request.
  const start = whole.snapshots.find((one) => one.tree === tree && one.seq >= seq)?.seq ?? seq;
  const history = { ...whole, changes: whole.changes.filter((change) => change.seq > start) };
  for (const span of promptSpans(store, original.id).filter(({ calls }) => calls.some((call) => call.seq > seq))) {
    const work = await workOfPrompt(store, repo, original, span, history, force);
    for (const [path, reason] of work.skipped) skipped.set(path, reason);
    const atCheckpoint = await entriesAt(repo, tree, work.base);
    // A prompt's changes lead backwards.
    for (const { path, before: theirs, after: base } of work.changes.flatMap(eachPath)) {
      const ours = attempt.get(path) ?? atCheckpoint.get(path) ?? theirs;
      const { entry, conflict } = await mergeFile(repo, { ours, base, theirs }, '');
      if (conflict && !force) skipped.set(path, "your own edits to it cannot be told from the original's");
      attempt.set(path, conflict ? theirs : entry);
    }
  }
  return { attempt, skipped };
}

/** What `tree` has at each path where `other` differs from it. */
async function entriesAt(repo: MergeRepo, tree: string, other: string): Promise<Entries> {
  return new Map((await changesBetween(repo, tree, other, false)).map(({ path, before }) => [path, before]));
}

/** The paths at which the user's folder is as it was at the checkpoint, because the attempt has been undone already. */
async function undoneAmong(repo: MergeRepo, tree: string, attempt: Entries): Promise<Set<string>> {
  const changes = await changesBetween(repo, await writeTree(repo, attempt, tree), tree, false);
  const { writes, conflicts, skipped } = await planMerge(repo, { changes, base: tree, label: '' });
  const pending = new Set([...writes.map(({ path }) => path), ...conflicts.keys(), ...skipped.keys()]);
  return new Set(changes.map(({ path }) => path).filter((path) => !pending.has(path)));
}

/** The files in which the folder `root` still has what a run's own agent did after a checkpoint. */
export function filesWithLaterWork(store: Store, run: Run, { seq, tree }: Checkpoint, root: string): Promise<string[]> {
  return withMergeRepo(snapshotStoreOf(store.home, run), realPath(root), async (repo) => {
    const { attempt } = await attemptOf(store, repo, { original: run, seq, tree });
    const undone = await undoneAmong(repo, tree, attempt);
    return [...attempt.keys()].filter((path) => !undone.has(path));
  });
}

/** The prompt that a checkpoint opens, or else its seq. */
function placeOf(store: Store, { original, seq }: Origin): string {
  const { prompt, startsPrompt } = listCheckpoints(store, original).checkpoints.find((one) => one.seq === seq) ?? {};
  return prompt && startsPrompt ? promptName(prompt) : `seq ${seq}`;
}

/** Links that led out of the fork's folder were rewritten before it began, and are no work of its agent's. */
async function rewrittenLinks(repo: MergeRepo, tree: string, { first, last }: RunFiles): Promise<Set<string>> {
  const [prepared, changed] = await Promise.all([
    entriesAt(repo, tree, first.tree),
    entriesAt(repo, first.tree, last.tree),
  ]);
  return new Set([...prepared].filter(([path, entry]) => isLink(entry) && !changed.has(path)).map(([path]) => path));
}

async function warningsAbout(
  store: Store,
  repo: MergeRepo,
  fork: Run,
  files: RunFiles,
  written: Entries,
): Promise<string[]> {
  const search = [
    'grep',
    '-z',
    '--files-with-matches',
    '--fixed-strings',
    '-e',
    files.root,
    await writeTree(repo, written),
  ];
  // git fails when it finds nothing.
  const found = await gitFields({ gitDir: repo.gitDir }, search).catch(() => []);
  return [
    ...(isRecording(store.home, fork.id)
      ? [`${fork.id} is still running. This is its work up to its last request.`]
      : []),
    ...found.map((name) => `${name.slice(name.indexOf(':') + 1)} names the fork's folder, ${files.root}.`),
  ];
}

export async function takeFork(store: Store, fork: Run, options: WriteOptions & PathOptions = {}): Promise<Undone> {
  const origin = originOf(store, fork);
  const { original, seq, tree, forkIds } = origin;
  const root = realPath(requireOwnFiles(store, original).root);
  const files = requireFiles(store, fork);
  const isWanted = pathFilter(root, options);

  async function findChanges(repo: MergeRepo): Promise<WantedChanges> {
    const { attempt, skipped } = await attemptOf(store, repo, origin, options.force);
    for (const path of await undoneAmong(repo, tree, attempt)) attempt.delete(path);
    const base = await writeTree(repo, attempt, tree);
    const links = await rewrittenLinks(repo, tree, files);
    const all = (await changesBetween(repo, base, files.last.tree)).filter(
      ({ path, newPath }) => !links.has(path) && (isWanted(path) || isWanted(newPath)),
    );
    const isKept = (path: string): boolean => skipped.has(path) && skipped.get(path) !== NO_SNAPSHOT;
    const changes = all.filter(({ path, newPath }) => !isKept(path) && !isKept(newPath));
    const written = new Map<string, Entry>(changes.map(({ newPath, after }) => [newPath, after]));
    return {
      ...{ changes, base, prompt: null, label: fork.id },
      skipped: new Map([...skipped].filter(([path]) => isWanted(path) && !written.has(path))),
      title: `Take ${fork.id}, in place of what ${original.id} did from ${placeOf(store, origin)} on`,
      sentence: 'I replaced your latest work with that of another attempt',
      warnings: await warningsAbout(store, repo, fork, files, written),
    };
  }

  const snapshots = snapshotStoreOf(store.home, original);
  const done = await runJob(store, { runId: original.id, root, snapshots, findChanges }, options);
  const paths = done.files.map(({ path }) => path);
  if (done.id) noteTake(store, original.id, { forkIds, seq, at: Date.now(), paths, undoIds: [done.id] });
  return done;
}
