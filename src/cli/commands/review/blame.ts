import { dirname, relative } from 'node:path';
import { Command } from 'commander';
import { checkoutOf } from '#server/config/project.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatLineCounts } from '#server/model/events/files.ts';
import { formatTime, oneLine, shellQuote } from '#server/model/format.ts';
import { promptName, takenBackWord } from '#server/model/prompt.ts';
import type { Blamed } from '#src/review/blame.ts';
import { type Blame, blamePlace } from '#src/review/blame-line.ts';
import { clip } from '#src/terminal/cells.ts';
import { type CommonFlags, report, type Terminal } from '#src/terminal/output.ts';
import { examples, wholeNumber } from '../../arguments.ts';
import { onCaughtUpStore } from '../../caught-up.ts';

interface Flags extends CommonFlags {
  limit: number;
}

const LONGEST_LINE = 400;

function doubtAbout({ shared, status, call, takeId }: Blamed): string | undefined {
  if (takeId) return undefined;
  if (shared) return 'another run was live in the folder';
  if (status === 'written') return 'the call says so, and no snapshot shows it';
  return call ? undefined : 'no one tool call accounts for it, so it may be your own edit';
}

/** It is never clipped, since half a command would undo more than this file. */
function undoCommand(change: Blamed): string | undefined {
  const { runId, prompt, status, path, takeId } = change;
  const subject = takeId ?? (prompt && status !== 'written' && `${runId} ${promptName(prompt.n)}`);
  if (!subject || takenBackWord(change) || /[\p{Cc}\p{Bidi_Control}]/u.test(path)) return undefined;
  // From outside a run's folder, a relative path would be read from that folder's root.
  const isInside = checkoutOf(dirname(path)) === checkoutOf(process.cwd());
  return `herdlens undo ${subject} -- ${shellQuote(isInside ? relative(process.cwd(), path) : path)}`;
}

function aboutTake({ takeId, status }: Blamed): string | undefined {
  if (!takeId) return undefined;
  return status === 'written' ? "you took this fork, which removed the run's own change" : 'you took this from a fork';
}

function renderChange(change: Blamed, { width, chalk }: Terminal): string[] {
  const { runId, agent, turn, prompt, at, status, call, said } = change;
  const line = (indent: string, text: string): string =>
    indent + clip(oneLine(text, LONGEST_LINE), width - indent.length);
  const what = `${status} ${relative(process.cwd(), change.path)}`;
  const [doubt, undo] = [doubtAbout(change), undoCommand(change)];
  const [takenBack, taken] = [takenBackWord(change), aboutTake(change)];
  return [
    chalk.bold(line('', joinFacts(what, status !== 'written' && formatLineCounts(change)))),
    line('  ', joinFacts(runId, agent, turn !== null && `turn ${turn}`, formatTime(at))),
    ...(takenBack ? [chalk.magenta(line('  ↶ ', takenBack))] : []),
    ...(taken ? [chalk.magenta(line('  ', taken))] : []),
    ...(prompt ? [line(`  ${promptName(prompt.n)}: `, prompt.text)] : []),
    ...(call ? [chalk.cyan(line('  ', `seq ${call.seq} · ${call.name} ${call.summary}`))] : []),
    ...(said ? [line('  said: ', said)] : []),
    ...(doubt ? [chalk.yellow(line('  inferred: ', doubt))] : []),
    ...(undo ? [chalk.dim(`  undo: ${undo}`)] : []),
  ];
}

function render({ path, line, changes }: Blame, terminal: Terminal): string[] {
  const name = oneLine(path, LONGEST_LINE);
  if (changes.length === 0 && !line) return [`No recorded run changed ${name}.`];
  const listed = changes.flatMap((change) => ['', ...renderChange(change, terminal)]);
  if (!line) return listed.slice(1);
  const none = `No recorded run wrote this line of ${name}. Leave out :${line.number} to see who changed the file.`;
  return [
    terminal.chalk.dim(clip(`${line.number}: ${oneLine(line.text)}`, terminal.width)),
    ...(listed.length > 0 ? listed : [none]),
  ];
}

export const command = new Command('blame')
  .description('say which run, prompt and tool call changed or deleted a file, or wrote a line')
  .argument('<path>', 'a file, which need not exist any more, a folder, or FILE:LINE')
  .option('--limit <count>', 'how many of the newest changes to list', wholeNumber(1), 20)
  .addHelpText('after', examples('blame src/db.ts', 'blame src/db.ts:42', 'blame migrations --limit 5 --json'))
  .action(async (path: string, flags: Flags) => {
    const result = await onCaughtUpStore((store) =>
      blamePlace(store, { path, cwd: process.cwd(), limit: flags.limit }),
    );
    report(flags, result, render);
  });
