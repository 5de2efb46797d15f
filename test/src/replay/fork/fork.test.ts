import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { compare } from '#src/replay/compare/compare.ts';
import { fork } from '#src/replay/fork/fork.ts';
import { gatewayPath, readGateway } from '#src/replay/gateway/gateway.ts';
import { setUpGateway } from '#src/replay/gateway/set-up.ts';
import { replay } from '#src/replay/replay.ts';
import { recordingUser } from '#test/support/capture.ts';
import { startProvider } from '#test/support/provider.ts';
import { CLIENT, programUser, shell } from '../program.ts';

const steps = (word) => [shell('echo one >> log.txt'), shell(`echo ${word} >> log.txt`), { text: 'Done.' }];

async function recorded() {
  const user = programUser();
  const { runId, requests } = await user.record(steps('two'));
  const { home, cwd, env } = user;
  return { user, requests, options: { home, cwd, env, run: runId, from: Number(await user.seqAfter(runId, 1)) } };
}

test('a program is led to the checkpoint, goes live there, and its changes come home as a patch', async () => {
  const { user, requests, options } = await recorded();
  const provider = await user.provide(steps('forked'));

  const result = await fork({ ...options, model: 'other', prompt: 'Try harder' });

  expect(result).toMatchObject({ verdict: 'finished', served: 1, liveCalls: 2, findings: [], kept: false });
  const { body, headers } = provider.requests[0];
  expect(body).toEqual({
    ...requests[1].body,
    model: 'other',
    messages: [...requests[1].body.messages, { role: 'user', content: 'Try harder' }],
  });
  expect(headers.authorization).toBe('Bearer own-key-of-the-agent');
  expect(provider.requests[1].body.messages.slice(0, 5)).toEqual(body.messages);

  const { stdout: patch } = await user.run(['diff', result.runId, '--patch'], { stripFinalNewline: false });
  await execa('rm', ['log.txt'], { cwd: user.cwd });
  await execa('git', ['apply'], { cwd: user.cwd, input: patch });
  expect(readFileSync(join(user.cwd, 'log.txt'), 'utf8')).toBe('one\nforked\n');
  await expect(fork({ ...options, from: 10_000 })).rejects.toMatchObject({ code: 'nothing-to-fork' });
});

test.each([
  ['follows the tool results', 1],
  ["takes the first one's place", 0],
])("a program's fork with another model and a prompt that %s can be replayed and forked", async (_name, turns) => {
  const { user, options } = await recorded();
  const { requests } = await user.provide(steps('forked'));
  const from = Number(await user.seqAfter(options.run, turns));
  const { runId: run } = await fork({ ...options, from, model: 'other', prompt: 'Try harder' });
  const last = requests.at(-1).body;

  expect(await replay({ ...options, run })).toMatchObject({ verdict: 'reproduced', matchedExact: 3, files: 'same' });

  const next = await fork({ ...options, run, from: Number(await user.seqAfter(run, 2)), model: 'third' });
  expect(next).toMatchObject({ verdict: 'finished', served: 2, liveCalls: 1, findings: [] });
  expect(requests.at(-1).body).toEqual({ ...last, model: 'third' });
});

test("a fork keeps the ignored index that its adapter names, in the agent's own folder", async () => {
  const user = programUser();
  const cwd = join(user.cwd, 'rag');
  await execa('git', ['init', '--quiet'], { cwd: user.cwd });
  mkdirSync(join(cwd, 'vector_store'), { recursive: true });
  writeFileSync(join(user.cwd, '.gitignore'), 'vector_store\n');
  writeFileSync(join(cwd, 'vector_store/old'), '');
  writeFileSync(join(cwd, 'rag.mjs'), `${CLIENT} fs.writeFileSync('vector_store/new', ''); await ask(user('Why?'));`);
  await user.provide([{ text: 'So.' }]);
  const { runId: run } = await user.json(['record', 'indexrag', '--', 'node', 'rag.mjs'], { cwd });
  rmSync(join(cwd, 'vector_store'), { recursive: true });

  const { workspace, verdict } = await fork({ home: user.home, env: user.env, cwd, run, keep: true });

  expect([verdict, ...readdirSync(join(workspace, 'rag/vector_store'))]).toEqual(['finished', 'new', 'old']);
});

