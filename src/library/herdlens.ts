import { resolve } from 'node:path';
import { type Env, findHome, type Home, homeAt } from '#server/config/home.ts';
import type { UsageOptions } from '#server/ledger/query.ts';
import { quotaCards } from '#server/ledger/quota.ts';
import { usageReport } from '#server/ledger/usage.ts';
import type { QuotaCard, SearchResult, UsageReport } from '#server/model/ledger.ts';
import type { Position } from '#server/model/prompt.ts';
import type { Recap } from '#server/model/recap.ts';
import type { Run } from '#server/model/run.ts';
import type { WasteReport } from '#server/model/waste.ts';
import { recap } from '#server/recap/recap.ts';
import { type RecapOptions, recapSince } from '#server/recap/unread.ts';
import { indexPending } from '#server/search/index-pending.ts';
import { type SearchOptions, search } from '#server/search/search.ts';
import { type Status, status } from '#server/signals/status.ts';
import { type CheckpointList, listCheckpoints } from '#server/snapshots/checkpoints.ts';
import { resolveRun } from '#server/store/resolve-run.ts';
import type { Store } from '#server/store/store.ts';
import { withStore } from '#server/store/with-store.ts';
import {
  type Completeness,
  catchUp,
  catchUpOnRun,
  LIVE_TEXT,
  NO_TEXT,
  type TextNeed,
  textForUsage,
  withCaughtUpStore,
} from '#server/transcripts/catch-up.ts';
import { type WasteOptions, waste, wasteSince } from '#server/waste/waste.ts';
import { record } from '#src/record/record.ts';
import { type CompareOptions, type Comparison, compare } from '#src/replay/compare/compare.ts';
import { type ForkOptions, type ForkResult, fork } from '#src/replay/fork/fork.ts';
import { type ReplayOptions, replay } from '#src/replay/replay.ts';
import type { ReplayResult } from '#src/replay/rerun/result.ts';
import type { RerunOptions } from '#src/replay/with-recording.ts';
import { type Blame, blamePlace } from '#src/review/blame-line.ts';
import { type EventOptions, listEvents, type TimelineEvent } from '#src/review/events.ts';
import { findRun } from '#src/review/find-run.ts';
import { type ListOptions, listRuns, type RunSummary } from '#src/review/list.ts';
import { type RunReport, showRun } from '#src/review/show.ts';
import { type Exported, type ExportOptions, exportRun } from '#src/share/export.ts';
import type { Graph } from '#src/share/graph/edges.ts';
import { graphOf } from '#src/share/graph/graph.ts';

export interface HerdlensOptions {
  /** The project that `last` and `list` are about, and where `record` runs. Default: the current folder. */
  cwd?: string;
  /** As `HERDLENS_HOME`. */
  home?: string;
  /** The whole environment of any agent that is started, which also says where transcripts are. Default: this process's. */
  env?: Env;
}

/** What `replay`, `fork` and `compare` all take. */
interface RerunSettings extends Pick<RerunOptions, 'keep' | 'signal'> {
  /** Agrees to run the command of an imported trace, which is somebody else's code. */
  yes?: boolean;
}

/**
 * Each method gives the document that its command prints with `--json`, and throws a `HerdlensError` where the command
 * would fail. None writes to stdout or ends the process. A `run` is an id, the start of one, a pane id, or `last`.
 */
export class Herdlens {
  readonly #context: { cwd: string; env: Env; home: Home };

  constructor({ cwd = '.', home, env = process.env }: HerdlensOptions = {}) {
    this.#context = { cwd: resolve(cwd), env, home: home ? homeAt(home) : findHome(env) };
  }

  list(options: Omit<ListOptions, 'cwd'> = {}): Promise<{ runs: RunSummary[] } & Completeness> {
    return this.#readCaughtUp((store) => listRuns(store, { ...options, cwd: this.#context.cwd }), NO_TEXT);
  }

  show(run = 'last'): Promise<RunReport> {
    return this.#readRun(run, showRun);
  }

  events(run = 'last', options: EventOptions = {}): Promise<{ runId: string; events: TimelineEvent[] }> {
    return this.#readRun(run, (store, { id }) => listEvents(store, id, options));
  }

  checkpoints(run = 'last'): Promise<CheckpointList> {
    return this.#readRun(run, listCheckpoints);
  }

  graph(run = 'last', options: { to?: Position } = {}): Promise<Graph> {
    return this.#readRun(run, (store, found) => graphOf(store, found, options));
  }

  status(): Promise<Status & Completeness> {
    return this.#readCaughtUp((store) => status(store), LIVE_TEXT);
  }

