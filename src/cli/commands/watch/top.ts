import { Command } from 'commander';
import { LIVE_TEXT } from '#server/transcripts/catch-up.ts';
import { followTranscripts } from '#server/transcripts/follow.ts';
import type { CommonFlags } from '#src/terminal/output.ts';
import { hasTerminal } from '#src/terminal/screen.ts';
import { missionControl } from '#src/tui/mission-control/run.ts';
import { examples } from '../../arguments.ts';
import { onCaughtUpStore } from '../../caught-up.ts';

export const command = new Command('top')
  .description('watch every live agent in Mission Control')
  .addHelpText('after', '\nPress ? in it for the keys. With --json, or in a pipe, it prints what `status` does.')
  .addHelpText('after', examples('top', 'top --json'))
  .action(async (flags: CommonFlags) => {
    if (flags.json || !hasTerminal()) return (await import('./status.ts')).printStatus(flags);
    await onCaughtUpStore(async (store) => {
      const follower = followTranscripts(store);
      await missionControl(store).finally(follower.stop);
      return {};
    }, LIVE_TEXT);
  });
