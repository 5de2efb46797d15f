// Which parts of a long text are drawn while it is folded.
import type { Stretch } from './ansi.ts';

export const CHARACTERS_A_LINE = 110;
const LINES_AROUND_MATCH = 3;
/** A gap that is shorter than this saves less room than its button takes. */
const LEAST_GAP = 80;

/** Where a stretch of `lines` that starts at `from` ends. A long line counts as several. */
function endAfter(text: string, from: number, lines: number): number {
  const room = text.slice(from, from + lines * CHARACTERS_A_LINE);
  return from + Math.min(room.length, room.split('\n', lines).join('\n').length + 1);
}

function startBefore(text: string, to: number, lines: number): number {
  const room = text.slice(Math.max(0, to - lines * CHARACTERS_A_LINE), to);
  return lines === 0 ? to : to - room.split('\n').slice(-lines).join('\n').length;
}

/** Moves a cut off the middle of a character. */
function wholeAt(text: string, at: number): number {
  return at + Number(/[\udc00-\udfff]/.test(text[at] ?? ''));
}

/** The first `head` lines, the last `tail`, and those around the first match of each pattern. In order, and apart. */
export function excerptsOf(text: string, head: number, tail: number, patterns: readonly RegExp[]): Stretch[] {
  const around = patterns.flatMap((pattern) => {
    const match = pattern.exec(text);
    if (!match) return [];
    const to = endAfter(text, match.index + match[0].length, LINES_AROUND_MATCH);
    return { from: startBefore(text, match.index, LINES_AROUND_MATCH), to };
  });
  const end = { from: startBefore(text, text.length, tail), to: text.length };
  const excerpts = [{ from: 0, to: wholeAt(text, endAfter(text, 0, head)) }];
  for (const stretch of [...around, end].sort((left, right) => left.from - right.from)) {
    const [from, to] = [wholeAt(text, stretch.from), wholeAt(text, stretch.to)];
    const last = excerpts.at(-1);
    if (last && from - last.to < LEAST_GAP) last.to = Math.max(last.to, to);
    else excerpts.push({ from, to });
  }
  return excerpts;
}
