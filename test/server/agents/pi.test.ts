import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { accountFolders } from '#server/agents/accounts.ts';
import { findAgent } from '#server/agents/declared.ts';
import { pi } from '#server/agents/pi/agent.ts';
import { resumeLaunch } from '#server/agents/resume.ts';
import { lastPrompt } from '#server/agents/tools/last-prompt.ts';
import { readOutcome } from '#server/agents/tools/outcome.ts';
import { configPath } from '#server/config/config.ts';
import { scratchDir, scratchHome } from '#test/support/scratch.ts';
import { expectSameInPieces, fixtureFiles, importedFiles } from '#test/support/session-fixtures.ts';

const [[PATH, TEXT], CLONE] = fixtureFiles('pi-1.11');
const entries = () => TEXT.trim().split('\n').map(JSON.parse);
const HEADER = entries()[0];
const ANSWER = entries().find(({ message }) => message?.role === 'assistant');
const answer = (id, fields = {}) => ({ ...ANSWER, id, message: { ...ANSWER.message, responseId: id, ...fields } });
const lanes = (home) => home.turns().flatMap(({ lane, usage }) => (usage ? `${lane.kind} ${lane.label}` : []));

test.each([
  ['pi-1.11', 12, 0.117],
  ['pi-0.73', 11, 0.10725],
])('%s: a subagent, a compaction and a clone each count once', async (name, turns, costUsd) => {
  const home = await importedFiles(fixtureFiles(name));

  expect(home.result).toMatchObject({ runs: 2, turns, skipped: 0 });
  expect(home.totals()).toMatchObject({ input: turns * 1000, cacheRead: turns * 20_000, costUsd, confidence: 'exact' });
  expect(lanes(home).filter((lane) => lane === 'subagent helper')).toHaveLength(2);
  expect(home.runs()).toMatchObject([{ title: 'Tax work', cwd: '/srv/shop', account: 'default' }, {}]);
  expect(home.prompts()).toEqual([
    ['Round the tax', 'answered'],
    ['Delegate it', 'answered'],
    ['Get refused', 'error'],
    ['Wait a while', 'interrupted'],
    ['Go on', 'answered'],
    ['Try another way', 'answered'],
  ]);
  expect(await home.import()).toMatchObject({ runs: 0, turns: 0 });
});

test('a file read as it grows gives the turns of the whole', () => expectSameInPieces('pi-1.11'));

test("a clone that is read before its parent leaves the copied turns with the parent's session", async () => {
  const home = await importedFiles([CLONE]);
  home.write(PATH, TEXT);

  expect(await home.import()).toMatchObject({ runs: 0, turns: 0 });
  expect(home.turns().filter(({ sessionId }) => sessionId !== HEADER.id)).toHaveLength(1);
});

// The layouts are those in ccusage's issue 1698 and TokenTracker's issue 425.
test("pi-subagents' own files count for the parent, and their copies do not", async () => {
  const folder = PATH.replace('.jsonl', '');
  const child = (id, more) => ({ ...HEADER, id, timestamp: '2027-01-01T00:00:00Z', ...more });
  const later = (id) => ({ ...answer(id), timestamp: '2027-01-01T00:00:01Z' });
  const home = await importedFiles([
    [PATH, [HEADER, ANSWER]],
    [`${folder}/51b4cf4d/run-0/session.jsonl`, [child('fresh'), later('a')]],
    [`${folder}/51b4cf4d/run-1/session.jsonl`, [child('second'), later('b')]],
    [`${folder}/forks/forked.jsonl`, [child('forked', { parentSession: `/${PATH}` }), ANSWER, later('c')]],
    [`${folder}/subagent-artifacts/1_transcript.jsonl`, [{ recordType: 'message', message: later('a').message }]],
  ]);

  expect(home.result).toMatchObject({ runs: 1, turns: 4, skipped: 0 });
  expect(
    home
      .turns()
      .map(({ lane }) => lane.id)
      .sort(),
  ).toEqual(['forked', 'fresh', null, 'second']);
});

test('a left branch stays paid for, and so do its summary, a warmed cache and the model calls of a tool', async () => {
  const { usage } = ANSWER.message;
  const entry = (id, fields) => ({ id, parentId: ANSWER.id, timestamp: ANSWER.timestamp, ...fields });
  const result = { role: 'toolResult', toolName: 'review', usage: { ...usage, cost: { total: 0.5 } } };
  const home = await importedFiles([
    [
      PATH,
      [
        HEADER,
        ANSWER,
        { ...answer('left'), parentId: ANSWER.id },
        entry('a', { type: 'branch_summary', usage }),
        entry('b', { type: 'usage', kind: 'cache_warm', model: 'claude-haiku-4-5', usage }),
        entry('c', { type: 'message', message: result }),
      ],
    ],
  ]);

  expect(lanes(home)).toEqual(['main null', 'main null', 'side branch_summary', 'side cache_warm', 'side review']);
  expect(home.turns().flatMap(({ cost }) => cost.usd ?? [])).toEqual(
    [0.00975, 0.00975, 0.00975, 0.00325, 0.5].map((usd) => expect.closeTo(usd, 8)),
  );
});

