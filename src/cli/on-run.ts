import { findHome } from '#server/config/home.ts';
import type { Run } from '#server/model/run.ts';
import type { Store } from '#server/store/store.ts';
import { withStore } from '#server/store/with-store.ts';
import { NO_TEXT } from '#server/transcripts/catch-up.ts';
import { catchUpAloud, resolveWholeRun } from './caught-up.ts';

/** Does a command's work on the run that its `[run]` argument names. */
export function onRun<Result>(
  reference: string,
  work: (store: Store, run: Run) => Result | Promise<Result>,
  resolve = resolveWholeRun,
): Promise<Result> {
  return withStore(findHome(), async (store) => {
    if (reference === 'last') await catchUpAloud(store, NO_TEXT);
    return work(store, await resolve(store, reference));
  });
}
