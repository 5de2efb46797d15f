// Additions, in the style of what surrounds them. Each is undone to the byte by its counterpart in remove.ts.
import type { AST } from 'toml-eslint-parser';
import { appendParagraph, indentAt, lineStart, nextLine, splice } from '../text.ts';
import { isSamePath, type KeyPath, MARK, parse, startsWith, tokensAround } from './document.ts';

/** Adds to the end of a list or an inline table: on a line of its own, if the closing bracket has one. */
export function appendMember(text: string, list: AST.TOMLArray | AST.TOMLInlineTable, source: string): string {
  const last = (list.type === 'TOMLArray' ? list.elements : list.body).at(-1);
  const closing = list.range[1] - 1;
  const end = last?.range[1] ?? list.range[0] + 1;
  const closingIndent = indentAt(text, closing);
  if (closingIndent === undefined) return splice(text, end, end, last ? `, ${source}` : source);

  const indent = (last && indentAt(text, last.range[0])) ?? `${closingIndent}  `;
  const at = lineStart(text, closing);
  if (!last || tokensAround(text, last.range).after?.value === ',')
    return splice(text, at, at, `${indent}${source},\n`);
  return splice(splice(text, at, at, `${indent}${source}\n`), end, end, ',');
}

/** Sets a key that is not set yet, wherever TOML's rule against defining a table twice says that it must go. */
export function addKey(text: string, path: KeyPath, source: string): string {
  const { entries, tables } = parse(text);
  const parent = path.slice(0, -1);
  const assignment = (depth: number): string => `${path.slice(depth).join('.')} = ${source}`;
  const lineAfter = ({ range }: AST.TOMLNode, depth: number): string => {
    const at = nextLine(text, range[1]);
    return splice(text, at, at, `${indentAt(text, range[0]) ?? ''}${assignment(depth)}\n`);
  };

  const holder = entries.findLast((entry) => startsWith(parent, entry.path));
  if (holder?.node.value.type === 'TOMLInlineTable') {
    return appendMember(text, holder.node.value, assignment(holder.path.length));
  }
  const table = tables.find(({ resolvedKey }) => isSamePath(resolvedKey, parent));
  if (table) return lineAfter(table.body.at(-1) ?? table, parent.length);

  for (const entry of entries) {
    const sectionDepth = entry.path.length - entry.node.key.keys.length;
    const definesParent = startsWith(entry.path, parent) && sectionDepth < parent.length;
    if (definesParent) return lineAfter(entry.node, sectionDepth);
  }
  return appendParagraph(text, [`[${parent.join('.')}]${MARK}`, assignment(parent.length)]);
}

/** Creates a list. Its mark is inside the brackets, the one place where an inline table allows a comment. */
export function addList(text: string, path: KeyPath, sources: string[]): string {
  return addKey(text, path, [`[${MARK}`, ...sources.map((source) => `  ${source},`), ']'].join('\n'));
}

/** Adds to a list of tables, whether that is written as `[[path]]` or in brackets. `fields` are `key = value` texts. */
export function appendTable(text: string, path: KeyPath, fields: string[]): string {
  const holder = parse(text).entries.findLast((entry) => startsWith(path, entry.path));
  if (!holder) return appendParagraph(text, [`[[${path.join('.')}]]`, ...fields]);
  const inline = `{ ${fields.join(', ')} }`;
  const { value } = holder.node;
  return value.type === 'TOMLArray' ? appendMember(text, value, inline) : addList(text, path, [inline]);
}
