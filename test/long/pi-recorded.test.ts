// The real Pi, recorded: each API that it speaks, and an interactive session.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { selectToolCalls } from '#server/store/tool-calls.ts';
import { OLD_PI, PI } from '#test/agents/more/pi-and-gemini.ts';
import { agentUser } from '#test/agents/more/scenario.ts';
import { REPRODUCED } from '#test/agents/replay/session.ts';
import { FAKE_KEYS } from '#test/support/agent-env.ts';
import { startGeminiProvider } from '#test/support/gemini-provider.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { openShell } from '#test/support/tmux.ts';
import { transcriptHome } from '#test/support/transcripts.ts';
import { CHATGPT_ACCOUNT, underVendorNames } from '#test/support/vendors.ts';

const write = (user, name, value) => writeFileSync(join(user.userHome, '.pi/agent', name), JSON.stringify(value));
const facts = ({ sessionId, lane, usage }) => ({ sessionId, lane, usage });

/** The store that recorded, once it has read the transcripts too, beside one that has only read them. */
async function stores(user) {
  const homes = [scratchStore(user.home), scratchStore()].map((store) => transcriptHome(store, user.userHome));
  for (const home of homes) expect(await home.import()).toMatchObject({ skipped: 0 });
  return homes;
}

function logInToChatGpt(user) {
  const claims = { 'https://api.openai.com/auth': { chatgpt_account_id: CHATGPT_ACCOUNT } };
  const access = `e30.${Buffer.from(JSON.stringify(claims)).toString('base64')}.made-up`;
  write(user, 'auth.json', { 'openai-codex': { type: 'oauth', access, refresh: 'fake', expires: 4e12 } });
  // Pi sends a limit that the stand-in refuses on this login.
  const extension = `export default (pi) =>
    pi.on('before_provider_request', ({ payload }) => ({ ...payload, max_output_tokens: undefined }));`;
  mkdirSync(join(user.userHome, '.pi/agent/extensions'));
  writeFileSync(join(user.userHome, '.pi/agent/extensions/no-limit.js'), extension);
}

function addChatProvider(user) {
  const local = { baseUrl: `${user.provider.url}/v1`, api: 'openai-completions', apiKey: 'fake' };
  write(user, 'models.json', { providers: { local: { ...local, models: [{ id: 'gpt-4.1' }] } } });
}

test.for([
  ['openai/gpt-5.5', 'http', (user) => Object.assign(user.env, { OPENAI_API_KEY: FAKE_KEYS.codex })],
  ['openai-codex/gpt-6.2-sol', 'websocket', logInToChatGpt],
  ['local/gpt-4.1', 'http', addChatProvider],
])('%s is recorded over %s, counted once, and replayed', async ([model, transport, setUp]) => {
  const user = await agentUser(PI, 'edit');
  setUp(user);
  const vendor = await underVendorNames(user.provider.port);
  const env = { ...vendor.env, NO_PROXY: '127.0.0.1' };

  expect(await user.run(['pi', '--model', model, '-p', 'Make hello.txt'], { env })).toMatchObject({ exitCode: 0 });

  const [both, alone] = await stores(user);
  expect(both.turns().map((turn) => turn.transport)).toEqual(Array(3).fill(transport));
  expect(both.turns().map(facts)).toEqual(alone.turns().map(facts));
  expect(selectToolCalls(both.store, 'ORDER BY seq').at(-1).result).toMatchObject({ status: 'failed', exitCode: 3 });
  expect(Object.keys(user.provider.requests[0].headers).join()).not.toContain('herdlens');
  await user.provider.close();
  expect(await user.json(['replay', 'last', '--strict'])).toMatchObject(REPRODUCED);
});

