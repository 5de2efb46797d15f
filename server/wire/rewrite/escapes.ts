// Tool arguments are JSON inside JSON, and tool output is often JSON inside that. This sees through every layer.
import { type Edit, type Editor, merge } from './edits.ts';

const ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/g;
const CONTROLS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };
const OBJECT_OPENING = /^\s*\{\s*"/;
const MAX_DEPTH = 8;

function characterOf(sequence: string): string {
  const code = sequence.slice(1);
  return code.length > 1 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (CONTROLS[code] ?? code);
}

/** Takes off one layer. A backslash that starts no escape stays. */
export function decode(text: string): string {
  return text.includes('\\') ? text.replace(ESCAPE, characterOf) : text;
}

/** Turns ordered edits of `decode(text)` into edits of `text`. */
export function encodeEdits(text: string, edits: Edit[]): Edit[] {
  if (edits.length === 0) return edits;
  const escapes = text.matchAll(ESCAPE);
  let next = escapes.next().value;
  let extra = 0;
  function locate(offset: number): number {
    for (; next && next.index - extra < offset; next = escapes.next().value) extra += next[0].length - 1;
    return offset + extra;
  }
  return edits.map((edit) => ({
    start: locate(edit.start),
    end: locate(edit.end),
    text: JSON.stringify(edit.text).slice(1, -1),
  }));
}

/** Widens ordered edits until none starts or ends inside an escape. */
function widen(text: string, edits: Edit[]): Edit[] {
  if (edits.length === 0) return edits;
  const escapes = text.matchAll(ESCAPE);
  let next = escapes.next().value;
  function around(offset: number): [start: number, end: number] {
    while (next && next.index + next[0].length <= offset) next = escapes.next().value;
    return next && next.index < offset ? [next.index, next.index + next[0].length] : [offset, offset];
  }
  return edits.map((edit) => ({ ...edit, start: around(edit.start)[0], end: around(edit.end)[1] }));
}

/** The editor's ordered edits of a text, at every depth of escaping. */
export function editsIn(text: string, key: string | undefined, editor: Editor, depth = 0): Edit[] {
  const inner = depth < MAX_DEPTH ? decode(text) : text;
  const innermost = inner.length === text.length;
  const own = merge(editor(text, { key, innermost }));
  // Arguments that happen to hold no escape are JSON all the same, so what is put into them needs escaping.
  if (innermost) return depth === 0 && own.length > 0 && OBJECT_OPENING.test(text) ? encodeEdits(text, own) : own;
  return merge([...encodeEdits(text, editsIn(inner, key, editor, depth + 1)), ...widen(text, own)]);
}
