import { Command } from 'commander';
import { findHome } from '../../../../server/config/home.ts';
import { plural } from '../../../../server/model/format.ts';
import { exitLike } from '../../../runs/launch/run-agent.ts';
import { record } from '../../../runs/record.ts';
import { examples } from '../../arguments.ts';
import { type CommonFlags, notice, report } from '../../output.ts';

interface Flags extends CommonFlags {
  fs: boolean;
}

export const command = new Command('record')
  .description('run an agent, or any command, through a recorder')
  .argument('<agent>', 'claude, codex, grok, or exec for any command')
  .argument('[args...]', "the agent's arguments, after --")
  .option('--no-fs', 'take no snapshots of the folder')
  .addHelpText('after', examples('record claude -- -p "Fix the failing test"', 'record exec -- node agent.js'))
  .action(async (agent: string, args: string[], flags: Flags) => {
    const place = { cwd: process.cwd(), env: process.env, home: findHome() };
    const recorded = await record({
      ...place,
      agent,
      args,
      snapshots: flags.fs,
      standsIn: true,
      stdio: [0, flags.json ? 2 : 1, 2],
    });
    const { runId, turns, exitCode, notices } = recorded;
    for (const text of notices) notice(`herdlens: ${text}`);
    if (!flags.json) notice(`herdlens: recorded ${plural(turns, 'turn')} as ${runId}. See \`herdlens show ${runId}\`.`);
    report(flags, { runId, turns, exitCode, notices }, () => []);
    exitLike(recorded);
  });
