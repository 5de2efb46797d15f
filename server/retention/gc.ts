import { HerdlensError, messageOf } from '#server/model/error.ts';
import { prune } from '#server/snapshots/prune.ts';
import { allSnapshotStores, type SnapshotStore } from '#server/snapshots/snapshot-store.ts';
import { type AgedRun, runsByAge } from '#server/store/cleanup/ages.ts';
import { asRetentionJob } from '#server/store/cleanup/batches.ts';
import { dropBodies } from '#server/store/cleanup/delete-run.ts';
import { shrink, sweep } from '#server/store/cleanup/free-space.ts';
import type { Store } from '#server/store/store.ts';
import { removeLeftovers } from './leftovers.ts';
import {
  deleteSnapshots,
  deleteWorkspaces,
  finishRemovals,
  runsWithSnapshots,
  snapshotBytes,
  totalBytes,
  workspacesOf,
} from './remove-runs.ts';
import { retentionSettings } from './settings.ts';

/** Given either limit, the config's are not used. With no limit at all, only what no run uses is freed. */
export interface GcOptions {
  olderThanMs?: number;
  maxBytes?: number;
  dryRun?: boolean;
  now?: number;
}

export interface Collected {
  dryRun: boolean;
  /** Those that lose their bodies and snapshots. `bytes` is an estimate. */
  runs: ({ runId: string } & Pick<AgedRun, 'id' | 'agent' | 'project' | 'lastActiveAt' | 'bytes'>)[];
  /** Old enough, but live, starred, or needed by a fork. */
  spared: string[];
  workspaces: string[];
  /** Of the database and the snapshots. In a dry run `bytesAfter` is an estimate. */
  bytesBefore: number;
  bytesAfter: number;
  /** Only the ledger and spared runs are left, and they do not fit. */
  overCap: boolean;
}

interface Limits {
  cutoff: number;
  maxBytes: number;
}

/** If the only limit is written wrongly, it fails: dropping nothing and reporting success would mislead. */
function configuredLimits({ home }: Store): ReturnType<typeof retentionSettings> {
  const { settings, mistakes } = retentionSettings.check(home);
  if (mistakes[0] && Object.keys(settings).length === 0) throw new HerdlensError('bad-config', mistakes[0].message);
  return settings;
}

function limitsOf(store: Store, { olderThanMs, maxBytes, now = Date.now() }: GcOptions): Limits {
  const isGiven = olderThanMs !== undefined || maxBytes !== undefined;
  const { older_than, max_size } = isGiven ? { older_than: olderThanMs, max_size: maxBytes } : configuredLimits(store);
  return { cutoff: now - (older_than ?? Number.POSITIVE_INFINITY), maxBytes: max_size ?? Number.POSITIVE_INFINITY };
}

/** The runs that still have something to lose. Snapshots share most of their bytes, so each is given an equal part. */
async function runsWithSizes(store: Store): Promise<AgedRun[]> {
  const withSnapshots = runsWithSnapshots(store.home);
  const part = Math.round((await snapshotBytes(store.home)) / withSnapshots.size);
  return runsByAge(store)
    .filter(({ id, hasBodies }) => hasBodies || withSnapshots.has(id))
    .map((run) => (withSnapshots.has(run.id) ? { ...run, bytes: run.bytes + part } : run));
}

function choose(runs: readonly AgedRun[], { cutoff, maxBytes }: Limits, bytes: number): AgedRun[] {
  const chosen: AgedRun[] = [];
  let left = bytes;
  for (const run of runs) {
    if (run.neededAt === Number.POSITIVE_INFINITY || (run.neededAt >= cutoff && left <= maxBytes)) break;
    chosen.push(run);
    left -= run.bytes;
  }
  return chosen;
}

function idsOfRuns(runs: readonly AgedRun[]): string[] {
  return runs.map(({ id }) => id);
}