  recap(options: Omit<RecapOptions, 'cwd'> = {}): Promise<Recap & Completeness> {
    return this.#readCaughtUp((store) => recap(store, { ...options, cwd: this.#context.cwd }), {
      textSince: (store) => recapSince(store, options),
    });
  }

  usage(options: Omit<UsageOptions, 'now' | 'cwd'> = {}): Promise<UsageReport & Completeness> {
    return this.#readCaughtUp(
      (store) => usageReport(store, { ...options, cwd: this.#context.cwd }),
      textForUsage(options),
    );
  }

  waste(options: Omit<WasteOptions, 'now' | 'cwd'> = {}): Promise<WasteReport & Completeness> {
    return this.#readCaughtUp((store) => waste(store, { ...options, cwd: this.#context.cwd }), {
      textSince: (store) => wasteSince(store, options),
    });
  }

  quota(): Promise<{ cards: QuotaCard[] } & Completeness> {
    return this.#readCaughtUp((store) => ({ cards: quotaCards(store) }), NO_TEXT);
  }

  search(text: string, options: Omit<SearchOptions, 'text'> = {}): Promise<SearchResult & Completeness> {
    return this.#readCaughtUp(
      async (store) => {
        await indexPending(store);
        return search(store, { ...options, text });
      },
      { textSince: () => options.notBefore ?? 0 },
    );
  }

  /** `path` may end in `:LINE`. */
  blame(path: string, { limit = 20 }: { limit?: number } = {}): Promise<Blame & Completeness> {
    return this.#readCaughtUp((store) => blamePlace(store, { path, limit, cwd: this.#context.cwd }));
  }

  /** Writes the run as one HTML file, a card or a trace. */
  export(run: string, options: Omit<ExportOptions, 'cwd'>): Promise<Exported> {
    return this.#readRun(run, (store, found) => exportRun(store, found, { ...options, cwd: this.#context.cwd }));
  }

  /** Runs an agent with no input. Its output goes to stderr. */
  async record(
    agent: string,
    args: string[],
    { snapshots, signal }: { snapshots?: boolean; signal?: AbortSignal } = {},
  ): Promise<{ runId: string; turns: number; exitCode: number; notices: string[] }> {
    const options = { ...this.#context, agent, args, snapshots, signal };
    const { runId, turns, exitCode, notices } = await record({ ...options, stdio: ['ignore', 2, 2] });
    return { runId, turns, exitCode, notices };
  }

  /** Runs the recorded tools again, for real. */
  replay(
    run = 'last',
    options: RerunSettings & Pick<ReplayOptions, 'inPlace' | 'loose' | 'strict' | 'trace'> = {},
  ): Promise<ReplayResult> {
    return replay(this.#rerun(run, options));
  }

  /** Runs tools, and spends money. */
  fork(
    run = 'last',
    options: RerunSettings & Pick<ForkOptions, 'from' | 'model' | 'prompt'> = {},
  ): Promise<ForkResult> {
    return fork(this.#rerun(run, options));
  }

  /** Runs tools, and spends money on every model. */
  compare(
    run = 'last',
    options: RerunSettings &
      Pick<CompareOptions, 'from' | 'models' | 'prompt' | 'verify' | 'repeat' | 'maxCost' | 'jobs'> = {},
  ): Promise<Comparison> {
    return compare(this.#rerun(run, options));
  }

  #read<Result>(work: (store: Store) => Result | Promise<Result>): Promise<Result> {
    return withStore(this.#context.home, work);
  }

  #readCaughtUp<Result extends object>(
    work: (store: Store) => Result | Promise<Result>,
    need?: TextNeed,
  ): Promise<Result & Completeness> {
    return withCaughtUpStore(this.#context.home, { env: this.#context.env, ...need }, work);
  }

  #readRun<Result>(reference: string, work: (store: Store, run: Run) => Result | Promise<Result>): Promise<Result> {
    return this.#read(async (store) => {
      const { cwd, env } = this.#context;
      const news = reference === 'last' ? await catchUp(store, { env, ...NO_TEXT }) : {};
      const { id } = await findRun(store, reference, cwd);
      const { incomplete } = { ...news, ...(await catchUpOnRun(store, id)) };
      if (incomplete) process.emitWarning(incomplete);
      return work(store, resolveRun(store, id, cwd));
    });
  }

  #rerun<Options extends RerunSettings>(run: string, options: Options): Options & RerunOptions {
    return { ...options, ...this.#context, run, confirm: (_question, required) => !required || options.yes === true };
  }
}
