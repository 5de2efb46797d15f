import { plural } from './format.ts';

/** What a long import has still to read: some transcripts altogether, or only their text. */
export interface ImportProgress {
  lacks: 'usage' | 'text';
  transcripts: number;
}

/** From the longest to the shortest. */
export function describeImport({ lacks, transcripts }: ImportProgress): [string, string, string] {
  const left = `${plural(transcripts, 'transcript')} to go`;
  return lacks === 'usage'
    ? [
        `Counting your history: ${left}. Totals are too low until then.`,
        `Counting history: ${left}`,
        'Counting history',
      ]
    : [
        `Reading your history's text: ${left}. Until then, searches and older runs lack it.`,
        `Reading history: ${left}`,
        'Reading history',
      ];
}