test("another provider gets its own key and dialect, never the agent's, and is refused without one", async () => {
  const { user, options } = await recorded();
  const model = 'claude-haiku-4-5';
  await expect(fork({ ...options, model })).rejects.toMatchObject({ code: 'no-key' });
  const other = await startProvider({ script: steps('forked') });
  onTestFinished(other.close);

  const env = { ...user.env, ANTHROPIC_BASE_URL: other.url, ANTHROPIC_API_KEY: 'key-of-the-other' };
  expect(await fork({ ...options, env, model })).toMatchObject({ verdict: 'finished', liveCalls: 2 });

  expect(other.requests[0]).toMatchObject({ path: '/v1/messages', headers: { 'x-api-key': 'key-of-the-other' } });
  expect(JSON.stringify(other.requests)).not.toContain('own-key-of-the-agent');

  const rude = await startProvider({
    script: () => ({ status: 401, body: { error: { message: 'Bad: key-of-the-other' } } }),
  });
  onTestFinished(rude.close);
  const refused = await fork({ ...options, env: { ...env, ANTHROPIC_BASE_URL: rude.url }, model });
  expect(refused).toMatchObject({ verdict: 'failed', providerError: 'HTTP 401: Bad: <key>', exitCode: 1 });
});

test('embeddings come from the recording past the checkpoint too', async () => {
  const user = programUser();
  const source = `${CLIENT} await ask(user('one')); await post('/embeddings', { input: 'a' }); await ask(user('two'));`;
  const { runId } = await user.record([{ text: 'Yes.' }], { source });
  const { requests } = await user.provide([{ text: 'No.' }]);

  const result = await fork({
    home: user.home,
    cwd: user.cwd,
    env: user.env,
    run: runId,
    from: Number(await user.seqAfter(runId, 0)),
  });

  expect(result).toMatchObject({ verdict: 'finished', retrievals: 1, liveCalls: 2 });
  expect(requests.map(({ path }) => path)).toEqual(Array(2).fill('/v1/chat/completions'));
});

test("compare tells a pass from a fail from a provider's error, and keeps to its budget", async () => {
  const { user, options } = await recorded();
  const usage = { input: 1_000_000 };
  await user.provide(({ body, index }) =>
    body.model === 'down' ? { status: 500 } : { ...steps(body.model)[index], usage },
  );

  const flags = ['--from', String(options.from), '--models', 'gpt-5.5, bad,down', '--verify', 'grep gpt log.txt'];
  const { results } = await user.json(['compare', options.run, ...flags]);
  expect(results).toMatchObject([
    {
      model: 'gpt-5.5',
      verdict: 'pass',
      costUsd: expect.any(Number),
      inputTokens: 2_000_000,
      insertions: 1,
      verify: { output: 'gpt-5.5' },
    },
    { model: 'bad', verdict: 'fail', costUsd: null },
    { model: 'down', verdict: 'error', error: expect.stringContaining('HTTP 500'), verify: null },
  ]);

  const capped = await compare({
    ...options,
    models: ['gpt-5.5'],
    repeat: 2,
    jobs: 1,
    maxCost: results[0].costUsd * 0.75,
  });
  expect(capped.results[1]).toMatchObject({
    verdict: 'error',
    runId: null,
    error: expect.stringContaining('--max-cost'),
  });
  expect(capped.models).toEqual([{ model: 'gpt-5.5', passed: 1, failed: 0, errors: 1, passRate: 1 }]);
  await expect(compare({ ...options, models: ['bad'], maxCost: 1 })).rejects.toMatchObject({ code: 'unpriced-model' });
});

test('a fork that never called the model has failed, even if its agent ends well', async () => {
  const user = programUser();
  const source = `${CLIENT} if (!process.env.IDLE) await ask(user('one'));`;
  const { runId } = await user.record([{ text: 'Yes.' }], { source });
  const { requests } = await user.provide([{ text: 'No.' }]);

  const { stdout, exitCode } = await user.run(['fork', runId], { env: { IDLE: '1' } });

  expect(stdout).toContain('failed. The fork never called the model. The agent exited with 0.');
  expect([exitCode, requests]).toEqual([1, []]);
});

test("a fork has its recording's MCP tee and fetch hook, before the checkpoint and after it", async () => {
  const user = await recordingUser();
  user.write(
    'server.cjs',
    "process.stdin.on('data', () => console.log(JSON.stringify({ id: 1, result: __dirname })));",
  );
  user.write('mcp.json', {
    mcpServers: { where: { command: process.execPath, args: [join(user.cwd, 'server.cjs')] } },
  });
  user.write(
    'agent.mjs',
    `import { execFileSync } from 'node:child_process';
    import fs from 'node:fs';
    const { command, args, env } = JSON.parse(fs.readFileSync(process.argv[2])).mcpServers.where;
    for (const content of ['one', 'two']) {
      const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content }] });
      await (await fetch('${user.provider.url}/v1/chat/completions', { method: 'POST', body })).text();
      execFileSync(command, args, { env, input: JSON.stringify({ id: 1, method: content }) + '\\n' });
    }`,
  );
  const layers = ['--mcp-config', 'mcp.json', '--fetch-hosts', user.provider.url];
  const { runId } = await user.record(['exec', ...layers, '--', 'node', 'agent.mjs', 'mcp.json']);

  const result = await user.result(['fork', runId, '--model', 'other']);

  expect(result).toMatchObject({ verdict: 'finished', served: 1, liveCalls: 1, exitCode: 0 });
  expect(user.provider.requests.slice(2)).toMatchObject([{ body: { model: 'other', messages: [{ content: 'two' }] } }]);
  const payload = JSON.stringify({ id: 1, result: result.workspace });
  expect(user.events(result.runId, 'mcp.response')).toMatchObject([
    { server: 'where', method: 'one', payload },
    { server: 'where', method: 'two', payload },
  ]);
});

