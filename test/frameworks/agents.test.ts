import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { frameworkUser, HELLO, installed, recordAndReplay } from './support.ts';

// opencode is slow to start in a new home folder.
vi.setConfig({ testTimeout: 300_000 });

const OFFLINE = { OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_AUTOUPDATE: '1', SHELL: '/bin/bash' };

/** Calls with no tools ask for a title. */
const stepsOf = (steps) => (turn) => (turn.tools.length > 0 ? steps[turn.index] : { text: 'A title' });

test('opencode, with its shell and a real MCP server', async () => {
  const steps = [
    { tool: { name: 'bash', input: { command: 'echo out; echo boom >&2; exit 3', description: 'Check' } } },
    { tool: { name: 'files_read_text_file', input: { path: 'note.txt' } } },
    { text: HELLO },
  ];
  const user = await frameworkUser(stepsOf(steps), OFFLINE);
  user.write('note.txt', 'Buy hay.');
  user.write('mcp.json', { mcpServers: { files: { command: installed('mcp-server-filesystem'), args: [user.cwd] } } });
  const args = [
    'opencode',
    '--mcp-config',
    'mcp.json',
    '--',
    'run',
    '--title',
    'Chores',
    '-m',
    'anthropic/claude-sonnet-4-5',
    'Go',
  ];

  for (const runId of await recordAndReplay(user, args, { turns: 3 })) {
    expect(user.events(runId, 'shell.result')).toMatchObject([{ exitCode: 3, stdoutBytes: 4, stderrBytes: 5 }]);
    const calls = user.events(runId, 'mcp.').filter(({ method }) => method === 'tools/call');
    expect(calls).toMatchObject([{ server: 'files' }, { payload: expect.stringContaining('Buy hay.') }]);
  }
});

test('opencode with a provider of its own config', async () => {
  const user = await frameworkUser(stepsOf([{ text: HELLO }]), OFFLINE);
  const options = { baseURL: `${user.provider.url}/mine`, apiKey: 'fake' };
  user.write('opencode.json', {
    provider: { mine: { npm: '@ai-sdk/openai-compatible', options, models: { big: {} } } },
  });
  await recordAndReplay(user, ['opencode', '--', 'run', '-m', 'mine/big', 'Go'], { turns: 2 });
});

test('opencode with another provider, under --tls-intercept', async () => {
  const user = await frameworkUser(stepsOf([{ text: HELLO }]), { ...OFFLINE, XAI_API_KEY: 'fake-key-000000' });
  user.write('opencode.json', { provider: { xai: { models: { big: {} } } } });
  const run = await user.record([
    'opencode',
    '--tls-intercept',
    '--',
    'run',
    '--title',
    'Chores',
    '-m',
    'xai/big',
    'Go',
  ]);
  expect(run, run.printed).toMatchObject({ exitCode: 0, turns: 1, notices: [] });
});

test("the community's grok-cli", async () => {
  const user = await frameworkUser('hello', { GROK_API_KEY: 'fake-key-000000' });
  await recordAndReplay(user, ['grok-cli', '--', '-p', 'Go'], { turns: 1 });
});

test.each(['opencode', 'grok-cli'])('the prompt of %s', async (agent) => {
  const { prompts, error } = await (await frameworkUser()).result(['system-prompt', agent, '--timeout', '140']);
  expect(error).toBeUndefined();
  for (const { systemPath, tools } of prompts) {
    expect(tools).toBeGreaterThan(3);
    expect(readFileSync(systemPath, 'utf8')).toContain('{{CWD}}');
  }
});
