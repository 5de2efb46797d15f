import { Command } from 'commander';
import { findHome } from '#server/config/home.ts';
import { plural } from '#server/model/format.ts';
import type { Recap } from '#server/model/recap.ts';
import type { RecapOptions } from '#server/recap/unread.ts';
import { askWatcher } from '#server/signals/ask-watcher.ts';
import { recapMarkdown } from '#src/review/recap-markdown.ts';
import { wrap } from '#src/terminal/layout.ts';
import { type CommonFlags, report, type Terminal } from '#src/terminal/output.ts';
import { renderRecap } from '#src/tui/recap/render.ts';
import { examples } from '../../arguments.ts';
import { allOption, projectOption, sinceOption } from '../../scope.ts';

interface Flags extends CommonFlags, Omit<RecapOptions, 'cwd'> {
  markdown?: boolean;
}

function renderHints({ runs, otherRuns }: Recap, flags: Flags, { width, chalk }: Terminal): string[] {
  const marking = flags.markRead ? 'Marked read.' : 'Add --mark-read to mark these read.';
  const hints = [
    ...(runs.length > 0 ? [marking] : []),
    ...(otherRuns > 0 ? [`Add --all for ${plural(otherRuns, 'agent')} in other projects.`] : []),
  ];
  return hints.length > 0 ? ['', ...wrap(hints.join(' '), width).map((line) => chalk.dim(line))] : [];
}

/** The watcher is asked before the rest of the code is loaded, so that it works meanwhile. */
async function readRecap(options: RecapOptions): Promise<Recap> {
  const fromWatcher = options.since === undefined ? await askWatcher(findHome(), 'recap', options) : undefined;
  const { onCaughtUpStore } = await import('../../caught-up.ts');
  const { markIfAsked, recapSince } = await import('#server/recap/unread.ts');
  return onCaughtUpStore(
    async (store) => {
      const answer = await fromWatcher?.(store);
      if (answer) return markIfAsked(store, answer, options);
      return (await import('#server/recap/recap.ts')).recap(store, options);
    },
    { textSince: (store) => recapSince(store, options) },
  );
}

export const command = new Command('recap')
  .description('show what your agents did since you last marked it read')
  .addOption(sinceOption('what is unread'))
  .addOption(projectOption())
  .addOption(allOption('this project'))
  .option('--markdown', 'print Markdown, for a stand-up or a pull request')
  .option('--mark-read', 'mark what is shown as read')
  .addHelpText('after', examples('recap --all', 'recap --mark-read', 'recap --since yesterday --markdown'))
  .action(async (flags: Flags) => {
    const result = await readRecap({ ...flags, cwd: process.cwd() });
    report(flags, result, (_, terminal) =>
      flags.markdown
        ? recapMarkdown(result)
        : [...renderRecap(result, terminal), ...renderHints(result, flags, terminal)],
    );
  });
