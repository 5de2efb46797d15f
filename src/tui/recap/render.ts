// A recap as lines, for the command and for the screen.
import { joinFacts } from '#server/model/events/core.ts';
import { oneLine, plural } from '#server/model/format.ts';
import type { UserPrompt } from '#server/model/prompt.ts';
import { headlineOf, type Recap, type RecapRun, stateOf, warningsOf, whereOf } from '#server/model/recap.ts';
import { clip, widthOf } from '#src/terminal/cells.ts';
import { wrap } from '#src/terminal/layout.ts';
import { clipName } from '#src/terminal/names.ts';
import type { Terminal } from '#src/terminal/output.ts';
import { renderPrompt } from '#src/terminal/prompt.ts';

/** The lines of one prompt. Those of a run's first prompt come after the run's `heading`. */
export interface Entry {
  run: RecapRun;
  prompt: UserPrompt;
  heading: string[];
  lines: string[];
}

const INDENT = '  ';
const LONGEST_NAME = 40;

function renderHeading(run: RecapRun, now: number, { width, chalk }: Terminal): string[] {
  const room = width - INDENT.length;
  const name = clipName(oneLine(run.name), Math.min(LONGEST_NAME, Math.floor(room / 3)));
  const state = clip(` · ${stateOf(run, now)}`, room - widthOf(name));
  const rest = clip(` · ${oneLine(joinFacts(run.agent, whereOf(run), run.runId))}`, room - widthOf(name + state));
  const warnings = warningsOf(run).flatMap((text) =>
    wrap(oneLine(text, 400), room - 2).map((line, row) => `${row === 0 ? '!' : ' '} ${line}`),
  );
  const earlier = `… ${plural(run.earlierPrompts, 'earlier prompt')}: herdlens show ${run.runId}`;
  return [
    '',
    (run.needsLook ? chalk.red.bold('! ') : INDENT) + chalk.bold(name) + state + chalk.dim(rest),
    ...warnings.map((line) => INDENT + chalk.yellow(line)),
    ...(run.earlierPrompts > 0 ? [INDENT + chalk.dim(clip(earlier, room))] : []),
  ];
}

/** A prompt's lines leave room for an indent, in which the screen draws its cursor. */
export function entriesOf({ runs, at }: Recap, terminal: Terminal): Entry[] {
  const inner = { ...terminal, width: terminal.width - INDENT.length };
  return runs.flatMap((run) =>
    run.prompts.map((prompt, index) => ({
      run,
      prompt,
      heading: index === 0 ? renderHeading(run, at, terminal) : [],
      lines: renderPrompt(prompt, inner),
    })),
  );
}

export function renderHeadline(recap: Recap, { width, chalk }: Terminal): string[] {
  return wrap(recap.runs.length > 0 ? headlineOf(recap) : 'Nothing new.', width).map((line) => chalk.bold(line));
}

export function renderRecap(recap: Recap, terminal: Terminal): string[] {
  const body = entriesOf(recap, terminal).flatMap(({ heading, lines }) => [
    ...heading,
    ...lines.map((line) => INDENT + line),
  ]);
  return [...renderHeadline(recap, terminal), ...body];
}
