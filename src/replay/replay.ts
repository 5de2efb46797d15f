import { HerdlensError } from '#server/model/error.ts';
import { plural } from '#server/model/format.ts';
import { filesOf } from '#server/snapshots/checkpoints.ts';
import { OWN_TARGET } from './player/live/target.ts';
import { createPlayer } from './player/player.ts';
import { mainTurns, type RecordedTurn, type Recording } from './player/recording.ts';
import { callsOf, declinedCalls } from './player/tool-calls.ts';
import { loginWarning } from './rerun/agent-folder.ts';
import { requireConsent } from './rerun/consent.ts';
import { differencesFrom } from './rerun/files.ts';
import { type AgentExit, describeExit } from './rerun/played-run.ts';
import { applySkippedCalls, invocationFor, replayPrompts, turnBefore } from './rerun/prompts.ts';
import { wasInteractive } from './rerun/recorded-agent.ts';
import { type Rerun, type RerunOutcome, runRerun } from './rerun/rerun.ts';
import type { ReplayResult } from './rerun/result.ts';
import { type ReplayWorkspace, withWorkspace } from './rerun/workspace.ts';
import { type RerunContext, type RerunOptions, withRecording } from './with-recording.ts';

const MOST_PATHS_NAMED = 5;
const MOST_PATCH_LENGTH = 20_000;

async function checkFiles({ store, recording, workspace, player: { log } }: Rerun): Promise<ReplayResult['files']> {
  const last = filesOf(store, recording.run)?.last;
  if (last?.turnId !== null) {
    if (last) log.note('The run has no final snapshot to compare the files with.');
    return 'unchecked';
  }
  const { changes, patch } = await differencesFrom(store, recording, workspace, last.tree);
  if (changes.length === 0) return 'same';
  const names = changes.slice(0, MOST_PATHS_NAMED).map(({ path }) => path);
  const more = changes.length > names.length ? `, and ${changes.length - names.length} more` : '';
  const diff = recording.redact(patch.toString()).slice(0, MOST_PATCH_LENGTH).trimEnd();
  log.diverged({ level: 'major', detail: `The final files differ: ${names.join(', ')}${more}`, diff }, last.seq);
  return 'different';
}

/** A headless agent exits with 1 on a provider's error, where the interactive one showed the error and waited. */
function asIfInteractive(recording: Recording, exit: AgentExit): AgentExit {
  const endedOnError = wasInteractive(recording) && mainTurns(recording).at(-1)?.turn.outcome === 'error';
  return endedOnError && exit.exitCode === 1 ? { ...exit, exitCode: 0 } : exit;
}

/** Checks the final files, the exit code and the unused turns, and decides whether the replay failed. */
async function assessReplay(rerun: Rerun, exit: AgentExit, strict: boolean): Promise<RerunOutcome> {
  const { recording, player } = rerun;
  const { tally } = player.log;
  const left = player.unused();
  const [unused = 0, unusedInSubagents = 0] = ['main', 'subagent'].map(
    (kind) => left.filter(({ request }) => request.lane.kind === kind).length,
  );
  const unusedTurns =
    unused > 0 && tally.liveCalls === 0
      ? `${plural(unused, 'recorded turn')} went unused. ${describeExit(exit)}`
      : null;
  const stopReason = tally.stoppedBy ?? unusedTurns;
  const files = stopReason ? 'unchecked' : await checkFiles(rerun);

  const recordedExit = wasInteractive(recording) ? 0 : (recording.run.exitCode ?? exit.exitCode);
  if (!stopReason && exit.exitCode !== recordedExit) {
    const detail = `The agent exited with ${exit.exitCode}, not ${recordedExit}`;
    player.log.diverged({ level: 'major', detail, diff: null });
  }
  if (!stopReason && unusedInSubagents > 0) {
    const detail = `${plural(unusedInSubagents, 'turn')} of subagents went unused`;
    player.log.diverged({ level: 'major', detail, diff: null });
  }
  const count = tally.findings.length;
  const failure =
    stopReason ?? (strict && count > 0 ? `--strict allows no divergence, and this replay has ${count}.` : null);
  return { exit, failure, unused, files };
}

export interface ReplayOptions extends RerunOptions {
  /** Sends a request that has no match to the provider. */
  loose?: boolean;
  /** Fails on any divergence. */
  strict?: boolean;
  /** False leaves no run behind. */
  trace?: boolean;
}

