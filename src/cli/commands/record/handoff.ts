import { Command } from 'commander';
import { findHome } from '#server/config/home.ts';
import { HerdlensError } from '#server/model/error.ts';
import { oneLine } from '#server/model/format.ts';
import type { Run } from '#server/model/run.ts';
import { statusOfRun } from '#server/signals/fleet.ts';
import type { Store } from '#server/store/store.ts';
import { withStore } from '#server/store/with-store.ts';
import { NO_TEXT } from '#server/transcripts/catch-up.ts';
import { briefOf, planHandoff, RECEIVERS } from '#src/handoff/handoff.ts';
import { launch, reserveRun } from '#src/record/launch/launch.ts';
import type { AgentOptions } from '#src/record/launch/run-agent.ts';
import { type CommonFlags, notice, report } from '#src/terminal/output.ts';
import { examples, runArgument, splitAtDashes } from '../../arguments.ts';
import { catchUpAloud, resolveWholeRun } from '../../caught-up.ts';
import { finishRecording, runUnrecorded } from './finish.ts';

interface Flags extends CommonFlags {
  to?: string;
  account?: string;
  print?: boolean;
}

const IDS = RECEIVERS.map(({ id }) => id);

/** A transcript's last lines may be unread, whichever way its run is named. */
function onCaughtUpRun<Result>(reference: string, work: (store: Store, run: Run) => Result): Promise<Result> {
  return withStore(findHome(), async (store) => {
    await catchUpAloud(store, NO_TEXT);
    return work(store, await resolveWholeRun(store, reference));
  });
}

async function handOver(reference: string, args: string[], flags: Flags): Promise<void> {
  const { to, account } = flags;
  if (to === undefined) {
    throw new HerdlensError(
      'usage',
      `Say who takes over, as in \`--to ${IDS.at(1)}\`, or add --print to see the brief.`,
    );
  }
  const request = await onCaughtUpRun(reference, (store, run) => {
    const planned = planHandoff(store, run, { to, account, args, cwd: process.cwd(), env: process.env });
    if (statusOfRun(store, run).state === 'working')
      notice(`herdlens: ${run.id} is still at work. Stop it, or two agents will change the same files.`);
    return planned;
  });
  const options: AgentOptions = { forwardsSignals: true, stdio: [0, flags.json ? 2 : 1, 2] };
  const reserved = await reserveRun(request);
  const { bypass, command } = reserved.planned;
  if (!bypass) return finishRecording(await launch({ ...request, ...options }, reserved), flags);

  reserved.reservation.close();
  return runUnrecorded(request.agent, { ...request, program: command.program }, flags, { why: bypass });
}

export const command = new Command('handoff')
  .description("start another agent on a run's task, with a brief of all that has happened")
  .addArgument(runArgument())
  .argument('[args...]', 'for the agent, after --')
  .option('--to <agent>', `${IDS.join(', ')}, or a profile in your config`)
  .option('--account <name>', "another of that agent's accounts, such as work")
  .option('--print', 'print the brief, and start nothing')
  .addHelpText(
    'after',
    examples(`handoff --to ${IDS.at(1)}`, `handoff w1:p2 --to ${IDS.at(0)} --account work`, 'handoff run_3f9c --print'),
  )
  .action(async (_reference: string, _args: string[], flags: Flags, self: Command) => {
    const [[reference = 'last', extra], args] = splitAtDashes(self.args);
    if (extra !== undefined)
      throw new HerdlensError('usage', `Put -- before "${oneLine(extra, 40)}" and the agent's other arguments.`);
    if (!flags.print) return handOver(reference, args, flags);
    const printed = await onCaughtUpRun(reference, (store, run) => ({ runId: run.id, brief: briefOf(store, run) }));
    report(flags, printed, ({ brief }) => [brief]);
  });
