import { EXAMPLE_AGENT } from '#server/agents/registry.ts';
import { checkoutOf, projectOf } from '#server/config/project.ts';
import { HerdlensError } from '#server/model/error.ts';
import { oneLine, shellQuote } from '#server/model/format.ts';
import type { Run } from '#server/model/run.ts';
import { IS_OF_REFUSED_LAUNCH, IS_UNPROMPTED } from './empty-runs.ts';
import { livePanes, paneRunId } from './panes.ts';
import { checkoutsOf } from './projects.ts';
import { getRun, IS_LIVE, runOfSession, selectRuns } from './runs.ts';
import type { Store } from './store.ts';

interface ResolveOptions {
  /** `last` passes over newer sessions that were not recorded. */
  prefersRecorded?: boolean;
}

const SHOWN_CANDIDATES = 10;
const SHARED_RUN = /\.(herdlens|zip)$/;
const RECORDINGS = "'launch', 'attach'";
const UNRECORDED = "'transcript', 'pane'";

export class AmbiguousRunError extends HerdlensError {
  readonly why: string;
  readonly runs: readonly Run[];

  /** `names` are by run id, and stand in for the runs' titles. */
  constructor(why: string, runs: readonly Run[], names?: ReadonlyMap<string | undefined, string>) {
    const shown = runs.slice(0, SHOWN_CANDIDATES);
    const width = Math.max(...shown.map(({ agent }) => agent.length));
    const lines = shown.map(
      ({ id, agent, title, cwd }) => `  ${id}  ${agent.padEnd(width)}  ${names?.get(id) ?? oneLine(title ?? cwd, 60)}`,
    );
    super('ambiguous-run', [`${why} Name one:`, ...lines].join('\n'));
    this.why = why;
    this.runs = runs;
  }
}

function onlyOne(runs: Run[], several: string): Run | undefined {
  if (runs.length <= 1) return runs[0];
  throw new AmbiguousRunError(several, runs);
}

/** `within` chooses among the runs, in terms of `folder`. */
function lastRunIn(store: Store, within: string, folder: string, { prefersRecorded }: ResolveOptions): Run | undefined {
  const newest = (kinds: string, time = 'started_at'): Run | undefined =>
    selectRuns(
      store,
      `WHERE id = (SELECT id FROM runs ${within} AND kind IN (${kinds}) ORDER BY ${time} DESC LIMIT 1)`,
      folder,
    )[0];
  const live = selectRuns(store, `${within} AND ${IS_LIVE} AND kind IN (${RECORDINGS}) ORDER BY started_at`, folder);
  const recorded = newest(RECORDINGS);
  // A run that has just ended, beside agents that stay open, is often the one that is meant.
  const candidates = recorded?.endedAt ? [recorded, ...live] : live;
  if (live.length > 1) onlyOne(candidates, 'Several runs are live in this project, so "last" could be any.');
  if (!recorded) return newest(`${UNRECORDED}, 'trace'`, "iif(kind = 'trace', started_at, last_active_at)");
  const plain = prefersRecorded ? undefined : newest(UNRECORDED, 'last_active_at');
  return plain && plain.lastActiveAt > (recorded.endedAt ?? recorded.lastActiveAt) ? plain : recorded;
}

/** The worktree that the user is in comes before the project's others, and a launch with no prompt comes last. */
function lastRun(store: Store, cwd: string, options: ResolveOptions): Run {
  const project = projectOf(cwd);
  const among = (condition: string): Run | undefined =>
    lastRunIn(store, `WHERE project = ?1 AND ${condition}`, checkoutOf(cwd), options) ??
    lastRunIn(store, `WHERE project IN ${checkoutsOf('?1')} AND ${condition}`, project, options);
  const run = among(`NOT ${IS_UNPROMPTED} AND NOT ${IS_OF_REFUSED_LAUNCH}`) ?? among(IS_UNPROMPTED);
  if (run) return run;
  throw new HerdlensError(
    'no-such-run',
    `Nothing was recorded in ${project}. Start an agent with \`herdlens ${EXAMPLE_AGENT}\`, or name a run from \`herdlens list --all\`.`,
  );
}

function runsInPane(store: Store, paneId: string): Run[] {
  const watched = livePanes(store).filter((pane) => pane.paneId === paneId);
  if (watched.length === 0) {
    return selectRuns(
      store,
      "WHERE kind != 'replay' AND pane ->> 'paneId' = ? ORDER BY started_at DESC LIMIT 1",
      paneId,
    );
  }
  return watched.flatMap((pane) => {
    const { link } = pane;
    if (link.kind === 'none') return getRun(store, paneRunId(pane)) ?? [];
    return (link.kind === 'recorded' ? getRun(store, link.runId) : runOfSession(store, link.sessionId)) ?? [];
  });
}

function runsStartingWith(store: Store, text: string): Run[] {
  const prefix = text.startsWith('run_') ? text : `run_${text}`;
  return selectRuns(store, 'WHERE id >= ? AND id < ? LIMIT ?', prefix, `${prefix}g`, SHOWN_CANDIDATES);
}

/** `reference` is a run's id or the start of it, a pane's id, a session's id, or `last` in the project around `cwd`. */
export function resolveRun(store: Store, reference: string, cwd: string, options: ResolveOptions = {}): Run {
  if (reference === 'last') return lastRun(store, cwd, options);
  const candidates = /^(run_)?[0-9a-f]+$/.test(reference)
    ? runsStartingWith(store, reference)
    : runsInPane(store, reference);
  const run =
    getRun(store, reference) ??
    onlyOne(candidates, `"${reference}" fits several runs.`) ??
    runOfSession(store, reference);
  if (run) return run;
  if (SHARED_RUN.test(reference)) {
    const command = `herdlens import ${shellQuote(oneLine(reference))}`;
    throw new HerdlensError(
      'no-such-run',
      `A file must be imported first. Run \`${command}\`, which prints the run's id.`,
    );
  }
  throw new HerdlensError(
    'no-such-run',
    `No run or pane is called "${oneLine(reference, 80)}". See \`herdlens list --all\`.`,
  );
}