test('reasoning is part of the output, and the hour-long cache part of what was written', async () => {
  const usage = { input: 1, output: 50, reasoning: 20, cacheRead: 0, cacheWrite: 300, cacheWrite1h: 100 };
  const home = await importedFiles([[PATH, [HEADER, answer('a', { usage })]]]);
  expect(home.totals()).toMatchObject({ output: 50, reasoning: 20, cacheWrite5m: 200, cacheWrite1h: 100 });
});

test.each([
  ['renamed counts', [HEADER, answer('a', { usage: { inputTokens: 5, output: 5, cacheRead: 0, cacheWrite: 0 } })]],
  ['counts as text', [HEADER, answer('a', { usage: { ...ANSWER.message.usage, input: '1000' } })]],
  ['no usage', [HEADER, answer('a', { usage: undefined })]],
  ['a newer version', [{ ...HEADER, version: 4 }]],
  ['another kind of entry', [HEADER, { type: 'reply', text: 'Hello' }]],
])('a file with %s is reported, and gives no number', async (_, lines) => {
  expect((await importedFiles([[PATH, lines]])).result).toMatchObject({ turns: 0, skipped: 1 });
});

test.each([
  ['boom\n\nCommand exited with code 3', true, { status: 'failed', exitCode: 3, summary: 'boom' }],
  ['boom\n\nCommand exited with code 3', undefined, { status: 'failed', exitCode: 3 }],
  ['so far\n\nCommand aborted', true, { status: 'declined' }],
])('the result %j, flagged %s, is read', (text, isError, outcome) => {
  expect(readOutcome({ type: 'tool-result', callId: '', content: [{ type: 'text', text }], isError })).toMatchObject(
    outcome,
  );
});

test.each([
  ['<skill name="review" location="/s/SKILL.md">\nSteps.\n</skill>\n\nthe cart', 'the cart'],
  ['<skill name="review" location="/s/SKILL.md">\nSteps.\n</skill>', 'review'],
  ['<file name="/srv/a.md">\nText.\n</file>\nSum it up', 'Sum it up'],
  ['Ran `ls`\n```\na.md\n```', null],
])('the prompt in %j is %j', (text, prompt) => {
  expect(lastPrompt([{ role: 'user', blocks: [{ type: 'text', text }] }])).toBe(prompt);
});

test('a resumed Pi keeps its restrictions, or says which it would lose', () => {
  const resumed = (...args) => resumeLaunch({ agent: 'pi', sessionId: 'abc', run: undefined, args }, {});
  expect(resumed('-nt', '-c', '--model', 'x', 'Hello').args.join(' ')).toBe('pi -nt --model x --session abc');
  expect(resumed('-xt', 'bash').without).toBe('-xt');
});

test("each account's folder is found, and the proxy and base URLs in it are routed", async () => {
  const HOME = scratchDir();
  for (const name of ['agent', 'agent-work']) mkdirSync(join(HOME, '.pi', name), { recursive: true });
  const models = '{"providers": {"local": {"models": [{"baseUrl": "http://localhost:11434/v1"}]}}} // Mine';
  writeFileSync(join(HOME, '.pi/agent-work/models.json'), models);
  writeFileSync(join(HOME, '.pi/agent-work/settings.json'), '{"httpProxy": "http://localhost:3128"}');

  const args = ['--agent-dir', '~/.pi/agent-work'];
  const { routes, settingsEnv } = await pi.route({
    baseUrl: 'http://r',
    args,
    env: { HOME },
    cwd: HOME,
    scratchDir: HOME,
  });

  expect(accountFolders('pi', { HOME }).map(({ account }) => account)).toEqual(['default', 'work']);
  expect(routes.map(({ upstream }) => upstream)).toContain('http://localhost:11434');
  expect(settingsEnv.HTTPS_PROXY).toBe('http://localhost:3128');
});

test('an adapter that the user declared as pi is still theirs', () => {
  const home = scratchHome();
  mkdirSync(dirname(configPath(home)), { recursive: true });
  writeFileSync(configPath(home), '[adapters.pi]\ntitle = "Mine"\n');
  expect(findAgent(home, 'pi').title).toBe('Mine');
});

test('doctor asks for the integration only where that helps', () => {
  const dir = scratchDir();
  const missed = (scope, lacksIntegration) => {
    const path = join(dir, `pi${scope}${lacksIntegration}`);
    mkdirSync(join(dir, scope, 'cli.js'), { recursive: true });
    symlinkSync(join(dir, scope, 'cli.js'), path);
    return pi.missedByHerdr({ path, env: {}, nodeMajor: 24, lacksIntegration });
  };
  expect(missed('@earendil-works', true).remedy).toContain('herdr integration install pi');
  expect(missed('@earendil-works', false)).toBeUndefined();
  expect(missed('@mariozechner', true)).toEqual({ text: expect.stringContaining('older Pi') });
});
