import type { Agent } from '#server/agents/agent.ts';
import { plural } from '#server/model/format.ts';
import type { Launched } from '#src/record/launch/launch.ts';
import { type AgentCommand, exitLike, runAgent } from '#src/record/launch/run-agent.ts';
import { type CommonFlags, notice, report } from '#src/terminal/output.ts';
import { untold } from '../../config-notice.ts';

/** Says what was recorded, and exits as the agent did. */
export function finishRecording(recorded: Launched, flags: CommonFlags): void {
  const { runId, turns, exitCode, notices } = recorded;
  for (const text of untold(notices)) notice(`herdlens: ${text}`);
  const outcome = recorded.isUncounted ? 'this run is' : `recorded ${plural(turns, 'turn')} as`;
  if (!flags.json) notice(`herdlens: ${outcome} ${runId}. See \`herdlens show ${runId}\`.`);
  report(flags, { runId, turns, exitCode, notices }, () => []);
  exitLike(recorded);
}

/** Starts an agent with no recorder, since an empty run would hide the session's transcript from its pane. */
export async function runUnrecorded(
  { title }: Agent,
  command: AgentCommand,
  flags: CommonFlags,
  { why = 'herdlens reads its sessions from its own files.', cleanUp }: { why?: string; cleanUp?(): unknown } = {},
): Promise<void> {
  const text = `${title} starts unrecorded. ${why}`;
  notice(`herdlens: ${text}`);
  const exit = await runAgent(command, { forwardsSignals: true, stdio: [0, flags.json ? 2 : 1, 2] }).finally(cleanUp);
  report(flags, { runId: null, turns: 0, exitCode: exit.exitCode, cwd: command.cwd, notices: [text] }, () => []);
  exitLike(exit);
}
