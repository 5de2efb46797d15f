import { findHome } from '#server/config/home.ts';
import type { Run } from '#server/model/run.ts';
import { resolveRun } from '#server/store/resolve-run.ts';
import type { Store } from '#server/store/store.ts';
import { withStore } from '#server/store/with-store.ts';
import {
  type CatchUpOptions,
  type Completeness,
  catchUp,
  catchUpOnRun,
  type TextNeed,
} from '#server/transcripts/catch-up.ts';
import { findRun } from '#src/review/find-run.ts';
import { notice } from '#src/terminal/output.ts';
import { progressBar } from '#src/terminal/progress.ts';

/** Progress and any shortfall go to stderr. */
async function aloud(read: (options: CatchUpOptions) => Promise<Completeness>): Promise<Completeness> {
  const bars = { usage: progressBar('Counting usage'), whole: progressBar('Reading transcripts') };
  const completeness = await read({ onProgress: (done, all, pass) => bars[pass].update(done, all) }).finally(() => {
    for (const bar of Object.values(bars)) bar.clear();
  });
  if (completeness.incomplete) notice(completeness.incomplete);
  return completeness;
}

export function catchUpAloud(store: Store, need: TextNeed = {}): Promise<Completeness> {
  return aloud((options) => catchUp(store, { ...options, ...need }));
}

/** The run that a command's argument names, with all of its text. */
export async function resolveWholeRun(store: Store, reference: string): Promise<Run> {
  const { id } = await findRun(store, reference, process.cwd());
  await aloud((options) => catchUpOnRun(store, id, options));
  return resolveRun(store, id, process.cwd());
}

/** For a command that needs requests, which a transcript lacks: `last` is the newest recording, if there is one. */
export async function resolveRecordedRun(store: Store, reference: string): Promise<Run> {
  const newest = await findRun(store, reference, process.cwd());
  const { id } = resolveRun(store, reference, process.cwd(), { prefersRecorded: true });
  if (id !== newest.id) notice(`This is ${id}, the last recorded run. ${newest.id} is newer, but was not recorded.`);
  return resolveWholeRun(store, id);
}

/** Does a command's work on a store that has caught up. The answer gains `incomplete` if it could not. */
export function onCaughtUpStore<Answer extends object>(
  work: (store: Store) => Answer | Promise<Answer>,
  need?: TextNeed,
): Promise<Answer & Completeness> {
  return withStore(findHome(), async (store) => {
    const completeness = await catchUpAloud(store, need);
    return { ...(await work(store)), ...completeness };
  });
}
