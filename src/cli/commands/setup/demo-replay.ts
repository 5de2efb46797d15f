import { Command } from 'commander';
import { EXAMPLE_AGENT } from '#server/agents/registry.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { oneLine, plural } from '#server/model/format.ts';
import { type ReplayDemo, replayDemo, type TestRun, USUAL_DIR } from '#src/demo/replay.ts';
import { type CommonFlags, report, type Terminal } from '#src/terminal/output.ts';
import { examples } from '../../arguments.ts';
import { renderTimeline } from '../review/timeline.ts';

interface Flags extends CommonFlags {
  dir?: string;
  full?: boolean;
}

function testLines({ lines }: TestRun, { chalk }: Terminal): string[] {
  return lines.map((line) => `   ${(line.startsWith('ok') ? chalk.green : chalk.red)(line)}`);
}

function renderReplayDemo(result: ReplayDemo, flags: Flags, terminal: Terminal): string[] {
  const { dir, origin, before, replay, events, after, ok } = result;
  const { chalk } = terminal;
  const calls = events
    .filter(({ kind }) => kind === 'tool.call')
    .map(({ label, detail }) => `   ${label.padEnd(6)}${detail}`);
  const facts = joinFacts(
    `${plural(replay.served, 'request')} served, ${replay.matchedExact} exact`,
    plural(replay.liveCalls, 'live call'),
  );
  return [
    chalk.bold(`1. A small project with a bug, in ${oneLine(dir, 400)}`),
    ...testLines(before, terminal),
    '',
    chalk.bold("2. A recorded run is replayed on it. The tools really run, and the model's answers come from disk."),
    ...(flags.full ? renderTimeline(events, terminal) : calls),
    `   ${replay.failure ? chalk.red(oneLine(replay.failure, 800)) : chalk.dim(facts)}`,
    '',
    chalk.bold('3. The tests again'),
    ...testLines(after, terminal),
    '',
    chalk.dim(origin),
    '',
    ok
      ? `Now record a run of your own with \`herdlens ${EXAMPLE_AGENT}\`, and then try \`herdlens replay\`.`
      : chalk.red('That is not how it should go. `herdlens doctor` may say why.'),
  ];
}

export function demoReplayCommand(): Command {
  return new Command('replay')
    .description('see a replay mend a small project, with no agent, key or network')
    .option('--dir <path>', `where to make the project (default: ./${USUAL_DIR})`)
    .option('--full', "show the replay's timeline too")
    .addHelpText('after', examples('demo replay', 'demo replay --full --dir /tmp/try'))
    .action(async (flags: Flags) => {
      const result = await replayDemo({ cwd: process.cwd(), env: process.env, dir: flags.dir });
      report(flags, result, (document, terminal) => renderReplayDemo(document, flags, terminal));
      if (!result.ok) process.exitCode = 1;
    });
}
