import type { Run } from '#server/model/run.ts';
import { livePanes } from '#server/store/panes.ts';
import { AmbiguousRunError, resolveRun } from '#server/store/resolve-run.ts';

/** `resolveRun`, but where it has to list live runs, it calls them what the sidebar does. */
export async function findRun(...[store, ...rest]: Parameters<typeof resolveRun>): Promise<Run> {
  try {
    return resolveRun(store, ...rest);
  } catch (error) {
    if (!(error instanceof AmbiguousRunError)) throw error;
    const { liveAgentRecords } = await import('#server/signals/agent-record.ts');
    const names = new Map(liveAgentRecords(store, livePanes(store)).map(({ run, name }) => [run?.id, name]));
    throw new AmbiguousRunError(error.why, error.runs, names);
  }
}
