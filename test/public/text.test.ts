import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readAnsi } from '../../public/ui/ansi.ts';
import { excerptsOf } from '../../public/ui/excerpts.ts';
import { drawMarkdown } from '../../public/ui/markdown.tsx';

const SEEDED = { seed: 21, numRuns: 300 };
const madeOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 60, size: 'max' });

function* nodesIn(node) {
  if (Array.isArray(node)) for (const child of node) yield* nodesIn(child);
  else if (node) {
    yield node;
    yield* nodesIn(node.props?.children);
  }
}
const drawn = (text) => [...nodesIn(drawMarkdown(text, String))];
const wordsOf = (text) =>
  drawn(text)
    .filter((node) => typeof node === 'string')
    .join('');

test('no Markdown gives an element or an attribute that runs or loads anything', () => {
  const texts = madeOf(
    ...[
      '![a](',
      '[a](',
      '[a]: ',
      '[a]',
      ')',
      '<',
      '>',
      'javascript:x',
      'data:x',
      '//x.test',
      'https://x.test',
      '\n',
      '\n\n',
    ],
    ...['<img src=x>', '<script>', '<a href="x">', '`', '```', '**', '| a ', '| - ', '# ', '- ', '&lt;', ' '],
  );
  const inert = /^(p|h5|blockquote|ol|ul|li|div|table|thead|tbody|tr|th|td|pre|code|strong|em|del|a|u|br|hr|span)$/;
  fc.assert(
    fc.property(texts, (text) => {
      for (const { type, props } of drawn(text).filter(({ type }) => typeof type === 'string')) {
        expect(type).toMatch(inert);
        for (const name of Object.keys(props))
          expect(name).toMatch(/^(children|class|style|start|title|href|target|rel)$/);
        if (type === 'a') expect(props.href).toMatch(/^https?:\/\//);
      }
    }),
    SEEDED,
  );
});

test.each([
  ['a &amp; b < c', 'a & b < c'],
  ['Vec<String> and <secret:github:1a2b>', 'Vec<String> and <secret:github:1a2b>'],
  ['`&amp;` \\* snake_case_name', '&amp; * snake_case_name'],
  ['<!-- unseen -->', '<!-- unseen -->'],
  ['![chart](https://x.test/a.png)', '![chart](https://x.test/a.png)'],
  ['- [x] done', '☑ done'],
])('%s loses no word', (text, words) => {
  expect(wordsOf(text)).toBe(words);
});

test.each(['*a '.repeat(20_000), '>'.repeat(20_000), '- '.repeat(20_000), '[a]('.repeat(20_000), 'a'.repeat(200_000)])(
  'a text that would stall the reader of Markdown is left plain (%#)',
  (text) => {
    expect(drawMarkdown(text, String)).toBeUndefined();
  },
);

test('colours outlast the other escapes, which are dropped, and nothing is hidden', () => {
  const grep = '\x1b[01;31m\x1b[Kmatch\x1b[m\x1b[K';
  const { text, looks } = readAnsi(`${grep} \x1b]8;;file:///a\x07a.js\x1b]8;;\x07 \x1b[8msecret\x1b[0m\r\n10%\r99%`);
  expect(text).toBe('match a.js secret\n10%\n99%');
  expect(looks).toEqual([{ from: 0, to: 5, class: 'ansi-colour ansi-bold', colour: '187, 0, 0' }]);
});

test('any output loses its escapes, and keeps its words', () => {
  const outputs = madeOf('\x1b[31m', '\x1b[0m', '\x1b[38;5;200m', '\x1b[2K', '\x1b[?25l', '\x1b(B', '\x1b', '字', '\n');
  fc.assert(
    fc.property(outputs, (output) => void expect(readAnsi(output).text).toBe(output.replace(/[^字\n]/g, ''))),
    SEEDED,
  );
});

test('the excerpts of a text are in order, and hold its start, its end and the match', () => {
  const parts = madeOf('\n', '😀', 'word ', 'x'.repeat(150));
  fc.assert(
    fc.property(parts, parts, (before, after) => {
      const text = `first${before}needle${after}last`;
      const excerpts = excerptsOf(text, 2, 2, [/needle/]);
      const edges = excerpts.flatMap(({ from, to }) => [from, to]);
      expect(edges).toEqual(edges.toSorted((left, right) => left - right));
      const shown = excerpts.map(({ from, to }) => text.slice(from, to)).join('…');
      expect(shown).toMatch(/^first.*needle.*last$/s);
      expect(shown.isWellFormed()).toBe(true);
      expect(shown.length).toBeLessThan(1400);
    }),
    SEEDED,
  );
});
