import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { indexPending } from '#server/search/index-pending.ts';
import { startIndexerIfDue } from '#server/search/indexer.ts';
import { search } from '#server/search/search.ts';
import { searchableText } from '#server/search/text.ts';
import {
  countPending,
  indexText,
  pendingRows,
  purgeIndex,
  putPendingTerms,
  rowsWith,
  unindexTurn,
} from '#server/store/search-index.ts';
import { storePath } from '#server/store/store.ts';
import { getTurn } from '#server/store/turns.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';

const text = (words) => [{ type: 'text', text: words }];
const snippets = (store, query, options) =>
  search(store, { text: query, ...options }).hits.map(({ snippet }) => snippet);

function storeWith(...replies) {
  const store = scratchStore();
  const run = seedRun(store);
  store.transaction(() => {
    for (const reply of replies) run.turn({ reply: text(reply) });
  });
  return store;
}

function queueAll(store) {
  for (const id of [1, 2, 3]) indexText(store, id, 'reply', searchableText(store, getTurn(store, id), 'reply'));
}

async function indexAll(store) {
  await indexPending(store);
  purgeIndex(store);
}

describe.each([
  ['pending', () => {}],
  ['queued, as by scrub or an earlier release,', queueAll],
  ['indexed', indexAll],
])('%s text', (_, settle) => {
  const CODE = 'call parseHTTPConfigFile(max_retry_count) in src/db/user-store.ts: error TS2345';
  const WORDS = '請求額は税込みで計算する。数据库连接失败 ﾃｽﾄ用 𠮷野家 데이터베이스 Überprüfung 🐛 a => b';

  async function finds(query) {
    const store = storeWith(CODE, WORDS, 'nothing of note');
    await settle(store);
    return snippets(store, query).length;
  }

  test.each([
    ...['parseHTTPConfigFile', 'PARSEHTTP', 'configFile', 'configfile', 'httpconfig', 'file(', 'retry_count', 'retry'],
    ...['db/user-store.ts', 'store.ts', '2345', 'error call', '"error TS2345"', '=>', 'überprüf', '🐛'],
    ...['請求', '計算', '税込み', '税', 'る', '连接', '数据库', 'テスト', '𠮷野', '베이스', '計算 失败'],
  ])('%s is found', async (query) => {
    expect(await finds(query)).toBe(1);
  });

  test.each([
    'absent',
    'error absent',
    'user/db',
    '"error call"',
    '計請',
    '請求額を',
    'error OR absent',
    'err*',
    '',
    ' ',
  ])('%j is not', async (query) => {
    expect(await finds(query)).toBe(0);
  });
});

test('prompts, commands and tool results are searched, and a hit names its turn', () => {
  const store = scratchStore();
  const run = seedRun(store);
  const call = { type: 'tool-call', id: 't1', name: 'Bash', input: { command: 'git push --force' } };
  const result = { type: 'tool-result', callId: 't1', content: text(`${'x '.repeat(200)}rejected\x1b[31m by\nhook`) };
  run.turn({ input: [{ role: 'user', blocks: text('ship it') }], reply: [call] });
  run.turn({ input: [{ role: 'user', blocks: [result] }] });

  expect(search(store, { text: 'ship' }).hits).toMatchObject([{ runId: run.id, seq: 2, half: 'input' }]);
  expect(snippets(store, '--force')).toEqual(['git push --force']);
  expect(snippets(store, 'rejected')).toEqual([expect.stringMatching(/^…(x )+rejected by hook$/)]);
});

test('the newest turns come first, whenever they were stored, within a project and a limit', async () => {
  const store = scratchStore();
  for (const day of [3, 1, 2]) {
    seedRun(store, { startedAt: Date.UTC(2026, 0, day), project: `/srv/${day}` }).turn({
      reply: text(`needle ${day}`),
    });
    if (day === 1) await indexAll(store);
  }
  expect(search(store, { text: 'needle', limit: 2 })).toMatchObject({
    hits: [{ snippet: 'needle 3' }, { snippet: 'needle 2' }],
    stopped: 'limit',
  });
  expect(snippets(store, 'needle', { project: '/srv/1' })).toEqual(['needle 1']);
});

