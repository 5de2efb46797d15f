// One made-up agent, whose records are stored in each of the three ways.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { agentById } from '#server/agents/registry.ts';
import { markOf, NO_FACTS } from '#server/agents/transcript/format.ts';
import { MAIN_LANE } from '#server/model/turn.ts';
import { openDatabase } from '#server/store/sqlite.ts';
import { skippedLines } from '#server/store/transcripts/cursors.ts';
import { followTranscripts } from '#server/transcripts/follow.ts';
import { inclusiveUsage } from '#server/wire/metering.ts';
import { transcriptHome } from '#test/support/transcripts.ts';

const AT = Date.UTC(2026, 0, 1);
const sessionOf = (path) => /(\w+)(?:\.\w+)?$/.exec(path)[1];
const calls = (count) => Array.from({ length: count }, (_, n) => ({ n, output: 10 }));

/** Each has a `Storage`, and makes a function that saves a session's records as the agent would. */
const KINDS = {
  'json-lines': [{}, (home) => (id, records) => home.write(`.grok/data/${id}.log`, records)],
  json: [
    { records: (document) => document.calls },
    (home) => (id, records) => home.write(`.grok/data/${id}.log`, JSON.stringify({ calls: records }, null, 2)),
  ],
  sqlite: [
    {
      sessions: (db) => db.all('SELECT session AS id, count(*) AS size, max(at) AS modifiedAt FROM calls GROUP BY 1'),
      records: (db, id, offset, count) =>
        db.all('SELECT n, output FROM calls WHERE session = ? ORDER BY n LIMIT ? OFFSET ?', id, count, offset),
    },
    (home) => {
      mkdirSync(join(home.dir, '.grok/data'), { recursive: true });
      // It stays open, so every write is only in the WAL.
      const db = openDatabase(join(home.dir, '.grok/data/all.log'), 0);
      onTestFinished(() => db.close());
      db.exec('PRAGMA journal_mode = WAL; CREATE TABLE calls (session, n, output, at, PRIMARY KEY (session, n))');
      const sql = 'INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?)';
      return (id, records) =>
        db.transaction(() => records.map(({ n, output }) => db.run(sql, id, n, output, Date.now())));
    },
  ],
};

/** The made-up format takes the place of a real agent's, whose config folder is found in the usual way. */
function setUp(kind, overrides = {}) {
  const [storage, saver] = KINDS[kind];
  const read = [];
  function open({ path, from, emit }) {
    const sessionId = sessionOf(path);
    let bookmark = from;
    return {
      read({ n, output }, position) {
        read.push(`${sessionId} ${n}`);
        bookmark = { ...position, memory: {} };
        const call = {
          marks: [markOf(sessionId, n)],
          at: AT + n,
          endedAt: AT + n,
          usage: inclusiveUsage({ prompt: 100, output }),
        };
        emit({ kind: 'turn', ...NO_FACTS, ...call, sessionId, cwd: '', lane: MAIN_LANE, input: [], reply: [] });
      },
      bookmark: () => bookmark,
      finish: () => undefined,
    };
  }
  const format = { roots: ['data'], sessionDepth: 0, isTranscript: (name) => name.endsWith('.log'), sessionOf, open };
  const spy = vi.spyOn(agentById('grok'), 'transcripts');
  spy.mockResolvedValue({ ...format, storage: { kind, ...storage, ...overrides } });
  onTestFinished(() => spy.mockRestore());
  const home = transcriptHome();
  return { home, read, save: saver(home) };
}

test.each(Object.keys(KINDS))('%s is imported in batches, and after growth only from the bookmark', async (kind) => {
  const { home, read, save } = setUp(kind);
  save('a', calls(250));
  save('b', calls(1));
  expect(await home.import()).toEqual({ runs: 2, turns: 251, skipped: 0, unreadable: [] });
  read.length = 0;
  expect(await home.import()).toMatchObject({ turns: 0 });
  expect(read).toEqual([]);

  save('a', calls(252));
  expect(await home.import()).toMatchObject({ runs: 0, turns: 2 });
  expect(read).toEqual(['a 249', 'a 250', 'a 251']);

  save('b', [
    { n: 0, output: 500 },
    { n: 1, output: 10 },
  ]);
  expect(await home.import()).toMatchObject({ runs: 0, turns: 1 });
  expect(home.turns().reduce((sum, { usage }) => sum + usage.output, 0)).toBe(252 * 10 + 510);
});

test.each(Object.keys(KINDS))('%s is followed while its agent writes', async (kind) => {
  const { home, save } = setUp(kind);
  save('a', calls(1));
  const follower = followTranscripts(home.store, { env: home.env });
  onTestFinished(() => follower.stop());
  for (const count of [1, 2, 3]) {
    await vi.waitFor(() => expect(home.turns()).toHaveLength(count), { timeout: 20_000 });
    save('a', calls(count + 1));
  }
});

test('a JSON file that is caught half written is read once it is complete', async () => {
  const { home, save } = setUp('json');
  const path = save('a', calls(2));
  await home.import();
  home.write('.grok/data/a.log', readFileSync(path, 'utf8').slice(0, 30));
  expect(await home.import()).toEqual({ runs: 0, turns: 0, skipped: 0, unreadable: [] });
  save('a', calls(3));
  expect(await home.import()).toMatchObject({ turns: 1, skipped: 0 });
});

test.each([
  ['a JSON file of another shape', 'json', () => undefined, /format that this herdlens does not know/],
  ['a table that is gone', 'sqlite', (db) => db.all('SELECT * FROM parts'), /no such table: parts/],
  ['a reader that tries to write', 'sqlite', (db) => db.all('DELETE FROM calls RETURNING n'), /readonly/],
])('%s is reported, and gives no turns', async (_, kind, records, reason) => {
  const { home, save } = setUp(kind, { records });
  save('a', calls(1));
  expect(await home.import()).toMatchObject({ turns: 0, skipped: 1 });
  expect(skippedLines(home.store)[0].reason).toMatch(reason);
});

test('of a long session in a database, only the end is fetched again', async () => {
  const fetch = vi.fn(KINDS.sqlite[0].records);
  const { home, save } = setUp('sqlite', { records: fetch });
  save('a', calls(250));
  await home.import();
  fetch.mockClear();
  save('a', [{ n: 249, output: 500 }]);
  await home.import();
  expect(fetch.mock.results.flatMap(({ value }) => value.map(({ n }) => n))).toEqual([0, 248, 249]);
  expect(home.totals().output).toBe(249 * 10 + 500);
});
