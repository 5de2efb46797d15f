// A fork, from its options to its result. `rerun/rerun.ts` starts the agent, and `player/` takes its calls to the model.

import type { AgentInvocation } from '#server/agents/rerun-driver.ts';
import type { FileChange } from '#server/model/events/files.ts';
import { plural } from '#server/model/format.ts';
import type { Position } from '#server/model/prompt.ts';
import { treeOfFolder } from '#server/snapshots/capture/folder-tree.ts';
import { checkpointNow } from '#server/snapshots/checkpoint-now.ts';
import { snapshotStoreOf } from '#server/snapshots/snapshot-store.ts';
import { diffTrees } from '#server/snapshots/trees.ts';
import { restoreTree } from '#server/snapshots/workspace.ts';
import { messagesOf } from '../player/history.ts';
import type { LiveOptions } from '../player/live/model-caller.ts';
import type { Target } from '../player/live/target.ts';
import { GO_ON } from '../player/playback.ts';
import { createPlayer } from '../player/player.ts';
import { mainTurns } from '../player/recording.ts';
import { callsOf } from '../player/tool-calls.ts';
import { loginWarning } from '../rerun/agent-folder.ts';
import { requireConsent } from '../rerun/consent.ts';
import { differencesFrom } from '../rerun/files.ts';
import { programArgs } from '../rerun/program.ts';
import { giveLaterPrompts } from '../rerun/prompt-list.ts';
import { unattendedSettings } from '../rerun/prompts.ts';
import { settingsOf, wasInteractive } from '../rerun/recorded-agent.ts';
import { type Rerun, runRerun } from '../rerun/rerun.ts';
import type { ReplayResult } from '../rerun/result.ts';
import { inSandbox } from '../rerun/sandbox.ts';
import { type ReplayWorkspace, withWorkspace } from '../rerun/workspace.ts';
import { type RerunContext, type RerunOptions, withRecording } from '../with-recording.ts';
import { changesSince } from './changes-since.ts';
import { failureOf, MOST_FAILURES, withModel } from './live-agent.ts';
import { type ForkPoint, findForkPoint } from './point.ts';
import { targetOf } from './target.ts';

export interface ForkOptions extends RerunOptions {
  /** A checkpoint's seq. */
  from?: Position;
  /** In place of `from`: after a live run's last answer, with its files as they are now. */
  now?: boolean;
  model?: string;
  prompt?: string;
  /** A person is at the terminal, so the fork of an interactive run is interactive too. */
  terminal?: boolean;
  /** Makes the fork ask before it starts, and is a part of the question. */
  warning?: string;
}

export interface ForkPlan extends RerunContext<ForkOptions> {
  point: ForkPoint;
  interactive: boolean;
  /** The model as the user named it. */
  model: string | null;
  live: LiveOptions;
  /** Given in order to a headless agent, once it has answered at the checkpoint. */
  laterPrompts?: string[];
}

export interface ForkResult extends ReplayResult {
  runId: string;
  fromSeq: number;
  model: string | null;
  /** Why the provider gave no answer to the last turn, if it gave none. */
  providerError: string | null;
  /** The parts of requests and answers that the model does not take, and that were left out or changed. */
  dropped: string[];
  /** The files that changed since the checkpoint. */
  changes: FileChange[];
}

const UNATTENDED =
  'Nobody will be there to allow tool calls, so the tools that the run used are allowed without asking.';

export function askToFork(plan: Omit<ForkPlan, 'model' | 'live'>, more: (string | undefined)[]): Promise<void> {
  const { recording, point, interactive, options } = plan;
  const earlier = recording.driver ? [] : recording.turns.filter(({ turn }) => turn.seq < point.checkpoint.seq);
  const warnings = [
    wasInteractive(recording) && !interactive && UNATTENDED,
    loginWarning(recording, options.env),
    ...more,
  ];
  return requireConsent(plan, callsOf(earlier), warnings.filter(Boolean).join('\n'));
}

interface ForkStart {
  invocation: AgentInvocation;
  target: Target;
  /** Starts the agent again for a later prompt. */
  later(prompt: string, continues: boolean): AgentInvocation;
}

function startOf(plan: ForkPlan, workspace: ReplayWorkspace): ForkStart {
  const { toActual } = workspace;
  const { recording, point, interactive, live, options } = plan;
  const { driver } = recording;
  if (!driver) {
    const invocation = { args: programArgs(recording, workspace) };
    return { invocation, target: live.target, later: () => invocation };
  }

  const recorded = (interactive ? settingsOf : unattendedSettings)(recording, driver);
  const { settings, target } = withModel(inSandbox(plan, recorded).settings.map(toActual.text), driver, live.target);
  let past = driver.remember?.(messagesOf(point.history), workspace) ?? [];
  const withPast = [...settings, ...past];
  const invocation = interactive
    ? driver.interactive(withPast, options.prompt ?? (point.next ? GO_ON : null))
    : driver.headless(withPast, options.prompt ?? GO_ON, false);
  // A session that was resumed from a file goes on in that file, and is not found as the folder's newest.
  const later: ForkStart['later'] = (prompt, continues) => {
    if (!continues) past = [];
    return driver.headless([...settings, ...past], toActual.text(prompt), continues && past.length === 0);
  };
  // The agent's default may have changed since, or the user may have switched in the middle of the run.
  const model = (point.next ?? mainTurns(recording).at(-1))?.request.model ?? null;
  return { invocation, later, target: live.target.model === null ? { ...target, model } : target };
}

