// Edits to the text of a file in which `#` starts a comment.

export const BOM = '\uFEFF';
const CREATED = '# This file was created by herdlens.\n';

/**
 * Hands `edit` clean text, with no byte-order mark and each line ending in `\n`, and gives its answer the file's own
 * habits back. A file that had to be created goes again when nothing else is left in it.
 */
export function rewrite(file: string | null, edit: (text: string) => string): string | null {
  const raw = file ?? CREATED;
  const bom = raw.startsWith(BOM) ? BOM : '';
  const isCrlf = raw.includes('\r\n') && !/(?<!\r)\n/.test(raw);
  const text = isCrlf ? raw.slice(bom.length).replaceAll('\r\n', '\n') : raw.slice(bom.length);
  const isUnended = text !== '' && !text.endsWith('\n');

  const edited = isUnended ? edit(`${text}\n`).replace(/\n$/, '') : edit(text);
  if (edited === CREATED) return null;
  return bom + (isCrlf ? edited.replaceAll('\n', '\r\n') : edited);
}

export function splice(text: string, start: number, end: number, insert = ''): string {
  return text.slice(0, start) + insert + text.slice(end);
}

export function lineStart(text: string, at: number): number {
  return text.slice(0, at).lastIndexOf('\n') + 1;
}

export function nextLine(text: string, at: number): number {
  return text.indexOf('\n', at) + 1;
}

/** The white space before `at`, or undefined if anything else is before it on its line. */
export function indentAt(text: string, at: number): string | undefined {
  const lead = text.slice(lineStart(text, at), at);
  return lead.trim() === '' ? lead : undefined;
}

/** Takes out a range, and its line too if nothing else is on it. */
export function cut(text: string, start: number, end: number): string {
  const isAlone = indentAt(text, start) !== undefined && text.slice(end, nextLine(text, end)).trim() === '';
  return isAlone ? splice(text, lineStart(text, start), nextLine(text, end)) : splice(text, start, end);
}

export function appendParagraph(text: string, lines: string[]): string {
  return `${text}${text === '' ? '' : '\n'}${lines.join('\n')}\n`;
}

/** Like `cut`, and also takes the blank line that `appendParagraph` put before it. */
export function cutParagraph(text: string, start: number, end: number): string {
  const rest = cut(text, start, end);
  const gap = Math.max(0, lineStart(text, start) - 1);
  return indentAt(rest, gap) === '' && rest[gap] === '\n' ? splice(rest, gap, gap + 1) : rest;
}
