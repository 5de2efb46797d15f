import type { FileChange } from '../../../server/model/events/files.ts';
import { plural } from '../../../server/model/format.ts';
import type { LiveOptions } from '../../../server/replay/live/line.ts';
import type { Target } from '../../../server/replay/live/target.ts';
import { createPlayer, GO_ON, type Player } from '../../../server/replay/player.ts';
import type { Recording } from '../../../server/replay/recording.ts';
import { callsOf } from '../../../server/replay/tool-calls.ts';
import { withStore } from '../../../server/store/settle.ts';
import type { Store } from '../../../server/store/store.ts';
import { shadowOf } from '../../capture/snapshots/shadow.ts';
import { treeOfFolder } from '../../capture/snapshots/take/folder-tree.ts';
import { diffTrees } from '../../capture/snapshots/trees.ts';
import { restoreTree } from '../../capture/snapshots/workspace.ts';
import { requireConsent } from '../replay/consent.ts';
import { differencesFrom } from '../replay/files.ts';
import { type Cue, withoutOptions } from '../replay/harnesses/harness.ts';
import { harnessOf, settingsOf, wasInteractive } from '../replay/harnesses/harnesses.ts';
import { openRecording } from '../replay/open-recording.ts';
import { openPerformer, type PerformOptions } from '../replay/perform.ts';
import { unattendedSettings } from '../replay/prompts.ts';
import { countsOf, type ReplayResult } from '../replay/result.ts';
import { type Stage, setStage } from '../replay/stage.ts';
import { describeEnding, type Ending } from '../replay/verdict.ts';
import { findPoint, type Point } from './point.ts';
import { targetOf } from './target.ts';

export interface ForkOptions extends PerformOptions {
  /** A checkpoint's seq. */
  from?: number;
  model?: string;
  prompt?: string;
  /** A person is at the terminal, so a run that was interactive is so again. */
  terminal?: boolean;
}

export interface ForkResult extends ReplayResult {
  runId: string;
  fromSeq: number;
  model: string | null;
  /** Why the provider gave no answer to the last turn, if it gave none. */
  providerError: string | null;
  /** What another provider's API had no place for. */
  dropped: string[];
  /** Since the checkpoint. */
  changes: FileChange[];
}

/** A fork that has been worked out and agreed to. */
export interface ForkPlan {
  recording: Recording;
  point: Point;
  live: LiveOptions;
  interactive: boolean;
}

export function askToFork(
  { recording, point, interactive }: Omit<ForkPlan, 'live'>,
  options: PerformOptions,
): Promise<void> {
  const harness = harnessOf(recording);
  const earlier = harness ? [] : recording.takes.filter(({ turn }) => turn.seq < point.checkpoint.seq);
  const isUnattended = wasInteractive(recording) && !interactive;
  const warning =
    'Nobody will be there to allow tool calls, so the tools that the run used are allowed without asking.';
  return requireConsent(recording, callsOf(earlier), options, isUnattended ? warning : undefined);
}

function cueOf({ recording, point, live, interactive }: ForkPlan, stage: Stage, prompt: string | undefined): Cue {
  const harness = harnessOf(recording);
  if (!harness) return { args: recording.args.map(stage.toActual.text) };
  const { model, endpoint } = live.target;
  const recorded = interactive ? settingsOf(recording, harness) : unattendedSettings(recording, harness);
  // The agent knows which settings its own provider's models take, so it is told of those.
  const chosen = endpoint ? null : (model ?? point.next?.ask.model);
  const settings = (chosen ? [...withoutOptions(recorded, '-m --model'), '--model', chosen] : recorded).map(
    stage.toActual.text,
  );
  if (interactive) return harness.interactive(settings, prompt ?? (point.next ? GO_ON : null));
  return harness.headless(settings, prompt ?? GO_ON, false);
}

/** A program's earlier tools have run again by now, and may have come out differently. */
async function restoreCheckpoint(
  store: Store,
  { recording, point }: ForkPlan,
  stage: Stage,
  player: Player,
): Promise<void> {
  const { tree, seq } = point.checkpoint;
  const { changes } = await differencesFrom(store, recording, stage, tree);
  if (changes.length === 0) return;
  await restoreTree(store, recording.run, tree, stage.workspace);
  const detail = `${plural(changes.length, 'file')} came out differently on the way to the checkpoint, and got the recorded content`;
  player.log.diverged({ level: 'minor', detail, diff: null }, seq);
}

