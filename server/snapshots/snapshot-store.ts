// The snapshots of a project, with all its worktrees, are the trees of one bare git store. It has no commits:
// `runs/RUN` lists the trees that a run keeps alive, one a line.

import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { type Home, privateDir } from '#server/config/home.ts';
import { shortHash } from '#server/config/short-hash.ts';
import type { Run } from '#server/model/run.ts';
import { type Lock, tryLock, trySharedLock } from '#server/store/lock.ts';
import { asLines } from './git.ts';

export interface SnapshotStore {
  home: Home;
  /** The name of its folder and of its lock. */
  name: string;
  gitDir: string;
  /** Stops whatever git is doing in it. */
  signal?: AbortSignal;
}

export type SnapshotOwner = Pick<Run, 'id' | 'project'>;

export const TREE_ID = /^[0-9a-f]{40}$/;

const LOCK_POLL_MS = 10;
/** Each worktree leaves one, and nothing tells us when a worktree is removed. */
const MOST_SEEDS = 16;

/** These outrank the user's own settings and `.gitattributes`, so bytes go in and come out unchanged. */
const INITIAL_FILES = {
  HEAD: 'ref: refs/heads/none\n',
  config: asLines([
    '[core]',
    'repositoryformatversion = 0',
    'bare = true',
    'autocrlf = false',
    'quotePath = false',
    'symlinks = true',
    'fileMode = true',
    'splitIndex = false',
    'sparseCheckout = false',
    'ignoreStat = false',
    'compression = 1',
    '[pack]',
    'threads = 1',
    '[repack]',
    'writeBitmaps = false',
  ]),
  'info/attributes': '* -text -filter -ident !working-tree-encoding !diff\n',
};

function snapshotStoreNamed(home: Home, name: string): SnapshotStore {
  return { home, name, gitDir: join(home.dataDir, 'snapshots', name) };
}

function nameFor(path: string): string {
  return shortHash(path, 16);
}

/** Where a project's new snapshots go. `projectOf` gives the project of a folder. */
export function projectSnapshotStore(home: Home, project: string): SnapshotStore {
  return snapshotStoreNamed(home, `${nameFor(project)}.git`);
}

export function allSnapshotStores(home: Home): SnapshotStore[] {
  const folder = join(home.dataDir, 'snapshots');
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.endsWith('.git')).map((name) => snapshotStoreNamed(home, name));
}

/**
 * The store that lists a run, or else its project's. They differ for a run of release 7a1af8d, which gave each worktree
 * a store, and for a folder that has since become part of another project.
 */
export function snapshotStoreOf(home: Home, { id, project }: SnapshotOwner): SnapshotStore {
  const usual = projectSnapshotStore(home, project);
  const listsRun = (snapshotStore: SnapshotStore): boolean => existsSync(treeListPath(snapshotStore, id));
  return listsRun(usual) ? usual : (allSnapshotStores(home).find(listsRun) ?? usual);
}

/** Renamed into place, so that recorders which start together never see half of one. */
export function createSnapshotStore({ home, gitDir }: SnapshotStore): void {
  if (existsSync(gitDir)) return;
  const draft = mkdtempSync(join(privateDir(home, 'snapshots'), 'draft-'));
  try {
    for (const folder of ['objects/pack', 'refs', 'info', 'runs', 'indexes']) {
      mkdirSync(join(draft, folder), { recursive: true });
    }
    for (const [name, text] of Object.entries(INITIAL_FILES)) writeFileSync(join(draft, name), text);
    renameSync(draft, gitDir);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (!existsSync(gitDir)) throw error;
  }
}

async function withLock<Result>(
  { signal }: SnapshotStore,
  take: () => Lock | undefined,
  work: () => Promise<Result>,
): Promise<Result> {
  for (; ; await setTimeout(LOCK_POLL_MS, undefined, { signal })) {
    const lock = take();
    if (!lock) continue;
    try {
      return await work();
    } finally {
      lock.release();
    }
  }
}

/**
 * Whoever adds objects holds it until their tree is listed, so that `prune` never takes what is about to be kept.
 * It is shared, so one worktree's slow scan does not delay another's.
 */
export function withSnapshotStoreLock<Result>(snapshots: SnapshotStore, work: () => Promise<Result>): Promise<Result> {
  return withLock(snapshots, () => trySharedLock(snapshots.home, snapshots.name), work);
}

/** For work that deletes objects, or must see all of them. */
export function withExclusiveLock<Result>(snapshots: SnapshotStore, work: () => Promise<Result>): Promise<Result> {
  return withLock(snapshots, () => tryLock(snapshots.home, snapshots.name, 0), work);
}

export function treeListPath({ gitDir }: SnapshotStore, runId: string): string {
  return join(gitDir, 'runs', runId);
}

export function indexPath({ gitDir }: SnapshotStore, runId: string): string {
  return join(gitDir, 'indexes', runId);
}

/** The index that the last run in a folder left. Starting from it spares the next one reading every file again. */
export function seedIndexPath(snapshotStore: SnapshotStore, root: string): string {
  return indexPath(snapshotStore, `seed-${nameFor(root)}`);
}

/** 0 for a file that is gone. */
export function writtenAt(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

export function keepSeedIndex(snapshotStore: SnapshotStore, index: string, root: string): void {
  renameSync(index, seedIndexPath(snapshotStore, root));
  const newestFirst = readdirSync(indexPath(snapshotStore, ''))
    .filter((name) => name.startsWith('seed-'))
    .map((name) => indexPath(snapshotStore, name))
    .sort((a, b) => writtenAt(b) - writtenAt(a));
  for (const path of newestFirst.slice(MOST_SEEDS)) rmSync(path, { force: true });
}

/** Holds the store's size in bytes, until something is added or pruned. */
export function sizeNotePath({ gitDir }: SnapshotStore): string {
  return join(gitDir, 'size');
}

export function runsIn(snapshotStore: SnapshotStore): string[] {
  return readdirSync(dirname(treeListPath(snapshotStore, 'any')));
}

export function keepTrees(snapshotStore: SnapshotStore, runId: string, trees: readonly string[]): void {
  appendFileSync(treeListPath(snapshotStore, runId), asLines(trees));
  rmSync(sizeNotePath(snapshotStore), { force: true });
}

/** Empty once the run's snapshots have been dropped. */
export function keptTrees(snapshotStore: SnapshotStore, runId: string): Set<string> {
  const path = treeListPath(snapshotStore, runId);
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [];
  return new Set(lines.filter((line) => TREE_ID.test(line)));
}
