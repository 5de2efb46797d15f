// The fixtures are tables of the real OpenCode 1.19, and those that OpenCode 2.2 added to the same database.
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { v1Entry, v2Entry } from '#server/agents/opencode/entries.ts';
import { meteringOf } from '#server/agents/opencode/usage.ts';
import { readEvents } from '#server/store/events.ts';
import { promptEvents } from '#server/store/prompt-events.ts';
import { runOfSession, selectRuns } from '#server/store/runs.ts';
import { openDatabase } from '#server/store/sqlite.ts';
import { selectToolCalls } from '#server/store/tool-calls.ts';
import { catchUp } from '#server/transcripts/catch-up.ts';
import { seedRun } from '#test/support/seed.ts';
import { transcriptHome } from '#test/support/transcripts.ts';

const MAIN = 'ses_d3497c223ffemgruSQDlYMELPP';
const SUBAGENT = 'ses_d3497673fffeTtTqYPsc5PKCBY';
const FORK = 'ses_d34965e31ffeUoe9fJ3xnrOnrr';
/** The sums that OpenCode keeps for each session, without the fork's copy of its parent's. */
const V1_TOTALS = { turns: 20, input: 7568, output: 436, reasoning: 60, cacheRead: 1_102_402, cacheWrite5m: 17_111 };

beforeEach(() => {
  vi.setSystemTime('2027-06-01');
  return () => vi.useRealTimers();
});

/** The database stays open, as under a running OpenCode, so every write is only in its WAL. */
function openCodeHome({ versions = ['1.19'], folder = '.local/share/opencode', name = 'opencode.db' } = {}) {
  const home = transcriptHome();
  mkdirSync(join(home.dir, folder), { recursive: true });
  const db = openDatabase(join(home.dir, folder, name), 0);
  onTestFinished(() => db.close());
  db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF');
  const load = (version) => db.exec(readFileSync(`fixtures/sessions/opencode-${version}/opencode.sql`, 'utf8'));
  versions.forEach(load);
  const turnsOf = (sessionId) => home.turns().filter((turn) => turn.sessionId === sessionId);
  return { ...home, db, load, turnsOf, runOf: (sessionId) => runOfSession(home.store, sessionId) };
}

test('subagents, compactions and a fork count once, and a command run with ! not at all', async () => {
  const home = openCodeHome();
  expect(await home.import()).toEqual({ runs: 3, turns: 20, skipped: 0, unreadable: [] });
  expect(home.totals()).toMatchObject({ ...V1_TOTALS, confidence: 'exact' });
  expect(home.turnsOf(FORK)).toHaveLength(1);
  expect(home.turnsOf(MAIN).flatMap(({ lane }) => (lane.kind === 'main' ? [] : lane))).toEqual([
    ...Array(2).fill({ kind: 'subagent', id: SUBAGENT, label: 'general' }),
    ...Array(2).fill({ kind: 'side', id: null, label: 'compaction' }),
  ]);

  const run = home.runOf(MAIN);
  expect(run).toMatchObject({ agent: 'opencode', account: 'default', cwd: '/srv/shop', title: 'Cart totals' });
  expect(promptEvents(home.store, run.id)).toHaveLength(8);
  expect(readEvents(home.store, run.id, { kinds: ['compaction'] })).toMatchObject([
    { trigger: 'manual', tokensBefore: 9073 },
    { trigger: 'auto', tokensBefore: 990_010 },
  ]);
  expect(home.turnsOf(MAIN).filter(({ usage }) => !usage)).toMatchObject([
    { outcome: 'error', status: 400, error: 'Stand-in error 400' },
    { outcome: 'aborted' },
    { outcome: 'aborted' },
  ]);
  const calls = selectToolCalls(home.store, 'ORDER BY turn_id, seq');
  expect(calls.map(({ kind, summary, result }) => `${kind} ${summary} ${result.status} ${result.exitCode}`)).toEqual([
    'read /srv/shop/cart.js ok null',
    'other  ok null',
    'edit /srv/shop/cart.js ok null',
    'edit /srv/shop/notes.md ok null',
    'read /srv/shop/missing.js failed null',
    'shell npm test failed 1',
    'subagent List files ok null',
    'shell rm notes.md declined null',
    'shell sleep 25; touch slept declined null',
    'shell echo full ok 0',
    'shell ls ok 0',
    'edit tax.js ok null',
  ]);
});

test('a fork whose parent was deleted has the only copy of its calls', async () => {
  const home = openCodeHome();
  for (const table of ['part', 'message']) home.db.run(`DELETE FROM ${table} WHERE session_id = ?`, MAIN);
  await home.import();
  expect(home.totals()).toMatchObject(V1_TOTALS);
});

test.each(['before', 'after'])('an upgrade to OpenCode 2 %s the first import repeats nothing', async (when) => {
  const home = openCodeHome();
  if (when === 'after') await home.import();
  home.load('2.2');
  expect(await home.import()).toMatchObject({ skipped: 0, unreadable: [] });
  expect(home.totals()).toMatchObject({ turns: 35, output: V1_TOTALS.output + 234 + 28 + 4 });
  expect(selectRuns(home.store, '')).toHaveLength(5);
  const tests = selectToolCalls(home.store, "WHERE summary = 'npm test'");
  expect(tests).toMatchObject(Array(2).fill({ kind: 'shell', result: { status: 'failed', exitCode: 1 } }));
});

