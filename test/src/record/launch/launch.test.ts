import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { selfSigned } from '#test/support/certificate.ts';
import { HERDLENS, scratchUser } from '#test/support/cli.ts';
import { ask, haikuStream, listen, post, startUpstream } from '#test/support/recorder.ts';
import { firstLine, userWithAgent, WAITING_AGENT } from '#test/support/stand-in-agent.ts';

const PATIENCE = 30_000;

test("arguments, stdin, stdout, stderr and the exit code are the agent's", async () => {
  const user = userWithAgent('shift 2; printf "[%s]" "$@"; cat; echo warning >&2; exit 42');

  const result = await user.run(['claude', '-p', 'it\'s "x" $HOME', '', '--json', '--', '--help'], { input: 'typed' });

  expect(result).toMatchObject({ exitCode: 42, stdout: '[-p][it\'s "x" $HOME][][--json][--][--help]typed' });
  expect(result.stderr).toMatch(/^warning\nherdlens: Nothing was recorded\./);
  expect((await user.json(['list'])).runs).toMatchObject([
    { agent: 'claude', exitCode: 42, turns: 0, costUsd: null, parent: null },
  ]);
  expect(readdirSync(join(user.home.dataDir, 'locks')).join()).not.toContain('run_');
});

test.each(['SIGTERM', 'SIGINT', 'SIGHUP'])(
  '%s reaches the agent, and the launcher then dies of it too',
  async (signal) => {
    const user = userWithAgent('echo up; exec sleep 60');
    const launcher = user.run(['codex']);
    await firstLine(launcher);

    launcher.kill(signal);

    expect((await launcher).signal).toBe(signal);
    expect((await user.json(['list'])).runs).toMatchObject([
      { exitCode: { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 }[signal], gaps: 0 },
    ]);
  },
);

test('a missing or unknown agent is an error that names the remedy', async () => {
  const user = scratchUser({ PATH: '/nonexistent' });
  expect(await user.run(['grok'])).toMatchObject({
    exitCode: 127,
    stderr: expect.stringContaining('grok is not on your PATH'),
  });
  expect((await user.json(['record', 'cluade'])).error).toMatchObject({
    code: 'unknown-agent',
    message: expect.stringContaining('claude, codex'),
  });
  expect(await user.run(['cluade'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Did you mean claude?'),
  });
});

test.each([
  [['claude', '--version'], {}],
  [['claude', 'mcp', 'list'], {}],
  [['codex', '-c', 'a=b', 'login'], {}],
  [['grok', 'models'], {}],
  [['claude', '-p', 'hi'], { HERDLENS_OFF: '1' }],
])('%j %j runs the agent untouched, and makes no run', async (args, env) => {
  const user = userWithAgent('echo "$* $ANTHROPIC_BASE_URL$GROK_XAI_API_BASE_URL"', env);
  expect(await user.run(args)).toMatchObject({ stdout: `${args.slice(1).join(' ')} `, stderr: '' });
  expect(await user.json(['list'])).toEqual({ runs: [] });
});

test.each(['NODE_EXTRA_CA_CERTS', 'CODEX_CA_CERTIFICATE', 'GROK_EXTRA_CA_BUNDLE', 'SSL_CERT_FILE'])(
  'a launch calls out through HTTPS_PROXY, trusts %s, and keeps the agent itself off the proxy',
  async (variable) => {
    const identity = await selfSigned('127.0.0.1');
    const gateway = await listen(
      createTlsServer(identity, (request, response) => request.resume() && response.end(haikuStream())),
    );
    const tunnels = [];
    const corporate = createServer().on('connect', (request, socket) => {
      tunnels.push(request.url);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(connect(Number(gateway.split(':')[1]), '127.0.0.1').on('error', () => {})).pipe(socket);
    });
    const user = userWithAgent(`echo "$NO_PROXY" >&2; ${WAITING_AGENT}`, {
      ANTHROPIC_BASE_URL: `https://${gateway}`,
      HTTPS_PROXY: await listen(corporate),
      NO_PROXY: 'intranet.test',
      [variable]: 'ca.pem',
    });
    writeFileSync(join(user.cwd, 'ca.pem'), identity.cert);
    const launcher = user.run(['claude'], { stdin: 'pipe' });

    const { status } = await post(`${await firstLine(launcher)}/v1/messages`, ask());
    launcher.stdin.end();

    expect([status, tunnels]).toEqual([200, [gateway]]);
    expect(await launcher).toMatchObject({ exitCode: 0, stderr: 'intranet.test,127.0.0.1' });
    expect((await user.json(['list'])).runs).toMatchObject([{ turns: 1, gaps: 0 }]);
  },
);

test('under Bedrock the agent starts as it was typed, and the launch says why nothing is recorded', async () => {
  const user = userWithAgent('echo "$* [$ANTHROPIC_BASE_URL]"');
  mkdirSync(join(user.userHome, '.claude'));
  writeFileSync(join(user.userHome, '.claude/settings.json'), '{"env":{"CLAUDE_CODE_USE_BEDROCK":"1"}}');

  expect(await user.run(['claude', '-p', 'hi'])).toMatchObject({
    exitCode: 0,
    stdout: '-p hi []',
    stderr: expect.stringMatching(
      /^herdlens: Claude Code starts unrecorded\. CLAUDE_CODE_USE_BEDROCK sends .*herdlens import/,
    ),
  });
});

test.each(['record gemini -- -m pro', 'launch pro'])(
  '`%s` starts an agent that is only read from its files, and leaves no empty run',
  async (command) => {
    const user = userWithAgent('');
    writeFileSync(join(user.root, 'bin/gemini'), '#!/bin/sh\necho "$*"; exit 7\n', { mode: 0o755 });
    mkdirSync(user.home.configDir, { recursive: true });
    writeFileSync(join(user.home.configDir, 'config.toml'), '[profiles.pro]\nagent = "gemini"\nargs = ["-m", "pro"]\n');

    const stderr = expect.stringContaining('Gemini CLI starts unrecorded.');
    expect(await user.run(command.split(' '))).toMatchObject({ exitCode: 7, stdout: '-m pro', stderr });
    expect((await user.json(['list', '--all'])).runs).toEqual([]);
  },
);

test('a launcher that an agent starts does not record the same calls again', async () => {
  const user = userWithAgent(`[ "$1" = inner ] && exit 7; exec node '${HERDLENS}' claude inner`);
  expect((await user.run(['claude'])).exitCode).toBe(7);
  expect((await user.json(['list'])).runs).toHaveLength(1);
});

test('the recorder lives as long as a session left in the background, and no longer', async () => {
  const upstream = await startUpstream();
  const script = `if [ "$1" = session ]; then while [ -e keep ]; do sleep 0.1; done; else echo "$ANTHROPIC_BASE_URL"; "$0" session >/dev/null 2>&1 & fi`;
  const user = userWithAgent(script, { HERDLENS_UPSTREAM_ANTHROPIC: upstream.url });
  writeFileSync(join(user.cwd, 'keep'), '');

  const { stdout: base } = await user.run(['claude']);
  expect((await post(`${base}/v1/messages`, ask())).status).toBe(200);
  rmSync(join(user.cwd, 'keep'));

  await vi.waitFor(
    async () => expect((await user.json(['list'])).runs).toMatchObject([{ turns: 1, endedAt: expect.any(Number) }]),
    PATIENCE,
  );
  await expect(post(`${base}/v1/messages`, ask())).rejects.toMatchObject({ code: 'ECONNREFUSED' });
});
