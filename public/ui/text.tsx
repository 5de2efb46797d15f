import { type ComponentChildren, createContext, Fragment, type VNode } from 'preact';
import { useContext, useMemo, useState } from 'preact/hooks';
import { formatCount, plural } from '#server/model/format.ts';
import { useRemembered } from '../lib/tab-memory.ts';
import { classes } from '../lib/words.ts';
import { type Look, readAnsi, type Stretch } from './ansi.ts';
import { CHARACTERS_A_LINE, excerptsOf } from './excerpts.ts';

const CHUNK_CHARACTERS = 6000;
const CHUNKS_A_GROUP = 30;

/** Pieces that join to the text. They end at line breaks where there are any, and never inside a character. */
export function chunksOf(text: string, size = CHUNK_CHARACTERS): string[] {
  const chunks: string[] = [];
  for (let start = 0; start < text.length; ) {
    const room = text.slice(start, start + size);
    const isCutPair = /[\ud800-\udbff]/.test(room.slice(-1));
    const length = start + size >= text.length ? size : room.lastIndexOf('\n') + 1 || size + Number(isCutPair);
    chunks.push(text.slice(start, start + length));
    start += length;
  }
  return chunks;
}

/** What the reader searched for, the whole query first. Text keeps it in view, and marks it. */
export const Sought = createContext<readonly RegExp[]>([]);

const REDACTED = /(<secret:[\w:-]{1,80}>)/;
/** These would draw a command in another order than it runs in. */
const REORDERING = /[\u202d\u202e]/g;

/** Splits at a pattern with one group, and draws what it matched and what lies between. */
function around(text: string, pattern: RegExp, draw: (part: string, isMatch: boolean) => ComponentChildren): VNode[] {
  return text.split(pattern).map((part, index) => <Fragment key={index}>{draw(part, index % 2 === 1)}</Fragment>);
}

function withFound(text: string, sought: readonly RegExp[]): ComponentChildren {
  if (sought.length === 0) return text;
  const any = new RegExp(`(${sought.map(({ source }) => source).join('|')})`, 'iu');
  return around(text, any, (part, isFound) => (isFound ? <mark class="found">{part}</mark> : part));
}

export function marked(chunk: string, sought: readonly RegExp[] = []): ComponentChildren {
  const inOrder = chunk.replace(REORDERING, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
  if (!REDACTED.test(inOrder)) return withFound(inOrder, sought);
  return around(inOrder, REDACTED, (part, isSecret) =>
    isSecret ? <mark title="A secret, redacted">{part}</mark> : withFound(part, sought),
  );
}

interface Content {
  text: string;
  looks: readonly Look[];
  sought: readonly RegExp[];
}

function drawn({ text, looks, sought }: Content, { from, to }: Stretch): ComponentChildren[] {
  const parts: ComponentChildren[] = [];
  let at = from;
  for (const look of looks.filter((each) => each.to > from && each.from < to)) {
    const [start, end] = [Math.max(from, look.from), Math.min(to, look.to)];
    parts.push(
      marked(text.slice(at, start), sought),
      <span class={look.class} style={look.colour && { '--ansi': `rgb(${look.colour})` }}>
        {marked(text.slice(start, end), sought)}
      </span>,
    );
    at = end;
  }
  return [...parts, marked(text.slice(at, to), sought)];
}

/**
 * The browser lays out only the chunks near the view, so megabytes scroll freely and Find still works. It checks each
 * chunk's place in every frame, but not those inside a chunk that is out of view, so large chunks hold small ones.
 */
function chunked(content: Content, stretch: Stretch, [size, ...smaller]: number[]): ComponentChildren {
  if (size === undefined) return drawn(content, stretch);
  const chunks = chunksOf(content.text.slice(stretch.from, stretch.to), size);
  if (chunks.length <= 1) return chunked(content, stretch, smaller);
  let to = stretch.from;
  return chunks.map((chunk, index) => {
    const height = Math.max(chunk.split('\n').length - 1, chunk.length / CHARACTERS_A_LINE);
    to += chunk.length;
    return (
      <div key={index} class="chunk" style={{ containIntrinsicBlockSize: `auto ${height}lh` }}>
        {chunked(content, { from: to - chunk.length, to }, smaller)}
      </div>
    );
  });
}

function Chunks({ content }: { content: Content }): VNode {
  const whole = { from: 0, to: content.text.length };
  return useMemo(
    () => <>{chunked(content, whole, [CHUNK_CHARACTERS * CHUNKS_A_GROUP, CHUNK_CHARACTERS])}</>,
    [content],
  );
}

function sizeOf(gap: string): string {
  const lines = gap.split('\n').length - 1;
  return lines > 1 ? plural(lines, 'more line') : `${formatCount(gap.length)} more characters`;
}

interface FoldedProps extends Omit<Content, 'sought'> {
  class: string;
  /** How many lines stay in view at its start and at its end. Without `head`, it is never folded. */
  head: number | undefined;
  tail: number;
}

function Folded({ text, looks, class: names, head, tail }: FoldedProps): VNode {
  const [isWhole, setWhole] = useState(false);
  const query = useContext(Sought);
  // Where the words stand together, that is the place to show, and not wherever one of them comes first.
  const sought = useMemo(() => (query[0]?.test(text) ? query.slice(0, 1) : query), [text, query]);
  const content = useMemo(() => ({ text, looks, sought }), [text, looks, sought]);
  const folded = useMemo(() => {
    const excerpts = head === undefined ? [] : excerptsOf(text, head, tail, sought);
    const shown = excerpts.reduce((sum, { from, to }) => sum + to - from, 0);
    if (head === undefined || text.length <= shown * 1.25) return undefined;
    return excerpts.map((excerpt, index) => (
      <Fragment key={index}>
        {index > 0 && (
          <button type="button" class="more gap" onClick={() => setWhole(true)}>
            Show all · {sizeOf(text.slice(excerpts[index - 1]?.to, excerpt.from))}
          </button>
        )}
        {drawn(content, excerpt)}
      </Fragment>
    ));
  }, [content, head, tail]);
  return (
    <div class={names}>
      {folded && !isWhole ? folded : <Chunks content={content} />}
      {folded && isWhole && (
        <button type="button" class="more" onClick={() => setWhole(false)}>
          Show less
        </button>
      )}
    </div>
  );
}

interface TextProps {
  text: string;
  /** Uses the proportional font, and not the monospace one. */
  prose?: boolean;
  /** Shows only this many lines until asked for more. */
  lines?: number;
}

const NO_LOOKS: Look[] = [];

/** Recorded text, which is never read as markup. */
export function Text({ text, prose, lines }: TextProps): VNode {
  return <Folded text={text} looks={NO_LOOKS} class={classes('text', prose && 'prose')} head={lines} tail={0} />;
}

/** What a command printed, in its colours. A long one keeps its end in view, which is where a failure is told. */
export function Output({ text }: { text: string }): VNode {
  return <Folded {...useMemo(() => readAnsi(text), [text])} class="text" head={6} tail={14} />;
}

interface FoldProps {
  summary: ComponentChildren;
  class?: string;
  /** With a name of its own, it is found open or closed as it was left. */
  name?: string;
  startsOpen?: boolean;
  /** Not called until it is opened. */
  children(): ComponentChildren;
}

export function Fold({ summary, class: names, name, startsOpen = false, children }: FoldProps): VNode {
  const [isOpen, setOpen] = useRemembered(name && `fold ${name} ${startsOpen}`, startsOpen);
  return (
    <details class={classes('fold', names)} open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children()}
    </details>
  );
}