test.each([
  ['shows', false],
  ['that passes by a recorder is not lost', true],
])('a call %s while its tool runs, and its usage is added once', async (_, isRecorded) => {
  const home = openCodeHome();
  const { id, data } = home.db.get("SELECT id, data FROM message WHERE data ->> '$.tokens.input' = 7290");
  const { session_id: sessionId } = home.db.get('SELECT session_id FROM message WHERE id = ?', id);
  home.db.run('DELETE FROM message WHERE session_id = ? AND id > ?', sessionId, id);
  const unfinished = "json_set(json_remove(data, '$.finish', '$.time.completed'), '$.tokens', json(?))";
  const zeros = { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } };
  home.db.run(`UPDATE message SET data = ${unfinished} WHERE id = ?`, JSON.stringify(zeros), id);
  const startedAt = 1_798_709_064_000;
  if (isRecorded) seedRun(home.store, { agent: 'opencode', startedAt }).turn({ sessionId, startedAt });
  const imported = () => home.turnsOf(sessionId).filter(({ source }) => source === 'transcript');
  await home.import();
  expect(imported()).toMatchObject(isRecorded ? [] : [{ stopReason: 'tool_use', usage: null }]);

  home.db.run('UPDATE message SET data = ?, time_updated = time_updated + 9000 WHERE id = ?', data, id);
  await home.import();
  expect(imported()[0]).toMatchObject({ stopReason: 'tool_use', usage: { input: 7290, output: 33 } });
  expect(home.totals().turns).toBe(V1_TOTALS.turns - 1 + Number(isRecorded));
});

test('what /undo deletes stays counted, and what takes its place is added', async () => {
  const home = openCodeHome();
  await home.import();
  const last = 'SELECT id FROM message WHERE session_id = ? ORDER BY time_created DESC LIMIT 2';
  const later = "json_set(data, '$.time.created', time_created + 60000, '$.time.completed', time_created + 61000)";
  const times = 'time_created = time_created + 60000, time_updated = time_updated + 60000';
  home.db.run(`UPDATE message SET id = id || 'b', ${times}, data = ${later} WHERE id IN (${last})`, FORK);
  expect(await home.import()).toMatchObject({ turns: 1 });
  expect(home.turnsOf(FORK)).toHaveLength(2);
});

test('a run that an earlier release recorded, with no session, is not counted again', async () => {
  const home = openCodeHome();
  const usage = { input: 200, cacheRead: 6000, output: 90, reasoning: 60 };
  const startedAt = 1_798_709_067_600;
  seedRun(home.store, { agent: 'opencode', startedAt }).turn({ sessionId: null, model: 'gpt-5.5', usage, startedAt });
  await home.import();
  expect(home.totals()).toMatchObject(V1_TOTALS);
});

test("another channel's database is found under XDG_DATA_HOME", async () => {
  const home = openCodeHome({ folder: 'data/opencode', name: 'opencode-dev.db' });
  home.env.XDG_DATA_HOME = join(home.dir, 'data');
  expect(await home.import()).toMatchObject({ turns: 20 });
});

test.each([
  [`UPDATE message SET data = replace(data, '"cache":', '"cached":')`, /token counts are in a form/],
  ['ALTER TABLE session RENAME TO threads', /tables are in a form/],
  ['CREATE TABLE session_v3 (id)', /tables are in a form/],
  ['ALTER TABLE part RENAME COLUMN data TO body', /no such column: data/],
])('after `%s`, every answer has a message and no number, until the database is gone', async (change, message) => {
  const home = openCodeHome();
  home.db.exec(change);
  const catchUpNow = () => catchUp(home.store, { env: home.env });
  for (const answer of [await catchUpNow(), await catchUpNow()]) expect(answer.incomplete).toMatch(message);
  expect(home.totals().turns).toBe(0);
  rmSync(join(home.dir, '.local'), { recursive: true });
  expect(await catchUpNow()).toEqual({});
});

test.each([
  ['beside the output', { total: 190 }, { usage: { output: 90, reasoning: 40 }, billing: null }],
  ['inside the output', { total: 150 }, { usage: { output: 50, reasoning: 40 }, billing: null }],
  ['in a total that is too small', { total: 120 }, { billing: { unpriced: ['total'] } }],
  ['beside a count that is not known', { audio: 7 }, { billing: { unpriced: ['audio'] } }],
])('reasoning %s', (_, more, expected) => {
  const tokens = { input: 10, output: 50, reasoning: 40, cache: { read: 80, write: 10 }, ...more };
  expect(meteringOf(tokens)).toMatchObject({ contextTokens: 100, ...expected });
});

test('a prompt comes back from the quotes of `opencode run`, and no message makes a reader throw', () => {
  const quoted = (text) => (text.includes(' ') ? `"${text.replaceAll('"', '\\"')}"` : text);
  const promptIs = (text) => void expect(v2Entry('m', 'user', { text: quoted(text) }).blocks[0].text).toBe(text);
  fc.assert(fc.property(fc.string({ unit: fc.constantFrom(...'a "\\\n') }), promptIs), { seed: 1 });

  const fields = 'time tokens error model content state type text tool metadata'.split(' ');
  const object = fc.dictionary(fc.constantFrom(...fields), fc.oneof(fc.constantFrom('tool', 'text'), fc.jsonValue()));
  const reads = fc.property(object, fc.array(object), (message, parts) => {
    expect(v1Entry('m', { ...message, role: 'assistant' }, parts, undefined).id).toBe('m');
    expect(v2Entry('m', 'assistant', { content: parts, ...message }).id).toBe('m');
  });
  fc.assert(reads, { seed: 1, numRuns: 50 });
});
