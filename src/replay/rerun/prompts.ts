// Gives an agent a recording's prompts, by starting it once for each.

import type { AgentInvocation, RerunDriver } from '#server/agents/rerun-driver.ts';
import { checkpointsOf } from '#server/snapshots/checkpoints.ts';
import { messagesOf } from '../player/history.ts';
import { GO_ON } from '../player/playback.ts';
import type { Player } from '../player/player.ts';
import { mainTurns, type RecordedTurn, type Recording } from '../player/recording.ts';
import { callsOf } from '../player/tool-calls.ts';
import type { RerunContext } from '../with-recording.ts';
import { applyChanges } from './files.ts';
import type { AgentExit, StartAgent } from './played-run.ts';
import { programArgs } from './program.ts';
import { settingsOf, wasInteractive } from './recorded-agent.ts';
import type { Rerun } from './rerun.ts';
import { inSandbox } from './sandbox.ts';
import type { ReplayWorkspace } from './workspace.ts';

export function unattendedSettings(recording: Recording, driver: RerunDriver): string[] {
  const settings = settingsOf(recording, driver);
  const tools = [...new Set(callsOf(recording.turns).map(({ name }) => name))];
  return wasInteractive(recording) ? driver.unattended(settings, tools) : settings;
}

export function invocationFor(
  context: RerunContext,
  workspace: ReplayWorkspace,
  recorded: RecordedTurn | undefined,
): AgentInvocation {
  const { recording } = context;
  const { driver } = recording;
  if (!driver) return { args: programArgs(recording, workspace) };
  const settings = inSandbox(context, unattendedSettings(recording, driver)).settings.map(workspace.toActual.text);
  const continues = recorded !== undefined && recorded !== mainTurns(recording)[0];
  const past = recorded && !continues ? messagesOf(recorded.request.history) : [];
  settings.push(...(driver.remember?.(past, workspace) ?? []));
  return driver.headless(settings, workspace.toActual.text(recorded?.request.typed ?? GO_ON), continues);
}

/** The next main-lane turn, if the agent has to be started again to reach it. */
function nextPrompt(player: Player): RecordedTurn | undefined {
  const next = player.unused().find(({ request }) => request.lane.kind === 'main');
  return next && (next.request.typed !== null || next.request.results.length === 0) ? next : undefined;
}

/** Makes the changes that the files went through from a main-lane request until the next, or until the run ended. */
async function applyChangesAfter(rerun: Rerun, recorded: RecordedTurn | undefined, note: string): Promise<void> {
  const { store, recording, workspace, player, options } = rerun;
  if (!recorded || options.inPlace) return;
  const turns = mainTurns(recording);
  const trees = new Map(checkpointsOf(store, recording.run).map(({ turnId, tree }) => [turnId, tree]));
  const [from, to] = [recorded, turns[turns.indexOf(recorded) + 1]].map((each) => trees.get(each?.turn.id ?? null));
  if (from && to && from !== to && (await applyChanges(store, recording.run, workspace, from, to)))
    player.log.note(note);
}

export function turnBefore(recording: Recording, recorded: RecordedTurn): RecordedTurn | undefined {
  const turns = mainTurns(recording);
  return turns[turns.indexOf(recorded) - 1];
}

/** A call that the user interrupted is not run, since it may never end. Its files come from the snapshots instead. */
export async function applySkippedCalls(
  rerun: Rerun,
  recorded: RecordedTurn | undefined,
  skipped: ReadonlySet<string>,
): Promise<void> {
  if (!recorded || !callsOf([recorded]).some(({ id }) => skipped.has(id))) return;
  await applyChangesAfter(
    rerun,
    recorded,
    'Files that changed around a call that was not run were changed in the same way.',
  );
}

const NOT_BY_THE_AGENT =
  'Files that were changed between two prompts, and not by the agent, were changed in the same way.';

export async function replayPrompts(rerun: Rerun, startAgent: StartAgent): Promise<AgentExit> {
  const { recording, workspace, player, options } = rerun;
  let exit = await startAgent(rerun.invocation);
  let last = mainTurns(recording)[0];
  for (let next = nextPrompt(player); recording.driver && next && next !== last; next = nextPrompt(player)) {
    const wasInterrupted = exit.exitCode > 128 || player.log.stopped.aborted || options.signal?.aborted;
    if (wasInterrupted) break;
    await applyChangesAfter(rerun, turnBefore(recording, next), NOT_BY_THE_AGENT);
    exit = await startAgent(invocationFor(rerun, workspace, next));
    last = next;
  }
  return exit;
}
