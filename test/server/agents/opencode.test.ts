import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { identify } from '#server/agents/identify.ts';
import { opencode } from '#server/agents/opencode/agent.ts';
import { driver } from '#server/agents/opencode/rerun.ts';
import { resumeLaunch } from '#server/agents/resume.ts';
import { findDestination } from '#server/proxy/routes.ts';
import { scratchDir } from '#test/support/scratch.ts';
import { writeFiles } from '#test/support/snapshots.ts';

const BASE = 'http://127.0.0.1:1/token';
const providerAt = (baseURL, id = 'mine') => JSON.stringify({ provider: { [id]: { options: { baseURL } } } });

function route(files = {}, args = []) {
  const root = writeFiles(scratchDir(), { 'shop/.git/HEAD': '', 'shop/api/README.md': '', ...files });
  for (const name of Object.keys(files)) if (name.startsWith('bin/')) chmodSync(join(root, name), 0o755);
  const env = { HOME: root, PATH: join(root, 'bin') };
  return opencode.route({ baseUrl: BASE, args, env, cwd: join(root, 'shop'), scratchDir: root });
}

test.each([
  ['in `.opencode`', { 'shop/.opencode/opencode.json': providerAt('https://own.test') }, [], ['https://own.test']],
  [
    'of the folder that it is given',
    { 'shop/api/opencode.json': providerAt('https://own.test') },
    ['api'],
    ['https://own.test'],
  ],
  ['that is read from a file', { 'shop/opencode.json': providerAt('{file:~/url}') }, [], []],
  [
    "that is Bedrock's",
    { 'shop/opencode.json': providerAt('https://aws.test', 'amazon-bedrock') },
    [],
    ['https://usual.test'],
  ],
])("with a provider's URL %s, no call goes to the wrong place", async (_, files, args, upstreams) => {
  const { routes } = await route(
    { '.config/opencode/opencode.json': providerAt('https://usual.test'), ...files },
    args,
  );
  expect(routes.filter(({ provider }) => !provider).map(({ upstream }) => upstream)).toEqual(upstreams);
});

test.each(['/messages', '/v1/messages'])('Anthropic is reached by a client that adds %s', async (path) => {
  const { env, routes } = await route();
  const { url } = findDestination(routes, env.ANTHROPIC_BASE_URL.slice(BASE.length) + path, []);
  expect(url.href).toBe('https://api.anthropic.com/v1/messages');
});

test.each([
  ['opencode v2.2.5', [], /OpenCode 2/],
  ['1.19.5', ['run', '--attach', 'http://127.0.0.1:4096'], /--attach/],
  ['1.19.5', [], /^$/],
])('%s with %j gives no shared server the address of a recorder', async (version, args, reason) => {
  const program = `#!/bin/sh\necho ${version}\n`;
  const { bypass = '', env } = await route({ 'bin/opencode': program, 'bin/opencode2': program }, args);
  expect([bypass, 'ANTHROPIC_BASE_URL' in env]).toEqual([expect.stringMatching(reason), !bypass]);
});

test.each([
  ['-m a/b run --title Cart Fix the cart', false, '-m a/b --title Cart'],
  ['../api --agent plan -s ses_1 --fork --port 4096', true, '--agent plan'],
])('a replay of `%s` keeps only its settings', (line, isInteractive, settings) => {
  const args = line.split(' ');
  expect([driver.isInteractive(args), driver.settingsIn(args).join(' ')]).toEqual([isInteractive, settings]);
});

test('a session is resumed with its flags, and with no other XDG_DATA_HOME', () => {
  const run = { env: { XDG_DATA_HOME: '/srv/data' }, cwd: '/srv/shop' };
  const earlier = { agent: 'opencode', sessionId: 'ses_1', run, args: ['--agent', 'plan', '--prompt', 'Hi'] };
  expect(resumeLaunch(earlier, {})).toMatchObject({
    args: ['opencode', '--agent', 'plan', '--session', 'ses_1'],
    env: undefined,
  });
});

test("OpenAI's `session-id` header does not make a subagent's call a session of its own", () => {
  const headers = Object.entries({
    'session-id': 'ses_2',
    'x-session-affinity': 'ses_2',
    'x-parent-session-id': 'ses_1',
  });
  const prompt = { tools: [{ name: 'bash' }], system: [], messages: [] };
  expect(identify(headers, {}, prompt)).toMatchObject({ sessionId: null, lane: { kind: 'subagent', id: 'ses_2' } });
});
