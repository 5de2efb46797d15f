import type { ChalkInstance } from 'chalk';
import { widthOf } from '../cli/cells.ts';
import type { Plan, Step } from './plan.ts';

/** Breaks uncoloured text at spaces, or anywhere in a word that is too long. Control codes become spaces. */
export function wrap(text: string, width: number): string[] {
  const lines = [''];
  const words = text
    .replace(/\p{Cc}/gu, ' ')
    .trimEnd()
    .split(/(?<= )/);
  for (const piece of words.flatMap((word) => (widthOf(word) > width ? [...word] : [word]))) {
    if (widthOf(lines.at(-1) + piece.trimEnd()) > width) lines.push('');
    lines[lines.length - 1] += piece;
  }
  return lines.map((line) => line.trimEnd());
}

function renderStep({ summary, path, diff }: Step, chalk: ChalkInstance, width: number): string[] {
  const paints: Record<string, ChalkInstance> = { '+': chalk.green, '-': chalk.red, '@': chalk.cyan };
  const diffLines = diff.flatMap((line) => {
    const sign = line.charAt(0);
    const paint = paints[sign] ?? chalk.dim;
    return wrap(line.slice(1), width - 1).map((part, index) => paint(`${index === 0 ? sign : ' '}${part}`));
  });
  const title = wrap(summary, width).map((line) => chalk.bold(line));
  return [...title, ...(path === null ? [] : wrap(path, width)), ...diffLines, ''];
}

export function renderPlan({ steps }: Plan, chalk: ChalkInstance, width: number): string[] {
  return steps.flatMap((step) => renderStep(step, chalk, width));
}
