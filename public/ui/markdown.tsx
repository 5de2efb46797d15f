// An agent's Markdown, drawn from marked's tokens. No HTML is ever made of it, and nothing in it is loaded.
import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { type ComponentChildren, Fragment, type VNode } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import { marked, Sought, Text } from './text.tsx';

/** marked takes quadratic time over a long paragraph of stray marks, and a stack frame for each level of a quote. */
const LONGEST = 100_000;
const UNREADABLE = /^(?:[ \t]*(?:>|[-*+] |\d+[.)] )){40}/m;
const MOST_MARKS_A_PARAGRAPH = 1000;
const WEB_ADDRESS = /^https?:\/\//i;
/** marked leaves named references to the browser's HTML parser, which never sees this text. */
const REFERENCES: Record<string, string> = {
  '&amp;': '&',
  '&lt;': '<',
  '&gt;': '>',
  '&quot;': '"',
  '&nbsp;': '\u00a0',
};

type Draw = (text: string) => ComponentChildren;

function table({ header, rows }: Tokens.Table, draw: Draw): VNode {
  const row = (cells: Tokens.TableCell[], Cell: 'th' | 'td'): VNode[] =>
    cells.map(({ tokens, align }, index) => (
      <Cell key={index} style={{ textAlign: align }}>
        {nodesOf(tokens, draw)}
      </Cell>
    ));
  return (
    <div class="table">
      <table>
        <thead>
          <tr>{row(header, 'th')}</tr>
        </thead>
        <tbody>
          {rows.map((cells, index) => (
            <tr key={index}>{row(cells, 'td')}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Only a web address can be followed. A link to a file keeps its words, with the path as their title. */
function link({ href, tokens, raw, autolink }: Tokens.Link, draw: Draw): ComponentChildren {
  if (!WEB_ADDRESS.test(href)) return autolink ? draw(raw) : <u title={href}>{nodesOf(tokens, draw)}</u>;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {nodesOf(tokens, draw)}
    </a>
  );
}

function nodeOf(token: MarkedToken, draw: Draw): ComponentChildren {
  const inner = 'tokens' in token && token.tokens && token.type !== 'link' && nodesOf(token.tokens, draw);
  switch (token.type) {
    case 'space':
      return null;
    case 'text':
      return inner || draw(token.text.replace(/&\w+;/g, (reference) => REFERENCES[reference] ?? reference));
    case 'escape':
      return draw(token.text);
    case 'paragraph':
      return <p>{inner}</p>;
    case 'heading':
      return <h5 class={token.depth < 3 ? 'major' : undefined}>{inner}</h5>;
    case 'blockquote':
      return <blockquote>{inner}</blockquote>;
    case 'list':
      if (token.ordered) return <ol start={Number(token.start)}>{nodesOf(token.items, draw)}</ol>;
      return <ul>{nodesOf(token.items, draw)}</ul>;
    case 'list_item':
      return <li class={token.task ? 'task' : undefined}>{inner}</li>;
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'table':
      return table(token, draw);
    case 'code':
      return <pre>{draw(token.text)}</pre>;
    case 'codespan':
      return <code>{draw(token.text)}</code>;
    case 'strong':
      return <strong>{inner}</strong>;
    case 'em':
      return <em>{inner}</em>;
    case 'del':
      return <del>{inner}</del>;
    case 'link':
      return link(token, draw);
    case 'br':
      return <br />;
    case 'hr':
      return <hr />;
    case 'html':
    case 'image':
    case 'def':
      return <span class="as-typed">{draw(token.raw)}</span>;
  }
}

function nodesOf(tokens: Token[], draw: Draw): VNode[] {
  return tokens.map((token, index) => <Fragment key={index}>{nodeOf(token as MarkedToken, draw)}</Fragment>);
}

/** Undefined for a text that would take too long to read as Markdown. */
export function drawMarkdown(text: string, draw: Draw): VNode[] | undefined {
  if (text.length > LONGEST || UNREADABLE.test(text)) return undefined;
  const isCrowded = (paragraph: string): boolean => paragraph.split(/[*_[~]/).length > MOST_MARKS_A_PARAGRAPH;
  return text.split('\n\n').some(isCrowded)
    ? undefined
    : nodesOf(new Lexer({ gfm: true, breaks: true }).lex(text), draw);
}

export function Markdown({ text }: { text: string }): VNode {
  const sought = useContext(Sought);
  const nodes = useMemo(() => drawMarkdown(text, (part) => marked(part, sought)), [text, sought]);
  return nodes ? <div class="markdown">{nodes}</div> : <Text text={text} prose lines={40} />;
}
