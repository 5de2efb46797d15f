import { HerdlensError } from '../../../server/model/error.ts';
import { plural } from '../../../server/model/format.ts';
import { OWN_TARGET } from '../../../server/replay/live/target.ts';
import { createPlayer, type Player } from '../../../server/replay/player.ts';
import { mainTakes, type Recording, type Take } from '../../../server/replay/recording.ts';
import { callsOf, declinedCalls } from '../../../server/replay/tool-calls.ts';
import { withStore } from '../../../server/store/settle.ts';
import type { Store } from '../../../server/store/store.ts';
import { checkpointsOf, filesOf } from '../../capture/snapshots/checkpoints.ts';
import type { Exit } from '../launch/run-agent.ts';
import { requireConsent } from './consent.ts';
import { applyChanges } from './files.ts';
import { harnessOf, wasInteractive } from './harnesses/harnesses.ts';
import { openRecording } from './open-recording.ts';
import { openPerformer, type Performance, type Performer, type PerformOptions } from './perform.ts';
import { cueFor, nextPrompt } from './prompts.ts';
import { countsOf, type ReplayResult } from './result.ts';
import { type Stage, setStage } from './stage.ts';
import { judge } from './verdict.ts';

export interface ReplayOptions extends PerformOptions {
  /** Runs in the user's own files as they are, not in a copy of the recorded ones. */
  inPlace?: boolean;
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
function withPlaceholderKeys(recording: Recording, stage: Stage): Stage {
  const harness = harnessOf(recording);
  const names = recording.run.login === 'subscription' ? [] : harness ? [harness.keyVariable] : SDK_KEYS;
  const keys = Object.fromEntries(names.map((name) => [name, stage.env[name] || PLACEHOLDER_KEY]));
  return { ...stage, env: { ...stage.env, ...keys } };
}

function noteLimits(store: Store, recording: Recording, { log }: Player, skipped: ReadonlySet<string>): void {
  if (recording.inexact)
    log.note('The recording has secrets that the vault does not, so placeholders stand in for them.');
  if (filesOf(store, recording.run)?.first.trusted === false)
    log.note("The first snapshot came late, and may hold some of the agent's work.");
  if (recording.run.endedAt === null) log.note('The run is still going on. This is a replay of it so far.');
  if (skipped.size > 0) log.note(`Not run, since you had not allowed it: ${plural(skipped.size, 'tool call')}.`);
  if (wasInteractive(recording)) {
    log.note(
      'The run was interactive. Its prompts are given to a headless agent, which lacks the tools that ask you things.',
    );
  }
  if (harnessOf(recording) && mainTakes(recording)[0]?.ask.anchor) {
    log.note(
      'The run went on from an earlier conversation, which the agent does not have. Its answers do not need it.',
    );
  }
}

/** What changed between one prompt's last request and the next prompt was not the agent's doing. */
async function catchUp(store: Store, { recording, stage, player }: Performance, next: Take): Promise<void> {
  const takes = mainTakes(recording);
  const trees = new Map(checkpointsOf(store, recording.run).map(({ turnId, tree }) => [turnId, tree]));
  const [from, to] = [takes[takes.indexOf(next) - 1], next].map((take) => take && trees.get(take.turn.id));
  if (!from || !to || from === to || !(await applyChanges(store, recording.run, stage, from, to))) return;
  player.log.note('Files that were changed between two prompts, and not by the agent, were changed in the same way.');
}

async function playThrough(
  store: Store,
  performance: Performance,
  performer: Performer,
  options: ReplayOptions,
): Promise<Exit> {
  const { recording, stage, player } = performance;
  const harness = harnessOf(recording);
  let exit = await performer.play(performance.cue);
  let last = mainTakes(recording)[0];
  for (let next = nextPrompt(player); harness && next && next !== last; next = nextPrompt(player)) {
    if (exit.exitCode > 128 || player.log.stopped.aborted || options.signal?.aborted) break;
    if (!options.inPlace) await catchUp(store, performance, next);
    exit = await performer.play(cueFor(recording, harness, stage, next));
    last = next;
  }
  return exit;
}

async function perform(store: Store, performance: Performance, options: ReplayOptions): Promise<ReplayResult> {
  const { recording, stage, player, trace } = performance;
  const performer = await openPerformer(store, performance, options);
  const judged = await playThrough(store, performance, performer, options)
    .then((exit) => judge(store, performance, { ...exit, lastWords: performer.lastWords() }, options.strict === true))
    .catch(async (error) => {
      await performer.close(null);
      throw error;
    });
  const notices = await performer.close(judged.exitCode);
  return {
    runId: trace ? performer.runId : null,
    parent: recording.run.id,
    mode: options.loose ? 'loose' : 'exact',
    ...judged,
    ...countsOf(player.log.tally, notices),
    workspace: stage.workspace.root,
    kept: Boolean(options.keep || options.inPlace),
  };
}

/** Runs a recording's agent again, with the model's answers served from the store. */
export async function replay(options: ReplayOptions): Promise<ReplayResult> {
  const { loose, trace = true } = options;
  if (loose && !trace) {
    throw new HerdlensError(
      'usage',
      '--loose may spend money, which --no-trace would leave uncounted. Leave out one of them.',
    );
  }
  return withStore(options.home, async (store) => {
    const recording = openRecording(store, options);
    const skipped = wasInteractive(recording) ? declinedCalls(recording.takes) : new Set<string>();
    await requireConsent(
      recording,
      callsOf(recording.takes).filter(({ id }) => !skipped.has(id)),
      options,
    );
    const bare = await setStage(store, recording, options);
    try {
      const stage = loose ? bare : withPlaceholderKeys(recording, bare);
      const { moves, userHome } = stage;
      const player = createPlayer({
        recording,
        moves,
        userHome,
        skipped,
        live: loose ? { target: OWN_TARGET } : undefined,
      });
      const parent = { runId: recording.run.id, seq: null, model: null };
      player.log.event({ kind: 'replay', parentRunId: parent.runId, moves, interactive: wasInteractive(recording) });
      noteLimits(store, recording, player, skipped);
      const harness = harnessOf(recording);
      const cue = harness
        ? cueFor(recording, harness, stage, mainTakes(recording)[0])
        : { args: recording.args.map(stage.toActual.text) };
      return await perform(store, { recording, stage, player, parent, cue, interactive: false, trace }, options);
    } finally {
      await bare.close();
    }
  });
}
