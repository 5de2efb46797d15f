// One prompt on a screen, as `show` and `recap` both draw it.
import { formatSpend } from '#server/model/cost.ts';
import { oneLine } from '#server/model/format.ts';
import { plainReply } from '#server/model/plain-reply.ts';
import { formatFiles, promptLine, promptName, takenBackWord, type UserPrompt } from '#server/model/prompt.ts';
import { clip, pad, widthOf } from './cells.ts';
import { wrap } from './layout.ts';
import type { Terminal } from './output.ts';

/** On a wider screen, and in a pipe, the figures would stand too far from their question. */
const WIDEST = 120;
const LEAST_QUESTION_WIDTH = 24;
const NAME_WIDTH = 4;
const FILES_WIDTH = 18;
const COST_WIDTH = 8;
const MOST_REPLY_LINES = 2;
const MOST_FILES_NAMED = 12;

/** A reply that ends in a question is shown from its end, since that is what waits for the user. */
function quote(reply: string, width: number, mostLines: number): string[] {
  const room = width * mostLines;
  const isQuestion = /\?\W*$/.test(reply.slice(-10));
  const words = oneLine(isQuestion ? reply.slice(-room * 2) : reply, room * 2);
  const lines = wrap(`“${words}”`, width - 2);
  if (lines.length <= mostLines) return lines;
  const kept = isQuestion ? lines.slice(-mostLines) : lines.slice(0, mostLines);
  return (isQuestion ? `“…${kept.join('\n')}` : `${kept.join('\n')}…”`).split('\n');
}

function describeTests({ tests }: UserPrompt, { chalk }: Terminal, width: number): [string, (text: string) => string] {
  if (!tests) return ['', String];
  const [mark, paint] = tests.passed === null ? ['?', chalk.dim] : tests.passed ? ['✓', chalk.green] : ['✗', chalk.red];
  return [clip(`${mark} ${oneLine(tests.command, 40)}`, width), paint];
}

/** The test run, and then the files by name. */
function renderWork(prompt: UserPrompt, terminal: Terminal, width: number): string[] {
  const [tests, paint] = describeTests(prompt, terminal, width);
  const names = prompt.files
    .slice(0, MOST_FILES_NAMED + 1)
    .map(({ path, shared }) => (shared ? `${path} (shared)` : path));
  const listed = names.length > MOST_FILES_NAMED ? names.with(-1, '…') : names;
  const files = clip(oneLine(listed.join(', ')), width - (tests ? widthOf(tests) + 2 : 0));
  const line = [tests && paint(tests), files && terminal.chalk.dim(files)].filter(Boolean).join('  ');
  return line ? [line] : [];
}

function describeOutcome({ outcome, error }: UserPrompt, { chalk }: Terminal, width: number): string[] {
  if (outcome === 'answered') return [];
  if (outcome === 'running') return [chalk.cyan(clip('Still running.', width))];
  if (outcome === 'interrupted') return [chalk.yellow(clip('Interrupted.', width))];
  return [chalk.red(clip(oneLine(`Stopped by an error${error ? `: ${error}` : '.'}`), width))];
}

/** The question with the size of its change and its cost, then what needs a look, the last words, tests and files. */
export function renderPrompt(prompt: UserPrompt, terminal: Terminal, replyLines = MOST_REPLY_LINES): string[] {
  const { chalk } = terminal;
  const width = Math.min(terminal.width, WIDEST);
  const name = pad(`${promptName(prompt.n)} `, NAME_WIDTH);
  const inner = Math.max(4, width - name.length);
  const [files, cost] = [formatFiles(prompt), formatSpend(prompt)];
  const figures = `  ${pad(files, FILES_WIDTH, 'right')} ${pad(cost, COST_WIDTH, 'right')}`;
  const isOneLine = inner - widthOf(figures) >= LEAST_QUESTION_WIDTH;
  const room = isOneLine ? inner - widthOf(figures) : inner;
  const question = clip(promptLine(prompt.text), room);
  // A figure is shown whole or not at all.
  const ownLine = [`${files} · ${cost}`, cost].filter((text) => widthOf(text) <= inner).slice(0, 1);
  const takenBack = takenBackWord(prompt);
  const below = [
    ...(isOneLine ? [] : ownLine),
    ...(takenBack ? [chalk.magenta(clip(`↶ ${takenBack}`, inner))] : []),
    ...(prompt.unverified ? wrap(`! ${oneLine(prompt.unverified, 400)}`, inner).map((line) => chalk.yellow(line)) : []),
    ...describeOutcome(prompt, terminal, inner),
    ...(prompt.reply ? quote(plainReply(prompt.reply), inner, Math.max(replyLines, MOST_REPLY_LINES)) : []),
    ...renderWork(prompt, terminal, inner),
    ...(prompt.filesCaveat ? wrap(prompt.filesCaveat, inner).map((line) => chalk.yellow(line)) : []),
  ];
  return [
    chalk.cyan(name) + (isOneLine ? chalk.bold(pad(question, room)) + figures : chalk.bold(question)),
    ...below.map((line) => ' '.repeat(name.length) + line),
  ];
}