test('compare prints a table of the models that setup stored, and pass rates with --repeat', async () => {
  const { user, options } = await recorded();
  const verify = 'grep good log.txt || ! tail -1 log.txt';
  const words = ['compare', options.run, '--from', String(options.from), '--verify', verify];
  expect(await user.json(words)).toMatchObject({ error: { code: 'usage' } });
  const gateway = await startProvider({ script: ({ body, index }) => steps(body.model)[index] });
  onTestFinished(gateway.close);
  await user.json(['gateway', gateway.url, '--key', 'key', '--models', 'good,bad', '--no-check']);

  const single = await user.run(words);
  const repeated = await user.run([...words, '--repeat', '2']);

  expect(single.stdout.split('\n')).toEqual([
    expect.stringMatching(/^MODEL +VERDICT +IN +OUT +COST +TIME +LINES +RUN$/),
    expect.stringMatching(/^good +pass .* \+1 −0 +run_\w+$/),
    expect.stringMatching(/^bad +fail .* \+1 −0 +run_\w+$/),
    '',
    '✗ bad: the command ended with 1',
    '    bad',
    `  herdlens show ${single.stdout.match(/run_\w+/g)[1]}`,
    '',
    `Bring one home: herdlens take ${/run_\w+/.exec(single.stdout)}`,
    expect.stringMatching(/^! The run went on to change log\.txt, .*work in its place\.$/),
  ]);
  expect(repeated.stdout).toMatch(
    /(\ngood +pass .*){2}(\nbad +fail .*){2}\n\nMODEL +PASSED +RATE +ERRORS\ngood +2\/2 +100% +0\nbad +0\/2 +0% +0\n/,
  );
  expect([single.exitCode, repeated.exitCode]).toEqual([0, 0]);
});

async function startGateway() {
  const seen = [];
  const server = createServer(({ url, headers }, response) => {
    seen.push(headers.authorization);
    if (url.startsWith('/moved')) response.writeHead(307, { location: '/v1/models' }).end();
    else
      response
        .writeHead(headers.authorization === 'Bearer good' ? 200 : 401)
        .end('{"data":[{"id":"claude-haiku-4-5"},{"id":"tiny"}]}');
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, seen };
}

test('setup stores only what the gateway accepts, privately, and its key never goes to another origin', async () => {
  const user = programUser();
  const { home, env } = user;
  const [{ url, seen }, second] = [await startGateway(), await startGateway()];
  await expect(setUpGateway({ home, env, url, key: 'bad' })).rejects.toMatchObject({ code: 'gateway-refused' });
  await expect(setUpGateway({ home, env, url, key: 'good', models: ['huge'] })).rejects.toMatchObject({
    code: 'unknown-model',
  });
  await expect(setUpGateway({ home, env, url: `${url}/moved`, key: 'good' })).rejects.toMatchObject({
    code: 'gateway-failed',
  });
  expect([readGateway(home), seen.length]).toEqual([undefined, 3]);

  const stored = await user.json(['gateway', `${url}/v1/`, '--key', '-', '--models', 'claude-haiku-4-5'], {
    input: 'good\r\n',
  });

  expect(stored).toMatchObject({ url, key: 'stored', checked: true });
  expect(statSync(gatewayPath(home)).mode & 0o777).toBe(0o600);
  expect((await user.json(['gateway', 'models', '--available'])).models).toMatchObject([
    { model: 'claude-haiku-4-5', compared: true, inputUsd: 1, outputUsd: 5 },
    { model: 'tiny', compared: false, inputUsd: null },
  ]);
  await expect(setUpGateway({ home, env, url: second.url })).rejects.toMatchObject({ code: 'gateway-refused' });
  expect(second.seen).toEqual([undefined]);

  await setUpGateway({ home, env: { KEY: 'good' }, keyEnv: 'KEY' });
  expect(readFileSync(gatewayPath(home), 'utf8')).not.toContain('good');
});
