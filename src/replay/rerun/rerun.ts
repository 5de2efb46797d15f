// Starts a recording's agent again as a new run, whose model calls go to a player.

import { join } from 'node:path';
import { findAgent } from '#server/agents/declared.ts';
import type { AgentInvocation } from '#server/agents/rerun-driver.ts';
import type { Parent } from '#server/model/run.ts';
import type { Plan } from '#src/record/launch/plan.ts';
import type { Player } from '../player/player.ts';
import type { RerunContext } from '../with-recording.ts';
import { withRecordedLayers } from './layers.ts';
import { type AgentExit, openPlayedRun, type StartAgent } from './played-run.ts';
import { missingProgramNote } from './program.ts';
import type { ReplayResult } from './result.ts';
import { inSandbox } from './sandbox.ts';
import type { ReplayWorkspace } from './workspace.ts';

export interface Rerun extends RerunContext {
  workspace: ReplayWorkspace;
  player: Player;
  parent: Parent;
  /** The first start of the agent. */
  invocation: AgentInvocation;
  /** The agent gets the user's terminal. */
  interactive: boolean;
  /** False leaves no run behind. */
  trace: boolean;
}

export type RerunOutcome = Pick<ReplayResult, 'failure' | 'files' | 'unused'> & { exit: AgentExit };

function asChildOf({ recording: { run }, interactive, options }: Rerun, plan: Plan): Plan {
  // The parent's checkout holds its snapshots, and its environment names the agent's real config folder.
  // A trace must not get to choose that folder by way of its replay.
  const env = run.kind === 'trace' ? {} : run.env;
  const pane = interactive || options.forwardsSignals ? plan.spec.run.pane : null;
  return {
    ...plan,
    spec: { ...plan.spec, run: { ...plan.spec.run, project: run.checkout, branch: run.branch, env, pane } },
  };
}

/** `drive` starts the agent as often as it needs to, all in one run, and says how it went. */
export async function runRerun(
  rerun: Rerun,
  drive: (startAgent: StartAgent) => Promise<RerunOutcome>,
): Promise<Omit<ReplayResult, 'mode' | 'verdict'> & { runId: string }> {
  const { recording, options, workspace, player, parent, interactive, trace } = rerun;
  const note = recording.driver ? inSandbox(rerun).note : missingProgramNote(recording, workspace);
  if (note) player.log.note(note);
  const played = await openPlayedRun({
    request: {
      agent: findAgent(options.home, recording.run.agent),
      cwd: workspace.cwd,
      env: workspace.env,
      home: trace ? options.home : { ...options.home, dataDir: join(workspace.scratchDir, '.store') },
      kind: parent.seq === null ? 'replay' : 'fork',
      parent,
      snapshots: trace,
    },
    invocation: rerun.invocation,
    player,
    redact: recording.redact,
    adjust: (plan) => withRecordedLayers(rerun, asChildOf(rerun, plan)),
    interactive,
    output: options.output,
    forwardsSignals: options.forwardsSignals,
    signal: options.signal,
  });
  const { exit, ...outcome } = await played.drive(drive);
  if (outcome.failure) player.log.event({ kind: 'error', message: outcome.failure });
  const exitCode = player.log.tally.stoppedBy ? 1 : exit.exitCode || Number(outcome.failure !== null);
  const notices = await played.close(exitCode);
  const { served, matchedExact, retrievals, unmatched, liveCalls, findings, notes } = player.log.tally;
  const counts = { served, matchedExact, retrievals, divergences: findings.length, unmatched, liveCalls };
  const remarks = { findings, notes: [...notes, ...notices] };
  const folder = { workspace: workspace.root, kept: workspace.isKept };
  return { runId: played.runId, parent: parent.runId, ...outcome, ...counts, ...remarks, exitCode, ...folder };
}
