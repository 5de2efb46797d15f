import { hash } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { accountFolders } from '#server/agents/accounts.ts';
import { gemini } from '#server/agents/gemini/agent.ts';
import { readOutcome } from '#server/agents/tools/outcome.ts';
import { selectToolCalls } from '#server/store/tool-calls.ts';
import { expectSameInPieces, fixtureFiles, importedFiles } from '#test/support/session-fixtures.ts';

const PATH = '.gemini/tmp/shop/chats/session-2026-09-08T09-00-aaaaaaaa.jsonl';
const HEADER = { sessionId: 'aaaaaaaa-1', projectHash: 'x', kind: 'main' };
const TOKENS = { input: 1000, output: 50, cached: 600, thoughts: 30, tool: 7, total: 1087 };
const message = (id, type, fields) => ({ id, timestamp: '2026-09-08T09:00:00Z', type, content: 'Hello', ...fields });
const answer = (id, tokens = TOKENS) => message(id, 'gemini', { model: 'gemini-2.5-pro', tokens });

// The first was resumed by 0.72, which copied it into JSON lines. 0.35 kept no file of a subagent.
test.each([
  ['gemini-0.35', 9, 0],
  ['gemini-0.61', 11, 2],
  ['gemini-0.72', 11, 2],
])('%s: a subagent, a compaction and a resumed session each count once', async (name, turns, subagentTurns) => {
  const home = await importedFiles(fixtureFiles(name));

  expect(home.result).toMatchObject({ runs: 1, turns, skipped: 0 });
  const costUsd = expect.closeTo(turns * 0.00425, 8);
  expect(home.totals()).toMatchObject({ input: turns * 1000, cacheRead: turns * 20_000, costUsd, confidence: 'exact' });
  expect(home.turns().filter(({ lane }) => lane.kind === 'subagent')).toHaveLength(subagentTurns);
  expect(home.turns()[0].window.tokens).toBe(1_048_576);
  expect(home.runs()).toMatchObject([{ cwd: '/srv/shop', account: 'default' }]);
  expect(home.prompts()).toEqual([
    ['Round the tax', 'answered'],
    ['Delegate it', 'answered'],
    ['Get refused', 'error'],
    ['Wait a while', 'interrupted'],
    ['Go on', 'answered'],
    ['Try another way', 'answered'],
  ]);
  const calls = selectToolCalls(home.store, "WHERE summary LIKE 'npm%' OR summary LIKE 'touch%' ORDER BY seq");
  expect(calls.map(({ result }) => [result.status, result.exitCode])).toEqual([
    ['failed', 3],
    ['declined', null],
  ]);
  const compactions = home.store.value("SELECT count(*) FROM events WHERE kind = 'compaction'");
  expect(compactions).toBe(name === 'gemini-0.35' ? 0 : 1);
  expect(await home.import()).toMatchObject({ runs: 0, turns: 0 });
});

test.each(['gemini-0.61', 'gemini-0.72'])('%s, read as it grows, gives the turns of the whole', expectSameInPieces);

// As in tokscale's issue 439 and toktrack's pull request 145.
test("cached tokens count once, thoughts as output, and a tool's tokens as input", async () => {
  const home = await importedFiles([[PATH, [HEADER, answer('a')]]]);
  expect(home.totals()).toMatchObject({ input: 407, cacheRead: 600, output: 80, reasoning: 30 });
});

test('a rewound answer stays paid for, and a copy by --session-file or in a whole history adds nothing', async () => {
  const copy = [{ ...HEADER, sessionId: 'bbbbbbbb-1' }, answer('a'), answer('c')];
  const home = await importedFiles([
    [
      PATH,
      [
        HEADER,
        { $set: { messages: [answer('a')] } },
        answer('b'),
        { $rewindTo: 'b' },
        { $set: { messages: [answer('a')] } },
      ],
    ],
    ['.gemini/tmp/shop/chats/session-1798709213626-bbbbbbbb.jsonl', copy],
    ['.gemini/tmp/shop/logs/session.jsonl', [answer('d')]],
  ]);
  expect(home.turns().map(({ sessionId }) => sessionId)).toEqual(['aaaaaaaa-1', 'aaaaaaaa-1', 'bbbbbbbb-1']);
});

test('an old folder is named by its hash, and a whole document is read again as it grows', async () => {
  const path = `.gemini/tmp/${hash('sha256', '/srv/shop')}/chats/session-2026-01-01T09-00-aaaaaaaa.json`;
  const messages = [
    message('p', 'user', { content: 'Sum up: TEXT', displayContent: [{ text: 'Sum up @a.md' }] }),
    answer('a'),
  ];
  const home = await importedFiles([
    ['.gemini/projects.json', JSON.stringify({ projects: { '/srv/shop': 'shop' } })],
    [path, JSON.stringify({ ...HEADER, messages }, null, 2)],
  ]);
  home.write(path, JSON.stringify({ ...HEADER, summary: 'A summary', messages: [...messages, answer('b')] }, null, 2));

  expect(await home.import()).toMatchObject({ runs: 0, turns: 1, skipped: 0 });
  expect(home.runs()).toMatchObject([{ cwd: '/srv/shop', title: 'A summary' }]);
  expect(home.prompts()).toEqual([['Sum up @a.md', 'answered']]);
});

test('GEMINI_CLI_HOME names the folder above', async () => {
  const { dir } = await importedFiles([[`moved/${PATH}`, [HEADER]]]);
  const folders = accountFolders('gemini', { HOME: dir, GEMINI_CLI_HOME: join(dir, 'moved') });
  expect(folders).toMatchObject([{ dir: join(dir, 'moved/.gemini') }]);
});

test.each([
  ['renamed counts', PATH, [HEADER, answer('a', { prompt: 5, output: 5, cached: 0 })]],
  ['counts as text', PATH, [HEADER, answer('a', { ...TOKENS, thoughts: '30' })]],
  ['another kind of message', PATH, [HEADER, message('a', 'model', { usage: TOKENS })]],
  ['another kind of document', PATH.slice(0, -1), JSON.stringify({ ...HEADER, history: [answer('a')] })],
])('a file with %s is reported, and gives no number', async (_, path, content) => {
  expect((await importedFiles([[path, content]])).result).toMatchObject({ turns: 0, skipped: 1 });
});

test.each([
  ['<untrusted_context>\nOutput: fine\nProcess Group PGID: 7\n</untrusted_context>', 'ok', 0, 'fine'],
  ['Output: Exit Code: 1\nfine\nProcess Group PGID: 7', 'ok', 0, 'Exit Code: 1 fine'],
  ['Output: boom\nExit Code: 3\nProcess Group PGID: 7', 'failed', 3, 'boom'],
  ['Output: (empty)\nSignal: 9\nProcess Group PGID: 7', 'failed', null, '(empty)'],
  ['Output: of some other tool', 'unknown', null, 'Output: of some other tool'],
])('the result %j is %s', (text, status, exitCode, summary) => {
  const outcome = readOutcome({ type: 'tool-result', callId: '', content: [{ type: 'text', text }] });
  expect(outcome).toMatchObject({ status, exitCode, summary });
});

test('doctor names the Node on which Herdr misses it', () => {
  expect(gemini.missedByHerdr({ nodeMajor: 24 }).remedy).toContain('HERDR_AGENT=gemini');
  expect(gemini.missedByHerdr({ nodeMajor: 20 })).toBeUndefined();
});