const PLACEHOLDER_KEY = 'offline';
const SDK_KEYS = ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY'];

/** An agent wants a key even when no provider will see it. A subscription's login is left as it is. */
function withPlaceholderKeys(recording: Recording, workspace: ReplayWorkspace): ReplayWorkspace {
  const own = recording.driver?.keyVariable;
  const names = recording.run.login === 'subscription' ? [] : own ? [own] : SDK_KEYS;
  const keys = Object.fromEntries(names.map((name) => [name, workspace.env[name] || PLACEHOLDER_KEY]));
  return { ...workspace, env: { ...workspace.env, ...keys } };
}

/** The reasons, known before it starts, why a replay may differ from its recording. */
export function limitsOf({ store, recording }: RerunContext, skippedCalls: number): string[] {
  const { run, inexact } = recording;
  const first = filesOf(store, run)?.first;
  const { driver } = recording;
  const lacksItsPast = driver && !driver.remember && mainTurns(recording)[0]?.request.lastReply;
  const limits = [
    inexact && 'This replay is inexact: the recording lacks some secrets, and has placeholders for them.',
    !first && 'The run has no snapshots, so the files as they are now stand in for its own.',
    first?.trusted === false && "The first snapshot came late, and may hold some of the agent's work.",
    run.endedAt === null && 'The run has not ended. This is a replay of it so far.',
    run.gaps > 0 && `The recording has ${plural(run.gaps, 'gap')}.`,
    wasInteractive(recording) &&
      'Its prompts are given to a headless agent, which lacks the tools that ask you things.',
    skippedCalls > 0 &&
      `Not run, since you had turned it down or interrupted it: ${plural(skippedCalls, 'tool call')}.`,
    lacksItsPast && 'The run went on from an earlier conversation, which the agent does not have this time.',
  ];
  return limits.flatMap((text) => text || []);
}

function prepareRerun(
  context: RerunContext<ReplayOptions>,
  workspace: ReplayWorkspace,
  skipped: ReadonlySet<string>,
): Rerun {
  const { recording, options } = context;
  const live = options.loose ? { target: OWN_TARGET } : undefined;
  const beforeAnswer = (recorded: RecordedTurn): Promise<void> =>
    applySkippedCalls(rerun, turnBefore(recording, recorded), skipped);
  const player = createPlayer({ recording, workspace, skipped, live, beforeAnswer });
  const details = { moves: workspace.moves, interactive: wasInteractive(recording), foreign: recording.foreign };
  player.log.event({ kind: 'replay', parentRunId: recording.run.id, ...details });
  for (const limit of limitsOf(context, skipped.size)) player.log.note(limit);
  const rerun: Rerun = {
    ...context,
    player,
    workspace: live ? workspace : withPlaceholderKeys(recording, workspace),
    parent: { runId: recording.run.id, seq: null, model: null },
    invocation: invocationFor(context, workspace, mainTurns(recording)[0]),
    interactive: false,
    trace: options.trace !== false,
  };
  return rerun;
}

/** Runs a recording's agent again, with the model's answers served from the store. */
export async function replay(given: ReplayOptions): Promise<ReplayResult> {
  const { loose, strict = false, trace = true } = given;
  if (loose && !trace) {
    throw new HerdlensError(
      'usage',
      '--loose may spend money, which --no-trace would leave uncounted. Leave out one of them.',
    );
  }
  return withRecording(given, async (context) => {
    const { recording, options } = context;
    const skipped = wasInteractive(recording) ? declinedCalls(recording.turns) : new Set<string>();
    const calls = callsOf(recording.turns).filter(({ id }) => !skipped.has(id));
    const warning = recording.run.login === 'subscription' ? loginWarning(recording, options.env) : undefined;
    await requireConsent(context, calls, warning);
    return withWorkspace(context, { keep: options.keep }, async (workspace) => {
      const rerun = prepareRerun(context, workspace, skipped);
      const result = await runRerun(rerun, async (startAgent) => {
        const exit = await replayPrompts(rerun, startAgent);
        await applySkippedCalls(rerun, mainTurns(recording).at(-1), skipped);
        return assessReplay(rerun, asIfInteractive(recording, exit), strict);
      });
      const verdict = result.failure ? 'failed' : result.divergences > 0 ? 'diverged' : 'reproduced';
      return { ...result, runId: trace ? result.runId : null, mode: loose ? 'loose' : 'exact', verdict };
    });
  });
}
