// A terminal's output as plain text and the looks of its parts.
import Anser from 'anser';
import { classes } from '../lib/words.ts';

export interface Stretch {
  from: number;
  to: number;
}

export interface Look extends Stretch {
  class: string;
  /** `R, G, B`. The style sheet keeps its hue, and gives it a lightness that can be read in either theme. */
  colour: string | undefined;
}

/** Titles, links, cursor moves and character sets: every escape but the colour codes that anser reads. */
const OTHER_ESCAPE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it is for
  /\x1b(?!\[[\d;]*m)(?:\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\[[0-?]*[ -/]*[@-~]|[()][0-B]|[78=>M]|)/g;
/** Hidden text is shown, since the model read it. */
const DECORATIONS = ['bold', 'dim', 'italic', 'underline', 'strikethrough'];
/** Each costs the browser an element. Of a longer output, the end keeps its colours. */
const MOST_LOOKS = 3000;

export function readAnsi(output: string): { text: string; looks: Look[] } {
  // A terminal would write over the line. Nothing is hidden here.
  const coloured = output.replace(/\r+\n?/g, '\n').replace(OTHER_ESCAPE, '');
  const looks: Look[] = [];
  let text = '';
  for (const { content, fg, bg, decorations } of Anser.ansiToJson(coloured, { remove_empty: true })) {
    const kept = decorations.filter((name) => DECORATIONS.includes(name)).map((name) => `ansi-${name}`);
    const names = classes((bg || fg) && 'ansi-colour', bg && 'ansi-ground', ...kept);
    if (names)
      looks.push({ from: text.length, to: text.length + content.length, class: names, colour: bg || fg || undefined });
    text += content;
  }
  return { text, looks: looks.slice(-MOST_LOOKS) };
}
