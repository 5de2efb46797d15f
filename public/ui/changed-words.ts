import { diffWordsWithSpace } from 'diff';

export interface LinePart {
  text: string;
  isChanged: boolean;
}

/** Lines that differ in more words than this were rewritten, and marks would only hide that. */
const MOST_EDITS = 40;
const LEAST_KEPT_SHARE = 0.4;

function compare(removed: string, added: string): LinePart[][] {
  const words = diffWordsWithSpace(removed.slice(1), added.slice(1), { maxEditLength: MOST_EDITS }) ?? [];
  const kept = words.reduce((sum, word) => sum + (word.added || word.removed ? 0 : word.value.length), 0);
  if (kept < LEAST_KEPT_SHARE * Math.min(removed.length, added.length)) return [];
  return (['added', 'removed'] as const).map((other) => [
    { text: other === 'added' ? '-' : '+', isChanged: false },
    ...words
      .filter((word) => !word[other])
      .map((word) => ({ text: word.value, isChanged: word.added || word.removed })),
  ]);
}

/** The parts of each line of a patch that replaces a like one, or is replaced by it, by the line's index. */
export function changedWords(lines: readonly string[]): Map<number, LinePart[]> {
  const parts = new Map<number, LinePart[]>();
  let unpaired: number[] = [];
  for (const [index, line] of lines.entries()) {
    if (line.startsWith('-')) unpaired.push(index);
    else if (!line.startsWith('+')) unpaired = [];
    else {
      const at = unpaired.shift();
      if (at === undefined) continue;
      const [before, after] = compare(lines[at] as string, line);
      if (before && after) parts.set(at, before).set(index, after);
    }
  }
  return parts;
}
