/** Latin, Greek and Cyrillic letters, punctuation and our own marks, which take one cell each. */
const ONE_CELL_EACH = /^[ -~¡-¬®-ɏΑ-ѿ–—‘’“”…✓✗─-▟]*$/;

let graphemes: Intl.Segmenter | undefined;

/** Loading it takes longer than starting Node, and most output is plain. The bundler defers a `require` until it runs. */
function stringWidth(text: string): number {
  const library: typeof import('string-width') = require('string-width');
  return library.default(text);
}

/** Terminal cells. string-width is slow on anything but ASCII, so measure short strings, not whole lines. */
export function widthOf(text: string): number {
  return ONE_CELL_EACH.test(text) ? text.length : stringWidth(text);
}

/** Cuts uncoloured text to a width, ending in `…` if anything was lost. */
export function clip(text: string, width: number): string {
  // No character is wider than two cells.
  if (text.length * 2 <= width || widthOf(text) <= width) return text;
  if (width < 1) return '';
  if (ONE_CELL_EACH.test(text)) return `${text.slice(0, width - 1)}…`;
  graphemes ??= new Intl.Segmenter();
  let kept = '';
  let room = width - 1;
  for (const { segment } of graphemes.segment(text)) {
    room -= widthOf(segment);
    if (room < 0) break;
    kept += segment;
  }
  return `${kept}…`;
}

export function pad(text: string, width: number, align: 'left' | 'right' = 'left'): string {
  const space = ' '.repeat(Math.max(0, width - widthOf(text)));
  return align === 'left' ? text + space : space + text;
}
