import { Command } from 'commander';
import { formatSpend } from '#server/model/cost.ts';
import { joinFacts } from '#server/model/events/core.ts';
import { formatPercent, formatTime, formatTokens, formatTurns, oneLine } from '#server/model/format.ts';
import { promptName } from '#server/model/prompt.ts';
import { relationOf } from '#server/model/run.ts';
import { type RunReport, showRun } from '#src/review/show.ts';
import { wrap } from '#src/terminal/layout.ts';
import { type CommonFlags, report, type Terminal } from '#src/terminal/output.ts';
import { renderPrompt } from '#src/terminal/prompt.ts';
import { examples, runArgument } from '../../arguments.ts';
import { onRun } from '../../on-run.ts';
import { renderTimeline } from './timeline.ts';

function describeContext({ context }: RunReport): string | null {
  if (!context) return null;
  const { tokens, share, window } = context;
  const of = window ? ` of ${formatTokens(window.tokens)}, ${formatPercent(share)} (${window.source} window)` : '';
  return `${formatTokens(tokens)}${of}`;
}

/** The dashboard lists every turn, also one that failed or reported no usage. */
function describeTurns({ turns, events }: RunReport): string {
  const all = events.filter(({ kind }) => kind === 'model.request').length;
  return formatTurns(turns, all);
}

function describeUsage({ totals }: RunReport): string | false {
  const { turns, input, cacheRead, cacheWrite5m, cacheWrite1h, output } = totals;
  const counts = { in: input, 'cache read': cacheRead, 'cache write': cacheWrite5m + cacheWrite1h, out: output };
  return turns > 0 && joinFacts(...Object.entries(counts).map(([name, count]) => `${formatTokens(count)} ${name}`));
}

/** The prompts' own warnings are repeated here, since those of a long run scroll past. */
function renderWarnings({ warnings, prompts, events }: RunReport, { width, chalk }: Terminal): string[] {
  const placeOf = (seq: number): string => {
    const n = events.find((event) => event.seq === seq)?.prompt;
    return n ? `${promptName(n)}, seq ${seq}` : `seq ${seq}`;
  };
  const texts = [
    ...prompts.flatMap(({ n, unverified }) => (unverified ? `${oneLine(unverified, 400)} (${promptName(n)})` : [])),
    ...warnings.map(({ seq, text }) => `${oneLine(text, 400)} (${placeOf(seq)})`),
  ];
  const lines = texts.flatMap((text) => wrap(text, width - 2).map((line, index) => (index ? '  ' : '! ') + line));
  return lines.length > 0 ? ['', ...lines.map((line) => chalk.yellow(line))] : [];
}

function renderPrompts({ runId, prompts }: RunReport, terminal: Terminal): string[] {
  const changing = prompts.findLast(({ files }) => files.some(({ insertions }) => insertions !== null));
  const hint = joinFacts(
    changing && `herdlens diff ${runId} ${promptName(changing.n)}`,
    `herdlens show ${runId} --events`,
  );
  return [
    ...prompts.flatMap((prompt) => renderPrompt(prompt, terminal)),
    '',
    ...wrap(`More: ${hint}`, terminal.width).map((line) => terminal.chalk.dim(line)),
  ];
}

function renderReport(run: RunReport, terminal: Terminal, listsEvents: boolean): string[] {
  const { chalk } = terminal;
  const facts = {
    folder: run.cwd,
    branch: run.branch,
    parent: run.parent && `${relationOf(run)} of ${run.parent}`,
    session: run.sessionId,
    cost: joinFacts(
      `${formatSpend(run)} (${run.confidence})`,
      describeTurns(run),
      run.login === 'subscription' && 'API equivalent',
    ),
    tokens: describeUsage(run),
    context: describeContext(run),
    redacted: joinFacts(...Object.entries(run.redactions).map(([rule, count]) => `${count} ${rule}`)),
  };
  return [
    joinFacts(
      chalk.bold(run.runId),
      oneLine(run.agent),
      formatTime(run.startedAt),
      run.title && oneLine(run.title, 60),
    ),
    ...Object.entries(facts).flatMap(([name, text]) => (text ? `${chalk.dim(name.padEnd(9))}${oneLine(text)}` : [])),
    ...renderWarnings(run, terminal),
    '',
    ...(listsEvents || run.prompts.length === 0 ? renderTimeline(run.events, terminal) : renderPrompts(run, terminal)),
  ];
}

export const command = new Command('show')
  .description("show a run's prompts: what you asked, what you were told, what changed and what it cost")
  .addArgument(runArgument())
  .option('--events', 'list every event in order, instead of the prompts')
  .addHelpText('after', examples('show', 'show run_3f9c --events', 'show w1:p2 --json'))
  .action(async (reference: string, flags: CommonFlags & { events?: boolean }) =>
    report(flags, await onRun(reference, showRun), (run, terminal) =>
      renderReport(run, terminal, flags.events === true),
    ),
  );