function failureOf({ log: { tally } }: Player, ending: Ending): string | null {
  if (tally.stoppedBy) return tally.stoppedBy;
  if (tally.liveTurns === 0) return `The fork never called the model. ${describeEnding(ending)}`;
  return tally.providerError && `The provider failed: ${tally.providerError}`;
}

/** `inspect` sees the folder before it is removed. */
export async function runFork(
  store: Store,
  plan: ForkPlan,
  options: ForkOptions,
  inspect?: (stage: Stage, result: ForkResult) => Promise<void>,
): Promise<ForkResult> {
  const { recording, point, live, interactive } = plan;
  const { checkpoint, prefix } = point;
  const isLed = !harnessOf(recording);
  const keep = Boolean(options.keep || interactive);
  const stage = await setStage(store, recording, { ...options, keep, tree: isLed ? undefined : checkpoint.tree });
  try {
    const { moves, userHome } = stage;
    const ledTo = isLed ? (point.next ?? null) : null;
    const onArrival = isLed ? () => restoreCheckpoint(store, plan, stage, player) : undefined;
    const player: Player = createPlayer({
      recording,
      moves,
      userHome,
      live,
      fork: { prefix, ledTo, prompt: options.prompt ?? null, onArrival },
    });
    const parent = { runId: recording.run.id, seq: checkpoint.seq, model: live.target.model };
    const origin = { fromSeq: checkpoint.seq, model: parent.model };
    player.log.event({ kind: 'fork', parentRunId: parent.runId, ...origin, moves, interactive });
    if (recording.inexact)
      player.log.note('The recording has secrets that the vault does not, so the model gets placeholders.');

    const cue = cueOf(plan, stage, options.prompt);
    const performer = await openPerformer(
      store,
      { recording, stage, player, parent, cue, interactive, trace: true },
      options,
    );
    const exit = await performer.play(cue).catch(async (error) => {
      await performer.close(null);
      throw error;
    });
    const failure = failureOf(player, { ...exit, lastWords: performer.lastWords() });
    if (failure) player.log.event({ kind: 'error', message: failure });
    const { tally } = player.log;
    const exitCode = tally.stoppedBy ? 1 : exit.exitCode || Number(failure !== null);
    const notices = await performer.close(exitCode);
    const tree = await treeOfFolder(store.home, recording.run, stage.workspace.root, checkpoint.tree);
    const changes = await diffTrees(shadowOf(store.home, recording.run), checkpoint.tree, tree);
    const result: ForkResult = {
      ...{ runId: performer.runId, parent: parent.runId, mode: 'fork', ...origin },
      ...{ verdict: failure ? 'failed' : 'finished', failure, providerError: tally.providerError, exitCode },
      ...countsOf(tally, notices),
      ...{ unused: 0, files: 'unchecked', dropped: tally.dropped, workspace: stage.workspace.root, kept: keep },
      changes: changes.filter(({ path }) => !stage.workspace.relinked.includes(path)),
    };
    await inspect?.(stage, result);
    return result;
  } finally {
    await stage.close();
  }
}

/** Failures of the provider in a row that end a fork which nobody is watching. */
export const MOST_FAILURES = 4;

/** A fork of a fork stays on the model that it had. */
export function modelOf({ run }: Recording, given: string | undefined): string | undefined {
  return given ?? run.parent?.model ?? undefined;
}

/** Goes on from a checkpoint of a run, live, in a folder of its own. */
export function fork(options: ForkOptions): Promise<ForkResult> {
  return withStore(options.home, async (store) => {
    const recording = openRecording(store, options);
    const interactive = options.terminal === true && wasInteractive(recording);
    const point = findPoint(
      store,
      recording,
      options.from,
      options.prompt !== undefined || (interactive && options.from !== undefined),
    );
    const target: Target = targetOf(modelOf(recording, options.model), recording, options.home, options.env);
    await askToFork({ recording, point, interactive }, options);
    const live = { target, mostFailures: interactive ? undefined : MOST_FAILURES };
    return runFork(store, { recording, point, live, interactive }, options);
  });
}
