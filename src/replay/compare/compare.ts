import { formatUsd } from '#server/model/cost.ts';
import { HerdlensError } from '#server/model/error.ts';
import { joinWords, oneLine, plural } from '#server/model/format.ts';
import { changesSince } from '../fork/changes-since.ts';
import { askToFork, type ForkOptions } from '../fork/fork.ts';
import { MOST_FAILURES } from '../fork/live-agent.ts';
import { findForkPoint } from '../fork/point.ts';
import { targetOf } from '../fork/target.ts';
import { readGateway } from '../gateway/gateway.ts';
import { promptsAfter } from '../rerun/prompt-list.ts';
import { withRecording } from '../with-recording.ts';
import { type Attempt, attempt } from './attempt.ts';
import { createBudget } from './budget.ts';
import { inParallel, requireFewRuns } from './parallel.ts';
import { type Rate, rateOf } from './verify.ts';

export interface CompareOptions extends Omit<ForkOptions, 'model' | 'terminal' | 'warning' | 'output' | 'standsIn'> {
  /** A shell command that exits with 0 in a fork that did the job. Without it, the agent's exit code decides. */
  verify?: string;
  /** Those that `herdlens gateway` stored, unless given. */
  models?: string[];
  /** Forks for each model. */
  repeat?: number;
  /** In dollars, for all of them together. */
  maxCost?: number;
  /** How many forks run at once. */
  jobs?: number;
  /** Gives each model the run's later prompts too, in order. */
  allPrompts?: boolean;
  onAttempt?(attempt: Attempt): void;
}

export interface Comparison {
  parent: string;
  fromSeq: number;
  verify: string | null;
  /** By model, in the order given. */
  results: Attempt[];
  models: ({ model: string } & Rate)[];
  /** How the user's files have moved on from the checkpoint, where that bears on the results. */
  notes: string[];
}

function modelsOf({ home, models: given, repeat = 1 }: CompareOptions): string[] {
  const models = [...new Set(given ?? readGateway(home)?.models)];
  if (models.length === 0) {
    throw new HerdlensError(
      'usage',
      'Name the models to compare with --models, or store them with `herdlens gateway`.',
    );
  }
  requireFewRuns(models.length * repeat, 'forks');
  return models;
}

function aboutSpend(models: readonly string[], { repeat = 1, maxCost }: CompareOptions): string {
  const runs = plural(models.length * repeat, 'live run');
  const names = joinWords(
    models.map((model) => oneLine(model)),
    'and',
  );
  const each = models.length > 1 ? `, ${repeat} each` : '';
  const limit = maxCost === undefined ? '' : ` No new call starts once ${formatUsd(maxCost)} is spent.`;
  return `That is ${runs}${each} on ${names}, and will spend money.${limit}`;
}

/** Forks one checkpoint onto several models, side by side, and checks each one's work. */
export async function compare(given: CompareOptions): Promise<Comparison> {
  const { home, env, from, prompt, repeat = 1, jobs } = given;
  const models = modelsOf(given);
  return withRecording(given, async (context) => {
    const { store, recording, options } = context;
    // Without --from a fork starts at the last prompt, which has none after it.
    const first = options.allPrompts && recording.driver ? 'p1' : undefined;
    const point = findForkPoint(store, recording, from ?? first, prompt !== undefined);
    const laterPrompts = options.allPrompts ? promptsAfter(context, point.checkpoint.seq) : [];
    const start = { ...context, point, interactive: false, laterPrompts };
    const candidates = models.map((name) => ({ name, target: targetOf(name, recording, home, env) }));
    const calledModels = candidates.map(({ name, target }) => target.model ?? name);
    const budget = createBudget(home, calledModels, options.maxCost);
    const since = await changesSince(context, point.checkpoint);
    await askToFork(start, [since.instructions, aboutSpend(models, options)]);

    // Round by round, so that a budget which runs out has been shared fairly.
    const rounds = Array.from({ length: repeat }, () => candidates).flat();
    const attempts = await inParallel(rounds, jobs, async ({ name, target }) => {
      const live = { target, mostFailures: MOST_FAILURES, ...budget(target.model ?? name) };
      const result = await attempt({ ...start, model: name, live }, options.verify);
      options.onAttempt?.(result);
      return result;
    });
    return {
      parent: recording.run.id,
      fromSeq: point.checkpoint.seq,
      verify: options.verify ?? null,
      results: models.flatMap((model) => attempts.filter((each) => each.model === model)),
      models: models.map((model) => ({ model, ...rateOf(attempts.filter((each) => each.model === model)) })),
      notes: [since.instructions, since.laterWork].flatMap((note) => note ?? []),
    };
  });
}
