import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { marked, type Token } from 'marked';
import { expect, test } from 'vitest';

const PAGES = ['README.md', ...readdirSync('docs', { recursive: true }).map((name) => `docs/${name}`)].filter((path) =>
  path.endsWith('.md'),
);

function tokensOf(page: string, ...types: string[]) {
  const found: Token[] = [];
  marked.walkTokens(marked.lexer(readFileSync(page, 'utf8')), (token) => void found.push(token));
  return found.filter(({ type }) => types.includes(type));
}

/** As GitHub makes them. */
const anchorsOf = (page: string) =>
  tokensOf(page, 'heading').map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );

const LINKS = PAGES.flatMap((page) =>
  tokensOf(page, 'link', 'image')
    .filter(({ href }) => !/^\w+:/.test(href))
    .map(({ href }) => {
      const [path, anchor] = href.split('#');
      return { page, href, anchor, target: path ? join(dirname(page), path) : page };
    }),
);

test('every relative link in the manual leads to a file, and to a heading if it names one', () => {
  const anchors = new Map(PAGES.map((page) => [page, anchorsOf(page)]));
  const broken = LINKS.filter(({ target, anchor }) =>
    anchor ? !anchors.get(target)?.includes(anchor) : !existsSync(target),
  );
  expect(broken.map(({ page, href }) => `${page}: ${href}`)).toEqual([]);
});

test('the README links to every page', () => {
  const linked = LINKS.filter(({ page }) => page === 'README.md').map(({ target }) => target);
  expect(PAGES.filter((page) => !linked.includes(page))).toEqual(['README.md']);
});

test('every command and flag that the manual mentions is in the reference', () => {
  const sections = readFileSync('docs/reference.md', 'utf8').split('\n#### `').slice(1);
  const isKnown = (line: string) => {
    const [name] = line.split(' ');
    const own = sections.filter((section) => section.match(/^[\w-]+/)[0] === name).join();
    const flags = line.split(' -- ')[0].match(/(?<= )--(?!json|yes|help)[\w-]+/g) ?? [];
    return name === 'help' || (own !== '' && (own.includes('every one') || flags.every((flag) => own.includes(flag))));
  };
  const unknown = PAGES.flatMap((page) =>
    tokensOf(page, 'codespan', 'code')
      .filter(({ lang }) => lang === undefined || lang === 'sh')
      .flatMap(({ text }) => text.match(/(?<=^herdlens )[a-z][^#|\n]*/gm) ?? [])
      .filter((line) => !isKnown(line) && line !== 'run 1') // That one begins a .herdlens file.
      .map((line) => `${page}: herdlens ${line}`),
  );
  expect(unknown).toEqual([]);
});