test('any text is a valid query, and finds itself', async () => {
  const syntax = fc.constantFrom(' ', '"', '*', '(', ')', ':', '^', '-', '\\', "'", '%', 'NEAR', 'AND', '\0', '語');
  const unit = fc.oneof(
    syntax,
    fc.string({ unit: 'grapheme', minLength: 1, maxLength: 1 }),
    fc.string({ maxLength: 4 }),
  );
  const queries = fc
    .sample(fc.string({ unit, minLength: 1 }), { seed: 1, numRuns: 300 })
    .filter((query) => query.trim());
  const store = storeWith(...queries);
  await indexPending(store);
  queries.forEach((query, index) => {
    const found = search(store, { text: query, limit: 1000 }).hits.map(({ turnId }) => turnId);
    expect(found, JSON.stringify(query)).toContain(index + 1);
  });
});

test('a query far past real use is refused', () => {
  expect(() => search(scratchStore(), { text: 'a'.repeat(5000) })).toThrow(/up to 4000 characters/);
});

test.each([0, 500])('a removed entry leaves no word in the file, among %i others', async (others) => {
  const filler = Array.from({ length: others }, (_, index) => `filler${index} common words`);
  const store = scratchStore();
  store.exec('PRAGMA secure_delete = ON');
  const run = seedRun(store);
  store.transaction(() => {
    for (const reply of ['qqhunter', ...filler]) run.turn({ reply: text(reply) });
  });
  const isInFile = () => {
    store.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    return readFileSync(storePath(store.home)).includes('qqhunter');
  };
  await indexAll(store);
  expect(isInFile()).toBe(true);

  unindexTurn(store, 1);
  purgeIndex(store);
  expect(isInFile()).toBe(false);
  expect(snippets(store, 'common', { limit: 5000 })).toHaveLength(others);
});

describe('terms that were left for later', () => {
  const rowsFor = (store, prefix) => [...rowsWith(store, [prefix])].length;

  test('are indexed once, with progress, after which a search reads only what matches', async () => {
    const store = storeWith('alpha', 'beta', 'gamma');
    const shares = [];
    expect(rowsFor(store, 'alpha')).toBe(6);
    await indexPending(store, { onProgress: (done, total) => shares.push(done / total) });
    expect([countPending(store), rowsFor(store, 'alpha'), shares.at(-1)]).toEqual([0, 1, 1]);
  });

  test('are indexed by a process of their own, once there are enough', async () => {
    const store = storeWith(...Array.from({ length: 200 }, (_, index) => `word${index}x`));
    startIndexerIfDue(store);
    await expect.poll(() => countPending(store), { timeout: 20_000 }).toBe(0);
    expect(rowsFor(store, 'word77x')).toBe(1);
  });

  test('are still searched in a store that cannot be written', async () => {
    const store = storeWith('alpha');
    store.exec('PRAGMA query_only = ON');
    await indexPending(store);
    expect([countPending(store), snippets(store, 'alpha')]).toEqual([2, ['alpha']]);
  });

  test.each([
    ['scrubbed', (store) => indexText(store, 1, 'reply', 'clean')],
    ['removed', (store) => unindexTurn(store, 1)],
  ])('are not stored for a turn that was %s since they were read', (_, change) => {
    const store = storeWith('qqhunter');
    const [reply] = pendingRows(store, 1);
    change(store);
    putPendingTerms(store, [{ ...reply, terms: 'qqhunter' }]);
    expect(store.column("SELECT rowid FROM search WHERE search MATCH 'qqhunter'")).toEqual([]);
  });
});

test.each([() => {}, purgeIndex])(
  'words from several turns find their run once, at the rarest (%#)',
  async (settle) => {
    const store = scratchStore();
    const run = seedRun(store);
    run.turn({ input: [{ role: 'user', blocks: text('send the invoice') }], reply: text('which invoice?') });
    run.turn({ reply: text('the zeppelin one') });
    seedRun(store).turn({ reply: text('another zeppelin, and a kite') });
    seedRun(store).turn({ reply: text('another invoice') });
    await indexPending(store);
    settle(store);

    expect(search(store, { text: 'invoice zeppelin' }).hits).toMatchObject([
      { runId: run.id, turnId: 2, snippet: 'the zeppelin one · which invoice?' },
    ]);
    expect(snippets(store, 'invoice kite')).toEqual([]);
    expect(snippets(store, 'invoice zeppelin', { show: 'starred' })).toEqual([]);
  },
);

test.each([
  ['zeppelin, invoice', 1],
  ['“zeppelin invoice”', 1],
  ['“invoice zeppelin”', 0],
  ['‘zeppelin’ invoice?', 1],
  ['isn’t', 1],
  ['"invoice,"', 0],
])('the punctuation of a sentence is no part of its words: %s', (query, count) => {
  expect(snippets(storeWith("the zeppelin invoice isn't paid"), query)).toHaveLength(count);
});
