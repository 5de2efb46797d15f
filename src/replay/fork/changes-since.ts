// How the user's files have moved on since a checkpoint, where that could mislead them about a fork.

import { existsSync } from 'node:fs';
import { joinWords, oneLine } from '#server/model/format.ts';
import { treeOfFolder } from '#server/snapshots/capture/folder-tree.ts';
import { type Checkpoint, requireFiles } from '#server/snapshots/checkpoints.ts';
import { snapshotStoreOf } from '#server/snapshots/snapshot-store.ts';
import { diffTrees } from '#server/snapshots/trees.ts';
import { filesWithLaterWork } from '#src/review/undo/take.ts';
import { instructionMatcher } from '../rerun/instruction-paths.ts';
import type { RerunContext } from '../with-recording.ts';

export interface ChangesSince {
  /** Says that a fork does not get the instructions that have changed. */
  instructions?: string;
  /** Says that the user's files still have the run's own later work. */
  laterWork?: string;
}

const MOST_NAMED = 3;

function named(paths: readonly string[]): string {
  const more = paths.length > MOST_NAMED ? [`${paths.length - MOST_NAMED} more`] : [];
  return joinWords([...paths.slice(0, MOST_NAMED).map((path) => oneLine(path, 50)), ...more], 'and');
}

export async function changesSince({ store, recording }: RerunContext, checkpoint: Checkpoint): Promise<ChangesSince> {
  const { tree } = checkpoint;
  const { run } = recording;
  const { root, last } = requireFiles(store, run);
  const folder = run.kind === 'launch' ? root : run.checkout;
  if (recording.foreign || !existsSync(folder)) return {};
  // The fork does not need the user's folder, which may have grown past what a snapshot can hold.
  const now = await treeOfFolder(store.home, run, folder, tree).catch(() => tree);
  const pathsUpTo = async (to: string): Promise<string[]> =>
    (await diffTrees(snapshotStoreOf(store.home, run), tree, to)).map(({ path }) => path);
  const [changed, inSnapshots] = [await pathsUpTo(now), new Set(await pathsUpTo(last.tree))];
  const instructions = changed.filter(await instructionMatcher());
  // A run's snapshots also hold what the user and other agents did in its folder.
  const suspects = changed.filter((path) => inSnapshots.has(path));
  const byTheRun = new Set(suspects.length > 0 ? await filesWithLaterWork(store, run, checkpoint, folder) : []);
  const laterWork = suspects.filter((path) => byTheRun.has(path));
  return {
    ...(instructions.length > 0 && {
      instructions: `${named(instructions)} changed after the checkpoint, and a fork gets the instructions as they were. To test the new ones, use \`herdlens check\`.`,
    }),
    ...(laterWork.length > 0 && {
      laterWork: `The run went on to change ${named(laterWork)}, and your files still have that work. \`herdlens take\` puts a fork's work in its place.`,
    }),
  };
}
