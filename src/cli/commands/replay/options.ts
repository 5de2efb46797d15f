// The flags that replay, fork, compare and check share, and what they do once the agent has ended.

import { InvalidArgumentError, Option } from 'commander';
import { findHome } from '#server/config/home.ts';
import { shellQuote } from '#server/model/format.ts';
import type { Position } from '#server/model/prompt.ts';
import type { Attempt } from '#src/replay/compare/attempt.ts';
import { USUAL_JOBS } from '#src/replay/compare/parallel.ts';
import { describeDropped } from '#src/replay/player/dropped.ts';
import type { ReplayResult } from '#src/replay/rerun/result.ts';
import type { RerunOptions } from '#src/replay/with-recording.ts';
import { type CommonFlags, confirm, notice } from '#src/terminal/output.ts';
import { position, wholeNumber } from '../../arguments.ts';

export interface RerunFlags extends CommonFlags {
  from?: Position;
  now?: boolean;
  model?: string;
  prompt?: string;
  keep?: boolean;
  quiet?: boolean;
  ui?: boolean;
  tlsIntercept?: boolean;
}

export function someText(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It is empty.');
  return text;
}

export const OPTIONS = {
  from: () =>
    new Option('--from <seq|pN>', 'the checkpoint to fork from (default: where the last prompt was given)').argParser(
      position,
    ),
  model: () =>
    new Option('--model <model>', 'the model to go on with; PROVIDER:MODEL says whose it is').argParser(someText),
  prompt: () => new Option('--prompt <text>', 'a new prompt to give at the checkpoint').argParser(someText),
  keep: () => new Option('--keep', 'keep the folder that the agent ran in'),
  tls: () => new Option('--no-tls-intercept', 'leave TLS alone, even if the recording read it'),
  quiet: () => new Option('--quiet', "leave out the agent's own output"),
  ui: () => new Option('--ui', 'open the new run in the dashboard afterwards'),
};

function dollars(text: string): number {
  const amount = Number(/^\$?(\d*\.?\d+)$/.exec(text.trim())?.[1]);
  if (amount > 0) return amount;
  throw new InvalidArgumentError('Give an amount in dollars, such as 2.50.');
}

/** For the commands that make several live runs. */
export const MANY_RUNS = {
  repeat: () => new Option('--repeat <count>', 'runs for each model, to get pass rates').argParser(wholeNumber(1)),
  maxCost: () =>
    new Option('--max-cost <usd>', 'stop all the runs once they have spent this much together').argParser(dollars),
  jobs: () => new Option('--jobs <count>', `runs to make at once (default: ${USUAL_JOBS})`).argParser(wholeNumber(1)),
};

/** Fires on the first Ctrl-C, so that the runs end in good order and their results are still shown. */
export function interruptSignal(): AbortSignal {
  const interrupt = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => interrupt.abort());
  return interrupt.signal;
}

export function rerunOptions(run: string, flags: RerunFlags): RerunOptions {
  return {
    run,
    home: findHome(),
    cwd: process.cwd(),
    env: process.env,
    keep: flags.keep,
    tlsIntercept: flags.tlsIntercept,
    // A script is not asked about the user's own run, but it is asked about somebody else's trace.
    confirm: (question, required) => (required || process.stdin.isTTY ? confirm(flags, question) : true),
  };
}

export function withAgentOutput(run: string, flags: RerunFlags): RerunOptions {
  const output = flags.quiet ? undefined : flags.json ? 'stderr' : 'stdout';
  return { ...rerunOptions(run, flags), output, forwardsSignals: true };
}

export async function finish({ runId, parent, exitCode }: ReplayResult, flags: RerunFlags): Promise<void> {
  process.exitCode = exitCode;
  if (!flags.ui) return;
  const { openDashboard } = await import('#server/hub/open.ts');
  const { url, opened } = await openDashboard({ home: findHome(), run: runId ?? parent, browser: true });
  if (!opened) notice(`Open this in a browser: ${url}`);
}

/** What to say of a live run under its table, apart from its error. */
export function remarksOf({ dropped, notes, workspace }: Pick<Attempt, 'dropped' | 'notes' | 'workspace'>): string[] {
  const lost = describeDropped(dropped);
  return [...(lost ? [lost] : []), ...notes, ...(workspace ? [`kept in ${shellQuote(workspace)}`] : [])];
}
