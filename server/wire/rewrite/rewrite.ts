// Changes words inside a body and leaves every other byte alone, so fields that we do not know survive.
import { apply, type Edit, type Editor, type Rewritten, shift } from './edits.ts';
import { editsIn, encodeEdits } from './escapes.ts';
import { type Literal, literalsOf } from './strings.ts';

/** The keys under which the three dialects stream a text in pieces, in or below `delta`. */
const FRAGMENT_KEYS = new Set<unknown>([
  'delta',
  'text',
  'thinking',
  'partial_json',
  'content',
  'reasoning',
  'reasoning_content',
  'refusal',
  'arguments',
]);
const BLOCK_NUMBER = /index":\s*\d+|"item_id":\s*"[^"]*/g;
const EVENT_END = /\n\r?\n/g;
const STREAM = /^\s*(?:event|data|id|retry)?:/;
const JSON_OPENING = /^\s*[[{]/;
const SYNTAX_WORDS = /^event:.*|^data:|true|false|null|\[DONE\]/gm;
const NOT_SYNTAX = /[^\s\d{}[\],:.eE+-]/;
const MIN_UNQUOTED_LENGTH = 6;

function inLiteral({ start, raw }: Literal, edits: Edit[]): Edit[] {
  return encodeEdits(raw, edits).map((edit) => shift(edit, start));
}

/** Adds the edits of what lies between the strings of a text that is not the JSON it should be. */
function editOutsideStrings(text: string, literals: Literal[], editor: Editor, edits: Edit[]): void {
  let from = 0;
  /** The same stands between most of a stream's events. */
  let lastSyntax = '';
  for (let position = 0; position <= literals.length; position++) {
    const literal = literals[position];
    const to = literal ? literal.start - 1 : text.length;
    const gap = to - from < MIN_UNQUOTED_LENGTH ? '' : text.slice(from, to);
    if (gap && gap !== lastSyntax) {
      if (!NOT_SYNTAX.test(gap.replace(SYNTAX_WORDS, ''))) lastSyntax = gap;
      else for (const edit of editsIn(gap, undefined, editor)) edits.push(shift(edit, from));
    }
    if (literal) from = literal.start + literal.raw.length + 1;
  }
}

function editLiteral(literal: Literal, editor: Editor, edits: Edit[]): void {
  const found = editsIn(literal.value, literal.key, editor);
  if (found.length > 0) for (const edit of inLiteral(literal, found)) edits.push(edit);
}

/** Edits pieces as one text. A replacement goes whole into the piece where it starts. */
function editFragments(fragments: Literal[], editor: Editor): Edit[] {
  const found = editsIn(fragments.map((fragment) => fragment.value).join(''), undefined, editor);
  if (found.length === 0) return found;
  let offset = 0;
  let next = 0;
  return fragments.flatMap((fragment) => {
    const { length } = fragment.value;
    const own: Edit[] = [];
    for (let edit = found[next]; edit && length > 0 && edit.start < offset + length; edit = found[++next]) {
      const { start, end, text } = shift(edit, -offset);
      own.push({ start: Math.max(0, start), end: Math.min(length, end), text: start < 0 ? '' : text });
      if (end > length) break;
    }
    offset += length;
    return inLiteral(fragment, own);
  });
}

/** The strings of a stream: those that are whole, and for each block those that are its pieces. */
function sortLiterals(text: string, literals: Literal[]): { whole: Literal[]; blocks: Literal[][] } {
  const whole: Literal[] = [];
  const blocks = new Map<string, Literal[]>();
  let eventStart = 0;
  let eventEnd = 0;
  let inDelta = false;
  let last: { before: string; after: string; block: Literal[] } | undefined;

  function blockOf({ start, raw, key }: Literal): Literal[] {
    const [before, after] = [text.slice(eventStart, start), text.slice(start + raw.length, eventEnd)];
    // Most events differ from the one before them only in their piece.
    if (last?.before === before && last.after === after) return last.block;
    const name = `${key} ${text.slice(eventStart, Math.min(eventEnd, eventStart + 4096)).match(BLOCK_NUMBER)}`;
    last = { before, after, block: blocks.get(name) ?? [] };
    blocks.set(name, last.block);
    return last.block;
  }

  for (const literal of literals) {
    while (literal.start > eventEnd) {
      eventStart = eventEnd;
      EVENT_END.lastIndex = eventEnd + 1;
      eventEnd = EVENT_END.exec(text)?.index ?? text.length;
      inDelta = false;
    }
    if (inDelta && FRAGMENT_KEYS.has(literal.key)) blockOf(literal).push(literal);
    else {
      whole.push(literal);
      inDelta ||= literal.value === 'delta';
    }
  }
  return { whole, blocks: [...blocks.values()] };
}

export function rewriteText(text: string, editor: Editor): Rewritten {
  return apply(text, editsIn(text, undefined, editor));
}

export function rewriteJson(text: string, editor: Editor): Rewritten {
  const literals = literalsOf(text);
  const edits: Edit[] = [];
  editOutsideStrings(text, literals, editor, edits);
  for (const literal of literals) editLiteral(literal, editor, edits);
  return apply(text, edits);
}

/** Takes a stream of any dialect, JSON, or anything else. The editor sees streamed texts whole. */
export function rewriteResponse(text: string, editor: Editor): Rewritten {
  if (!STREAM.test(text)) return JSON_OPENING.test(text) ? rewriteJson(text, editor) : rewriteText(text, editor);
  const literals = literalsOf(text);
  const { whole, blocks } = sortLiterals(text, literals);
  const edits = blocks.flatMap((fragments) => editFragments(fragments, editor));
  editOutsideStrings(text, literals, editor, edits);
  for (const literal of whole) editLiteral(literal, editor, edits);
  return apply(text, edits);
}