function summarize(
  all: AgedRun[],
  dropped: AgedRun[],
  limits: Limits,
  bytesAfter: number,
): Pick<Collected, 'runs' | 'spared' | 'bytesAfter' | 'overCap'> {
  const gone = new Set(idsOfRuns(dropped));
  return {
    runs: dropped.map(({ id, agent, project, lastActiveAt, bytes }) => ({
      runId: id,
      id,
      agent,
      project,
      lastActiveAt,
      bytes,
    })),
    spared: idsOfRuns(all.filter(({ id, lastActiveAt }) => lastActiveAt < limits.cutoff && !gone.has(id))),
    bytesAfter,
    overCap: bytesAfter > limits.maxBytes,
  };
}

async function preview(store: Store, limits: Limits): Promise<Collected> {
  const [bytesBefore, all] = [await totalBytes(store), await runsWithSizes(store)];
  const chosen = choose(all, limits, bytesBefore);
  const bytesAfter = Math.max(0, bytesBefore - chosen.reduce((sum, { bytes }) => sum + bytes, 0));
  const workspaces = workspacesOf(store, idsOfRuns(chosen));
  return { dryRun: true, bytesBefore, workspaces, ...summarize(all, chosen, limits, bytesAfter) };
}

/** Frees what no run uses. Each step needs a little room, so each is tried. Gives the first failure, if there is one. */
async function freeUnused(store: Store, snapshotStores: readonly SnapshotStore[]): Promise<unknown> {
  const steps = [
    removeLeftovers,
    finishRemovals,
    sweep,
    shrink,
    ...snapshotStores.map((snapshotStore) => () => prune(snapshotStore)),
  ];
  const failures: unknown[] = [];
  for (const step of steps) await step(store).catch((error) => failures.push(error));
  return failures[0];
}

async function collect(store: Store, limits: Limits): Promise<Collected> {
  const { home } = store;
  const bytesBefore = await totalBytes(store);
  // On a full disk this fails, until the first runs' files have gone.
  let failure = await freeUnused(store, allSnapshotStores(home));
  const dropped: AgedRun[] = [];
  const workspaces = new Set<string>();
  // Sizes are estimates, so it measures again until nothing more must go.
  for (;;) {
    const [bytes, all] = [await totalBytes(store), await runsWithSizes(store)];
    const done = new Set(idsOfRuns(dropped));
    const left = all.filter(({ id }) => !done.has(id));
    const chosen = choose(left, limits, bytes);
    // What could not be freed still counts in the size, and no further run must go for that.
    if (failure && (chosen.length === 0 || dropped.length > 0)) throw failure;
    if (chosen.length === 0) {
      return { dryRun: false, bytesBefore, workspaces: [...workspaces], ...summarize(all, dropped, limits, bytes) };
    }
    for (const run of chosen) dropped.push(run);
    for (const folder of workspacesOf(store, idsOfRuns(dropped))) workspaces.add(folder);
    await deleteWorkspaces([...workspaces]);
    const isPruned = await deleteSnapshots(home, idsOfRuns(chosen)).then(
      () => true,
      () => false,
    );
    await dropBodies(store, idsOfRuns(chosen));
    failure = await freeUnused(store, isPruned && !failure ? [] : allSnapshotStores(home));
  }
}

/** Drops the bodies and snapshots of old runs, and keeps their timelines and every total. */
export async function collectGarbage(store: Store, options: GcOptions = {}): Promise<Collected> {
  const limits = limitsOf(store, options);
  if (options.dryRun) return preview(store, limits);
  return asRetentionJob(store, () => collect(store, limits)).catch((error) => {
    if (!/disk is full|no space left|quota exceeded/i.test(messageOf(error))) throw error;
    const remedy = 'Let more snapshots go, with a lower --older-than or --max-size, or free a few megabytes elsewhere.';
    throw new HerdlensError('disk-full', `The disk is too full for gc to finish (${messageOf(error)}). ${remedy}`);
  });
}
