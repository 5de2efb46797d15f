import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parseAst } from 'vitest/node';
import { AGENTS } from '#server/agents/registry.ts';

/** What each part may import besides itself. The first prefix that fits names a file's part. */
const MAY_IMPORT = {
  'server/model/': [],
  'server/': [],
  'public/': ['server/model/'],
  'src/': ['server/'],
  'plugins/': ['src/', 'server/'],
  'bin/': ['plugins/', 'src/', 'server/'],
};

const sources = ['bin', 'plugins', 'src', 'server', 'public'].flatMap((folder) =>
  readdirSync(folder, { recursive: true }).flatMap((name) => (/\.tsx?$/.test(name) ? join(folder, name) : [])),
);

/** Read from the text, since a bundler would drop the imports of types. */
const imports = sources.flatMap((file) =>
  [...readFileSync(file, 'utf8').matchAll(/(?:\bfrom |\bimport\(?\s*)'([.#][^']+)'/g)].map(([, target]) => [
    file,
    target.startsWith('#') ? target.slice(1) : join(dirname(file), target),
  ]),
);

test.each([
  ['originalPieces', ['src/replay/player/originals.ts', 'server/store/pieces.ts', 'src/replay/fork/point.ts']],
  ['openOriginals', ['src/replay/player/originals.ts', 'src/replay/player/recording.ts']],
  ['loadRecording', ['src/replay/player/recording.ts', 'src/replay/serve.ts', 'src/replay/with-recording.ts']],
])('%s gives secrets from the vault, so only the files that guard them call it', (name, allowed) => {
  expect(sources.filter((file) => readFileSync(file, 'utf8').includes(`${name}(`)).sort()).toEqual(allowed.toSorted());
});

test('imports point one way', () => {
  const backwards = imports.filter(([file, target]) => {
    const [part, allowed] = Object.entries(MAY_IMPORT).find(([prefix]) => file.startsWith(prefix));
    return ![part, ...allowed].some((prefix) => target.startsWith(prefix));
  });
  expect(imports.length).toBeGreaterThan(sources.length);
  expect(backwards).toEqual([]);
});

test('no folders import each other in a circle, even for types', () => {
  const folderOf = (path) => path.split('/', 2).join('/');
  const uses = imports
    .map((pair) => pair.map(folderOf))
    .filter(([from, to]) => from !== to && /^(src|server)\//.test(from));
  // Folders that import nothing still left are taken away, until only circles and what leads to them remain.
  let left = [...new Set(uses.map((pair) => pair.join(' -> ')))];
  for (let count = 0; count !== left.length; ) {
    count = left.length;
    left = left.filter((use) => left.some((other) => other.startsWith(`${use.split(' -> ')[1]} ->`)));
  }
  expect(left).toEqual([]);
});

test("SQL is only in the store, and in the readers of agents' own databases", () => {
  const sql =
    /\b(SELECT|INSERT|UPDATE|DELETE FROM|WHERE|ORDER BY|PRAGMA|VACUUM|COMMIT|ROLLBACK|select(Runs|Turns|ToolCalls))\b|\bstore\s*\.(get|all|each|column|value|run|exec)[(<]/;
  const withSql = sources.filter((file) => sql.test(readFileSync(file, 'utf8')));
  expect(withSql).toContain('server/store/runs.ts');
  expect(withSql.filter((file) => !/^server\/(store|agents)\//.test(file))).toEqual([]);
});

/** Not callbacks or an object's methods, whose types are given by their context. Biome's rule would ask for those too. */
function* declaredFunctions(node) {
  if (node.type === 'FunctionDeclaration') yield [node.id?.name, node];
  if (node.type === 'MethodDefinition' && /method|get/.test(node.kind)) yield [node.key.name, node.value];
  for (const child of Object.values(node)) if (child && typeof child === 'object') yield* declaredFunctions(child);
}

test('every declared function has a return type', () => {
  const functions = sources.flatMap((file) => {
    const program = parseAst(readFileSync(file, 'utf8'), { lang: extname(file).slice(1) });
    return Array.from(declaredFunctions(program), ([name, node]) => ({
      at: `${file}: ${name}`,
      isTyped: !!node.returnType,
    }));
  });
  expect(functions.length).toBeGreaterThan(sources.length);
  expect(functions.filter(({ isTyped }) => !isTyped).map(({ at }) => at)).toEqual([]);
});

/** Besides an agent's own folder. Vendors name models as they do agents, and the store's dictionary can never change. */
const MAY_NAME_AGENTS = /^(server\/agents\/registry\.ts|src\/demo\/|server\/pricing\/|server\/store\/compression\.ts)/;
/** One of the vendors' hosts in `routing/model-hosts.ts`. */
const VENDOR_HOST = 'cli-chat-proxy.grok.com';

/** Comments may name an agent to give a reason. */
function codeOf(file) {
  return readFileSync(file, 'utf8').replace(/(?<=^|[\s{])(\/\/ .*|\/\*\*?\s[\s\S]*?\*\/)/g, '');
}

test('only its own folder and the registry name an agent', () => {
  // The generic adapters have no folder of their own, and ids that are common words.
  const ids = AGENTS.map(({ id }) => id).filter((id) => existsSync(`server/agents/${id}`));
  const mentions = sources
    .filter((file) => !MAY_NAME_AGENTS.test(file))
    .flatMap((file) => {
      // As words, so that `toClaude` and `CODEX_HOME` count, and an id as short as `pi` is not found in `api`.
      const words = codeOf(file)
        .replace(VENDOR_HOST, '')
        .replace(/(?<=[a-z])(?=[A-Z])|[^A-Za-z]+/g, '-')
        .toLowerCase();
      // `grok` and `grok-cli` share a name, so each may use the other's.
      const isOwn = (id) => new RegExp(`^server/agents/${id.split('-')[0]}[-/]`).test(file);
      const isNamed = (id) => new RegExp(`-${id}-`).test(words);
      return ids.filter((id) => !isOwn(id) && isNamed(id)).map((id) => `${file} names ${id}`);
    });
  expect(ids).toContain('claude');
  expect(mentions).toEqual([]);
});
