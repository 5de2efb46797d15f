import type { Outcome, Plan } from './plan.ts';

const COLOURS = { '+': 'green', '-': 'red', '@': 'dim', ' ': 'dim', '\\': 'dim' } as const;

/** Each step, with its diff. The user's own text is in it, so no control code is left but the tab. */
export function previewLines({ steps }: Plan): string[] {
  return steps
    .flatMap(({ summary, path, diff }) => [path === null ? summary : `${summary}, in ${path}`, ...diff, ''])
    .map((line) => line.replace(/(?!\t)\p{Cc}/gu, ''));
}

export function colourOfLine(line: string): 'green' | 'red' | 'dim' | undefined {
  return COLOURS[line.charAt(0) as keyof typeof COLOURS];
}

export function outcomeLines({ applied, changes, notes }: Outcome): string[] {
  if (changes.length > 0 && !applied) return ['Nothing was changed.'];
  const done = applied ? changes.map(({ summary }) => `✓ ${summary}`) : ['Nothing needs changing.'];
  return [...done, ...(notes.length > 0 ? ['', ...notes] : [])];
}
