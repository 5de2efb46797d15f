// Replay, fork and compare get a recording's original secrets only here, and all that they give back is redacted here.

import { listAgents } from '#server/agents/declared.ts';
import { agentById } from '#server/agents/registry.ts';
import type { Env, Home } from '#server/config/home.ts';
import { codeOf, HerdlensError, messageOf } from '#server/model/error.ts';
import { oneLine } from '#server/model/format.ts';
import type { Store } from '#server/store/store.ts';
import { withStore } from '#server/store/with-store.ts';
import { findRun } from '#src/review/find-run.ts';
import { type Redact, redactStrings } from './player/originals.ts';
import { loadRecording, type Recording } from './player/recording.ts';

/** What replay, fork and compare all take. */
export interface RerunOptions {
  home: Home;
  cwd: string;
  env: Env;
  /** Anything that names a run. */
  run: string;
  /** Asked before any tool runs. `required` is set for a command that came from somebody else's trace. */
  confirm?(question: string, required: boolean): boolean | Promise<boolean>;
  /** Where the agent's output goes: nowhere, unless given. */
  output?: 'stdout' | 'stderr';
  /** For a command line: signals are passed on to the agent. */
  forwardsSignals?: boolean;
  /** Ends the agent. */
  signal?: AbortSignal;
  /** Keeps the folder that the agent ran in. */
  keep?: boolean;
  /** Only for a replay: runs in the user's own files as they are, not in a copy of the recorded ones. */
  inPlace?: boolean;
  /** False leaves TLS alone, whatever the recording did. */
  tlsIntercept?: boolean;
}

/** A recording with its secrets, and what the caller asked for. Each step of a replay or a fork reads from it. */
export interface RerunContext<Options = RerunOptions> {
  store: Store;
  recording: Recording;
  options: Options;
}

/** Throws unless herdlens can start the recording's agent. */
async function openRecording(store: Store, { run: reference, cwd, env }: RerunOptions): Promise<Recording> {
  const recording = loadRecording(store, await findRun(store, reference, cwd, { prefersRecorded: true }), env);
  const { run, args } = recording;
  if (run.kind === 'trace' && !listAgents(store.home).some(({ id }) => id === run.agent)) {
    throw new HerdlensError(
      'unknown-agent',
      `${run.id} was recorded with "${oneLine(run.agent, 40)}", which herdlens cannot start. Declare that adapter in ` +
        `config.toml, or start the agent yourself after \`herdlens attach --for exec --replay ${run.id}\`.`,
    );
  }
  recording.driver = await agentById(run.agent)?.rerun?.();
  if (recording.driver || run.kind === 'launch' || args.length > 0) return recording;
  throw new HerdlensError(
    'not-replayable',
    `herdlens did not start the agent of ${run.id}, so it has no command to run. ` +
      `Serve the recording with \`herdlens attach --replay ${run.id}\`, and start the agent yourself.`,
  );
}

function withRedactedCallbacks<Options extends object>(options: Options, redact: Redact): Options {
  const entries = Object.entries(options).map(([name, value]) => [
    name,
    typeof value === 'function' ? (...args: unknown[]) => value(...redactStrings(args, redact)) : value,
  ]);
  return Object.fromEntries(entries);
}

/** The error's cause and other fields are dropped, since they can hold anything. */
function redactedError(error: unknown, redact: Redact): Error {
  const message = redact(messageOf(error));
  if (error instanceof HerdlensError) return new HerdlensError(error.code, message);
  const stack = error instanceof Error ? error.stack : undefined;
  return Object.assign(new Error(message), { code: codeOf(error), stack: redact(stack ?? message) });
}

/** All that leaves `work` is redacted: its result, its error, and whatever it passes to a callback in the options. */
export function withRecording<Options extends RerunOptions, Result>(
  options: Options,
  work: (context: RerunContext<Options>) => Promise<Result>,
): Promise<Result> {
  return withStore(options.home, async (store) => {
    const recording = await openRecording(store, options);
    const { redact } = recording;
    const guarded = withRedactedCallbacks(options, redact);
    // A trace's author could make a command look like a secret, so the user is shown it unredacted.
    if (recording.foreign) guarded.confirm = options.confirm;
    try {
      return redactStrings(await work({ store, recording, options: guarded }), redact);
    } catch (error) {
      throw redactedError(error, redact);
    }
  });
}
