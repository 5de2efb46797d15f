import type { ChalkInstance } from 'chalk';
import { joinFacts } from '#server/model/events/core.ts';
import { oneLine, plural, shellQuote } from '#server/model/format.ts';
import type { ForkResult } from '#src/replay/fork/fork.ts';
import type { Finding } from '#src/replay/player/differences.ts';
import { describeDropped } from '#src/replay/player/dropped.ts';
import type { ReplayResult } from '#src/replay/rerun/result.ts';
import { clip } from '#src/terminal/cells.ts';
import type { Terminal } from '#src/terminal/output.ts';

const MOST_FINDINGS = 10;
const MOST_DIFF_LINES = 12;
const LONGEST_DIFF_LINE = 160;

const FILES = { same: 'the same final files', different: 'other final files', unchecked: 'files not compared' };

/** Spaces are kept, since they may be the difference. */
function diffLine(line: string, chalk: ChalkInstance): string {
  const text = `    ${clip(line.replaceAll('\t', '  ').replace(/[\p{Cc}\p{Bidi_Control}]/gu, '�'), LONGEST_DIFF_LINE)}`;
  return line.startsWith('+') ? chalk.green(text) : line.startsWith('-') ? chalk.red(text) : chalk.dim(text);
}

function findingLines({ level, detail, diff, sourceSeq }: Finding, chalk: ChalkInstance): string[] {
  const lines = diff?.split('\n').filter((line) => !/^(index |--- |\+\+\+ |@@ )/.test(line)) ?? [];
  const more =
    lines.length > MOST_DIFF_LINES ? [chalk.dim(`    … ${plural(lines.length - MOST_DIFF_LINES, 'more line')}`)] : [];
  const where = sourceSeq === null || detail.includes(`seq ${sourceSeq}`) ? '' : chalk.dim(` (seq ${sourceSeq})`);
  const heading = `${(level === 'major' ? chalk.yellow : chalk.dim)('≠')} ${oneLine(detail, 400)}${where}`;
  return [heading, ...lines.slice(0, MOST_DIFF_LINES).map((line) => diffLine(line, chalk)), ...more];
}

function remarks({ findings, notes }: ReplayResult, chalk: ChalkInstance): string[] {
  // The last one may be what stopped the run.
  const shown =
    findings.length > MOST_FINDINGS ? [...findings.slice(0, MOST_FINDINGS - 1), ...findings.slice(-1)] : findings;
  const hidden = findings.length - shown.length;
  return [
    ...notes.map((note) => chalk.dim(`· ${oneLine(note, 400)}`)),
    ...shown.flatMap((finding) => findingLines(finding, chalk)),
    ...(hidden > 0 ? [chalk.dim(`… and ${hidden} more. --json has them all.`)] : []),
  ];
}

function headline({ verdict, parent, failure, divergences }: ReplayResult, chalk: ChalkInstance): string {
  if (verdict === 'reproduced') return chalk.green(`✓ Reproduced ${parent}`);
  if (verdict === 'diverged') return chalk.yellow(`≠ Replayed ${parent} with ${plural(divergences, 'divergence')}`);
  return chalk.red(`✗ The replay of ${parent} failed. ${oneLine(failure ?? '', 800)}`);
}

export function renderReplay(result: ReplayResult, { chalk }: Terminal): string[] {
  const { runId, served, matchedExact, retrievals, unmatched, liveCalls, exitCode, workspace, kept } = result;
  const facts = joinFacts(
    `${plural(served, 'request')} served, ${matchedExact} exact`,
    retrievals > 0 && plural(retrievals, 'other call'),
    `${unmatched} unmatched`,
    plural(liveCalls, 'live call'),
    FILES[result.files],
    exitCode !== 0 && `exit ${exitCode}`,
  );
  return [
    '',
    ...remarks(result, chalk),
    headline(result, chalk),
    `  ${facts}`,
    ...(unmatched > 0 ? ['  With --loose, such a request goes to the provider instead.'] : []),
    ...(kept ? [`  Folder:   ${shellQuote(workspace)}`] : []),
    ...(runId ? [`  Timeline: herdlens show ${runId}`] : []),
  ];
}

export function renderFork(result: ForkResult, { chalk }: Terminal): string[] {
  const { runId, parent, fromSeq, model, failure, liveCalls, changes, dropped, exitCode, workspace, kept } = result;
  const lost = describeDropped(dropped);
  const subject = `${parent} at ${fromSeq}${model ? ` onto ${oneLine(model)}` : ''}`;
  return [
    '',
    ...remarks(result, chalk),
    ...(lost ? [chalk.dim(`· ${oneLine(lost, 400)}`)] : []),
    failure
      ? chalk.red(`✗ The fork of ${subject} failed. ${oneLine(failure, 800)}`)
      : chalk.green(`✓ Forked ${subject}`),
    `  ${joinFacts(plural(liveCalls, 'live call'), `${plural(changes.length, 'file')} changed`, exitCode !== 0 && `exit ${exitCode}`)}`,
    ...(kept ? [`  Folder:        ${shellQuote(workspace)}`] : []),
    `  Timeline:      herdlens show ${runId}`,
    `  Go on with it: herdlens fork ${runId} --prompt TEXT`,
    ...(changes.length > 0 ? [`  Bring it home: herdlens take ${runId}`] : []),
  ];
}