test("a call to Google passes unrecorded and is counted from the transcript, and a replay won't make one", async () => {
  const user = await agentUser(PI, 'hello');
  const google = await startGeminiProvider({ script: [{ text: 'Hello.', usage: { input: 1000, output: 50 } }] });
  onTestFinished(google.close);
  const providers = { anthropic: { baseUrl: user.provider.url }, google: { baseUrl: `${google.url}/v1beta` } };
  write(user, 'models.json', { providers });
  user.env.GEMINI_API_KEY = 'fake';
  const { runId } = await user.json(['record', 'pi', '--', '-p', 'Hi']);
  write(user, 'settings.json', { defaultProvider: 'google', defaultModel: 'gemini-2.5-pro' });

  expect(await user.run(['pi', '-c', '--model', 'google/gemini-2.5-pro', '-p', 'Again'])).toMatchObject({
    exitCode: 0,
    stdout: 'Hello.',
  });

  const [both] = await stores(user);
  expect(both.turns()).toMatchObject([{ source: 'wire' }, { source: 'transcript', model: 'gemini-2.5-pro' }]);
  expect((await user.run(['replay', runId])).stderr).toContain('Pi would call gemini-2.5-pro');
  expect(google.requests).toHaveLength(1);
});

test('its system prompt can be saved', async () => {
  const user = await agentUser(PI, 'hello');
  const { exitCode } = await user.run([
    'prompt',
    'pi',
    '--mode',
    'headless',
    '--model',
    'claude-sonnet-4-6',
    '--out',
    'out',
  ]);
  expect(exitCode).toBe(0);
  expect(readFileSync(join(user.cwd, 'out/pi/claude-sonnet-4-6/headless.tools.json'), 'utf8')).toContain('"bash"');
});

test('a fork goes on from the middle, on another model', async () => {
  const user = await agentUser(PI, [
    { shell: 'echo one >> log.txt' },
    { shell: 'echo two >> log.txt' },
    { text: 'Done.' },
  ]);
  const { runId } = await user.json(['record', 'pi', '--', '-p', 'Keep a log']);
  const { seq } = (await user.json(['checkpoints', runId])).checkpoints.find(({ turn }) => turn === 1);
  user.provider.requests.length = 0;

  const fork = await user.json([
    'replay',
    runId,
    '--from',
    String(seq),
    '--model',
    'claude-sonnet-5-6',
    '--keep',
    '--yes',
  ]);

  expect(fork).toMatchObject({ liveCalls: 2, exitCode: 0 });
  expect(readFileSync(join(fork.workspace, 'log.txt'), 'utf8')).toBe('one\ntwo\n');
  expect(user.provider.requests.map(({ body }) => body.model)).toEqual(Array(2).fill('claude-sonnet-5-6'));
  expect(Object.keys(user.provider.requests[0].headers).join()).not.toContain('herdlens');
});

test.for([
  ['@earendil-works', PI],
  ['@mariozechner', OLD_PI],
])('a typed Pi of %s is recorded through a compaction and /new, and replays', async ([, agent]) => {
  let answers = 0;
  const user = await agentUser(agent, () => ({ text: `Answer ${++answers}.` }));
  await user.json(['shell-init', 'bash', '--yes']);
  const shell = await openShell(user);
  await shell.type('. ~/.bashrc; pi; echo "ended with $?"');
  await shell.sees('claude-sonnet');
  for (const [typed, shown] of [
    ['First', 'Answer 1.'],
    ['Second', 'Answer 2.'],
    ['/compact', /Compacted from/i],
    ['Third', /Third[\s\S]*Answer \d\./],
    ['/new', /New session/],
    ['Fourth', /Fourth[\s\S]*Answer \d\./],
    ['/quit', 'ended with 0'],
  ]) {
    await shell.type(typed);
    await shell.sees(shown);
  }

  const [both, alone] = await stores(user);
  const main = (home) => home.turns().filter(({ lane }) => lane.kind === 'main');
  expect(both.turns().map(({ source }) => source)).toEqual(Array(answers).fill('wire'));
  expect(main(both).map(facts)).toEqual(main(alone).map(facts));
  const { prompts } = await user.json(['show', 'last']);
  expect(prompts.map(({ text }) => text)).toEqual(['First', 'Second', 'Third', 'Fourth']);
  await user.provider.close();
  expect(await user.json(['replay', 'last'])).toMatchObject({ unmatched: 0, liveCalls: 0, exitCode: 0 });
});