function prepareRerun(plan: ForkPlan, workspace: ReplayWorkspace, { invocation, target }: ForkStart): Rerun {
  const { store, recording, point, model, interactive, options } = plan;
  const { prompt = null } = options;
  const { tree, seq } = point.checkpoint;

  /** A program's earlier tools have run again by now, and may have left other files than they did the first time. */
  async function onArrival(): Promise<void> {
    const { changes } = await differencesFrom(store, recording, workspace, tree);
    if (changes.length === 0) return;
    await restoreTree(store, recording.run, tree, workspace);
    const detail = `${plural(changes.length, 'file')} came out differently on the way, and got the checkpoint's content`;
    player.log.diverged({ level: 'minor', detail, diff: null }, seq);
  }

  const replayFirst = point.next && !recording.driver ? { to: point.next, prompt, onArrival } : undefined;
  const live = { ...plan.live, target };
  const player = createPlayer({ recording, workspace, live, fork: { recorded: point.recorded, replayFirst } });
  const parent = { runId: recording.run.id, seq, model };
  const prompted = prompt !== null || (recording.rerunEvent?.kind === 'fork' && recording.rerunEvent.prompted);
  const details = { moves: workspace.moves, interactive, prompted, foreign: recording.foreign };
  player.log.event({ kind: 'fork', parentRunId: parent.runId, fromSeq: seq, model, ...details });
  if (recording.inexact)
    player.log.note('This fork is inexact: the recording lacks some secrets, so the model gets placeholders.');
  if (interactive) player.log.note('The agent itself cannot resume this fork, whatever it says as it ends.');
  return { ...plan, workspace, player, parent, invocation, trace: true };
}

async function changesIn({ store, recording: { run }, workspace }: Rerun, tree: string): Promise<FileChange[]> {
  const now = await treeOfFolder(store.home, run, workspace.root, tree);
  const changes = await diffTrees(snapshotStoreOf(store.home, run), tree, now);
  return changes.filter(({ path }) => !workspace.relinked.includes(path));
}

/** `inspect` sees the folder before it is removed. */
export function runFork(
  plan: ForkPlan,
  inspect?: (workspace: ReplayWorkspace, result: ForkResult) => Promise<void>,
): Promise<ForkResult> {
  const { recording, point, model, interactive, options } = plan;
  const { tree, seq } = point.checkpoint;
  const start = { tree: recording.driver ? tree : undefined, keep: options.keep || interactive };
  return withWorkspace(plan, start, async (workspace) => {
    const forkStart = startOf(plan, workspace);
    const rerun = prepareRerun(plan, workspace, forkStart);
    const { log } = rerun.player;
    const { tally } = log;
    const common = await runRerun(rerun, async (startAgent) => {
      const first = await startAgent(rerun.invocation);
      const exit = await giveLaterPrompts(first, plan.laterPrompts ?? [], log, (...next) =>
        startAgent(forkStart.later(...next)),
      );
      return { exit, failure: failureOf(tally, exit, 'The fork'), files: 'unchecked', unused: 0 };
    });
    const result: ForkResult = {
      ...common,
      mode: 'fork',
      verdict: common.failure ? 'failed' : 'finished',
      fromSeq: seq,
      model,
      providerError: tally.providerError,
      dropped: tally.dropped,
      changes: await changesIn(rerun, tree),
    };
    await inspect?.(workspace, result);
    return result;
  });
}

/** Goes on from a checkpoint of a run, live, in a folder of its own. */
export function fork(given: ForkOptions): Promise<ForkResult> {
  return withRecording(given, async (context) => {
    const { store, recording, options } = context;
    const { home, env, prompt } = options;
    const from = options.now ? await checkpointNow(store, recording.run) : options.from;
    const interactive = options.terminal === true && wasInteractive(recording);
    const willBePrompted = prompt !== undefined || (interactive && from !== undefined);
    const point = findForkPoint(store, recording, from, willBePrompted);
    // A fork of a fork stays on the model that it had.
    const model = options.model ?? recording.run.parent?.model ?? null;
    const target = targetOf(model, recording, home, env);
    const live = { target, mostFailures: interactive ? undefined : MOST_FAILURES };
    const plan = { ...context, point, interactive, model, live };
    const since = await changesSince(context, point.checkpoint);
    await askToFork(plan, [options.warning]);
    const result = await runFork(plan);
    const notes = [since.instructions, result.changes.length > 0 && since.laterWork].flatMap((note) => note || []);
    return { ...result, notes: [...result.notes, ...notes] };
  });
}
