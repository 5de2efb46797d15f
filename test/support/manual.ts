// Reads the manual's examples, so that tests run what a reader would type.
import { readFileSync } from 'node:fs';
import { marked, type Tokens } from 'marked';

export interface Example {
  command: string;
  /** The lines of the `text` block that follows the command's own, if there is one. */
  shown: string[];
}

export function codeBlocks(page: string, language: string): string[] {
  const blocks = marked.lexer(readFileSync(page, 'utf8')).filter((token) => token.type === 'code') as Tokens.Code[];
  return blocks.filter(({ lang }) => lang === language).map(({ text }) => text);
}

/** Each line of each `sh` block, in order. */
export function examples(page: string): Example[] {
  const tokens = marked.lexer(readFileSync(page, 'utf8')).filter(({ type }) => type !== 'space') as Tokens.Code[];
  return tokens.flatMap(({ lang, text }, at) => {
    if (lang !== 'sh') return [];
    const output = tokens[at + 1]?.lang === 'text' ? tokens[at + 1].text.split('\n') : [];
    return text.split('\n').map((line, index, lines) => ({
      command: line.replace(/ +# .*/, ''),
      shown: index === lines.length - 1 ? output.filter((shown) => !/^\s*…?$/.test(shown)) : [],
    }));
  });
}
