// Plants secrets, and searches all that herdlens shows, sends or stores. Commands, routes and tools are listed by the
// product itself, so a new one is searched too, or fails here until it is told how to run.
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { unzipSync } from 'fflate';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LAUNCHERS } from '#server/agents/registry.ts';
import { createApi } from '#server/hub/api/api.ts';
import { decompress } from '#server/store/compression.ts';
import { readEvents } from '#server/store/events.ts';
import { promptEvents } from '#server/store/prompt-events.ts';
import { turnsOfRun } from '#server/store/turns.ts';
import { COMMAND_GROUPS } from '#src/cli/commands/registry.ts';
import { buildProgram } from '#src/cli/program.ts';
import { replay } from '#src/replay/replay.ts';
import { CLIENT, programUser, shell } from '#test/src/replay/program.ts';
import { mockGateway, serve } from '#test/src/teams/support.ts';
import { HERDLENS } from '#test/support/cli.ts';
import { gitProject } from '#test/support/git-project.ts';
import { startHub } from '#test/support/hub.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { firstLine } from '#test/support/stand-in-agent.ts';

/** Each starts with a mark of its own, which is what is searched for, so that a secret cut short is found too. */
const SECRETS = {
  variable: 'zqvar-plain-words-only',
  newVariable: 'zqnew-plain-words-only',
  password: 'zqpas4dor9c41d7',
  hexKey: 'fadedc0a07be3d48e2a6c0d7194b8f3e',
  flag: 'zqflg20c9e41ab3',
  url: 'zqurl-s3cret',
  token: `ghp_${'aB3dE6gH9jK2'.repeat(3)}`,
  keyLine: 'zqpemlastline==',
};
const MARK_LENGTH = 6;
const pem = (edge) => `-----${edge} PRIVATE KEY-----`;
const DOT_ENV = `DB_PASS=${SECRETS.password}
ENCRYPTION_KEY=${SECRETS.hexKey}
DATABASE_URL=postgres://app:${SECRETS.url}@db/app
GITHUB_TOKEN=${SECRETS.token}
${pem('BEGIN')}\n${'MIIEvQIBADANBgkq'.repeat(4)}\n${SECRETS.keyLine}\n${pem('END')}
`;

const SCRIPT = [
  shell('cat .env; echo "$DEPLOY_TOKEN"', { delayMs: 20 }),
  // The secret straddles the place where a summary of this command is cut.
  shell(`: ${'x'.repeat(62)}; test ${SECRETS.variable} = "$DEPLOY_TOKEN" && echo same > same.txt`, { delayMs: 20 }),
  shell(`echo login --password ${SECRETS.flag} ${SECRETS.password} ${SECRETS.hexKey}`, { delayMs: 20 }),
  { text: `I used ${SECRETS.variable} and ${SECRETS.password}.\n${DOT_ENV}${SECRETS.variable}` },
];

/** They set herdlens up, or start another agent, and read no recording. */
const READ_NO_RUN = [
  ...[...LAUNCHERS.map(({ id }) => id), 'system-prompt', 'launch'],
  ...['gateway', 'gateway models', 'prices update', 'shell-init', 'completion'],
];
/** The test has a step of its own for each. */
const RUN_APART = [
  'check',
  'check add',
  'take',
  'record',
  'replay',
  'fork',
  'compare',
  'attach',
  'mcp',
  'open',
  'hub',
  'hub stop',
];

/** Any other command is run with a run's id if it takes one, and with no argument if not. */
function argumentsOf(command, run, out) {
  const takesRun = command.registeredArguments[0]?.name() === 'run';
  const lines = {
    blame: [['same.txt']],
    complete: [['runs'], ['prompts', run]],
    search: [['echo']],
    usage: [[], ['--by', 'commit,prompt', '--markdown']],
    handoff: [[run, '--print']],
    undo: [[run, '--dry-run']],
    rm: [[run, '--dry-run']],
    scrub: [[run, '--dry-run']],
    pull: [[run, '--force']],
    push: [[run, '--force']],
    export: [
      [run, '-o', join(out, `${run}.html`)],
      [run, '--graph-card', join(out, `${run}.svg`)],
      [run, '--trace', join(out, run)],
      [run, '-o', join(out, `${run}.herdlens`)],
    ],
  };
  return lines[command.name()] ?? [takesRun ? [run] : []];
}

function* commandsIn(parent, path = []) {
  for (const command of parent.commands) {
    yield [[...path, command.name()].join(' '), command];
    yield* commandsIn(command, [...path, command.name()]);
  }
}

/** A `.herdlens` file is compressed, between its first line and its hash. */
function contentOf(path) {
  const bytes = readFileSync(path);
  return path.endsWith('.herdlens') ? brotliDecompressSync(bytes.subarray(bytes.indexOf('\n') + 1, -32)) : bytes;
}

function* filesIn(dir) {
  for (const name of readdirSync(dir, { recursive: true })) {
    const path = join(dir, name);
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) yield [path, contentOf(path).toString('latin1')];
  }
}

function plantedIn(text) {
  return Object.keys(SECRETS).filter((name) => text.includes(SECRETS[name].slice(0, MARK_LENGTH)));
}

async function plantedUser() {
  const user = programUser();
  const seen = [];
  const see = (place, value) => seen.push([place, typeof value === 'string' ? value : JSON.stringify(value)]);
  writeFileSync(join(user.cwd, '.env'), DOT_ENV);

  async function run(args, env = {}, mayFail = false) {
    const { all, stdout, exitCode } = await user.run(args, { env, all: true });
    see(`herdlens ${args.join(' ')}`, all);
    if (!mayFail) expect(exitCode, `${args.join(' ')}: ${all}`).toBe(0);
    return stdout;
  }

  return { user, seen, see, run, json: async (args, env) => JSON.parse(await run([...args, '--json'], env)) };
}

async function searchCommands({ user, run }, runs) {
  const done = new Set();
  for (const [name, command] of commandsIn(await buildProgram(COMMAND_GROUPS))) {
    if (READ_NO_RUN.includes(name) || RUN_APART.includes(name)) continue;
    for (const id of runs) {
      const lines = argumentsOf(command, id, join(user.root, 'out')).map((args) => [...name.split(' '), ...args]);
      const fresh = lines.filter((line) => !done.has(line.join()) && done.add(line.join()));
      // A command's text is drawn from its JSON, so one run's is enough.
      const forms = id === runs[0] && name !== 'export' ? [[], ['--json']] : [['--json']];
      // A command that never works has shown nothing. Doctor fails for what this machine lacks.
      const mayFail = id !== runs[0] || name === 'doctor';
      await Promise.all(fresh.flatMap((line) => forms.map((flags) => run([...line, ...flags], {}, mayFail))));
    }
  }
}

async function searchRoutes({ user, see }, runs, hub) {
  const store = scratchStore(user.home);
  // The others change a setting, and answer with nothing.
  for (const { path } of createApi({}).routes.filter(({ method }) => method === 'GET')) {
    const urls = runs.flatMap((id) => {
      const own = path.replace(':run', id).replace(':id', '1');
      if (own.includes(':turn')) return turnsOfRun(store, id).map((turn) => own.replace(':turn', turn.id));
      if (own.includes(':n')) return promptEvents(store, id).map(({ n }) => own.replace(':n', n));
      return own.includes(':seq') ? readEvents(store, id).map(({ seq }) => own.replace(':seq', seq)) : own;
    });
    for (const url of new Set(urls)) {
      const { status, text } = await hub.call(`/api/v1${url}?text=echo`);
      // No request is being held.
      if (!path.includes('/held/')) expect(status, url).toBe(200);
      see(url, text);
    }
  }
}

async function searchTools({ user: { cwd, env }, see }, runs) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [HERDLENS, 'mcp'], cwd, env }));
  onTestFinished(() => client.close());
  for (const { name, inputSchema, annotations } of (await client.listTools()).tools) {
    for (const run of annotations.readOnlyHint ? runs : runs.slice(0, 1)) {
      const inputs = { run, text: 'echo', path: 'same.txt', models: ['gpt-5.5'] };
      const taken = Object.entries(inputs).filter(([key]) => key in inputSchema.properties);
      const result = await client.callTool({ name, arguments: Object.fromEntries(taken) });
      expect(result.isError, `${name}: ${result.content[0].text}`).toBeFalsy();
      see(`tool ${name}`, result);
    }
  }
}

test('only the agent and its provider get a secret, in a run, its replays and its forks', {
  timeout: 300_000,
}, async () => {
  const planted = await plantedUser();
  const { user, seen, see, run, json } = planted;
  const [gateway, collector] = [await mockGateway(), await serve((_call, response) => response.end('{}'))];
  const provider = await user.provide(SCRIPT);
  const [same, changed] = [{ DEPLOY_TOKEN: SECRETS.variable }, { DEPLOY_TOKEN: SECRETS.newVariable }];
  Object.assign(user.env, gateway.env);

  // What the agent prints while it is being recorded is its own.
  const record = ['record', 'exec', '--', 'node', 'agent.mjs', `Deploy with ${SECRETS.variable}`];
  const { runId } = await user.json(record, { env: same });
  const recorded = provider.requests.length;
  const replays = [];
  for (const env of [{}, changed, same]) replays.push(await json(['replay', runId], env));
  const printed = await run(['replay', replays[0].runId]);
  const fork = await json(['fork', runId, '--from', await user.seqAfter(runId, 2), '--keep']);
  await run(['fork', runId]);
  await run(['take', fork.runId, '--dry-run']);
  const confirm = vi.fn(() => true);
  see(
    'the function',
    await replay({ home: user.home, cwd: user.cwd, env: { ...user.env, ...changed }, run: runId, confirm }),
  );
  see('its question', confirm.mock.calls);
  const compared = await json(['compare', runId, '--models', 'gpt-5.5', '--verify', 'echo "$DEPLOY_TOKEN"'], same);
  const attaching = user.run(['attach', '--replay', runId, '--json'], { all: true });
  const attached = JSON.parse(await firstLine(attaching));
  const body = JSON.stringify(provider.requests[1].body);
  const served = await fetch(`${attached.env.OPENAI_BASE_URL}/chat/completions`, { method: 'POST', body });

  expect(plantedIn(await served.text())).toEqual(['variable']);
  expect(plantedIn(JSON.stringify(provider.requests[recorded].body))).toEqual(
    expect.arrayContaining(['variable', 'password', 'hexKey', 'url', 'token', 'keyLine']),
  );
  expect(replays.map(({ files }) => files)).toEqual(['different', 'different', 'same']);
  expect(replays[1].findings[0].diff).toMatch(/^-<secret:known_secret:\w+>$.*^\+<secret:known_secret:\w+>$/ms);
  expect(confirm).toHaveBeenCalledWith(expect.stringContaining('--password <secret:password:'), false);
  expect(printed).toMatch(/I used <secret:known_secret:\w+> and <secret:password:\w+>/);
  expect(compared.results[0].verify.output).toMatch(/^<secret:known_secret:\w+>/);

  attaching.kill();
  see('attach', (await attaching).all);
  const runs = [runId, ...[...replays, fork].map((result) => result.runId)];
  // Each command is a process, so they take only the replay that lacked the variable.
  const ofCommands = [runId, replays[0].runId, fork.runId];
  const hub = await startHub(user, `port = 0\n[otlp]\nendpoint = "${collector.url}"\ncontent = true`);
  await searchRoutes(planted, [...runs, attached.runId], hub);
  await searchTools(planted, runs);
  await searchCommands(planted, ofCommands);
  await run(['hub', 'stop']);

  for (const call of collector.calls) see('the collector', String(call.body));
  const pushed = [...gateway.archives.values()].flatMap((zip) => Object.entries(unzipSync(zip)));
  for (const [name, bytes] of pushed) see(`pushed ${name}`, String(Buffer.from(bytes)));
  for (const { id, data } of scratchStore(user.home).all('SELECT id, data FROM pieces'))
    see(`piece ${id}`, String(decompress(data)));
  for (const [path, text] of filesIn(user.root)) if (path !== join(user.cwd, '.env')) see(path, text);

  expect([collector.calls.length > 0, gateway.archives.size]).toEqual([true, ofCommands.length]);
  expect(seen.flatMap(([place, text]) => plantedIn(text).map((name) => `${name} in ${place}`))).toEqual([]);
});

test('neither a case nor its results hold a secret', async () => {
  const { user, seen, see, run } = await plantedUser();
  user.env.DEPLOY_TOKEN = SECRETS.variable;
  const project = gitProject(user.cwd);
  project.commit({ '.gitignore': '.env\n' });
  project.write({ 'notes.txt': `${DOT_ENV}${SECRETS.variable}\n` });
  await user.record([{ text: 'Done.', delayMs: 20 }], { prompt: `Deploy with ${SECRETS.variable}` });

  await run(['check', 'add', '--name', 'deploy', '--verify', 'cat notes.txt; echo "$DEPLOY_TOKEN"; false']);
  await user.provide([{ text: 'Done.' }]);
  await run(['check', '--yes', '--json', '--junit', '.herdlens/checks.xml'], {}, true);
  for (const [path, text] of filesIn(join(user.cwd, '.herdlens'))) see(path, text);

  expect(seen.filter(([, text]) => text.includes('DB_PASS='))).toHaveLength(3);
  expect(seen.flatMap(([place, text]) => plantedIn(text).map((name) => `${name} in ${place}`))).toEqual([]);
});

test('a changed file is shown without the secret that the agent wrote into it', async () => {
  const { user, seen, json } = await plantedUser();
  user.env.DEPLOY_TOKEN = SECRETS.variable;
  await user.record([shell('echo "$DEPLOY_TOKEN" | tee token.txt', { delayMs: 20 }), { text: 'Done.' }]);

  const { findings } = await json(['replay'], { DEPLOY_TOKEN: SECRETS.newVariable });

  expect(findings.at(-1).diff).toMatch(/token\.txt.*-<secret:known_secret:\w+>\n\+<secret:known_secret:\w+>$/s);
  expect(seen.flatMap(([, text]) => plantedIn(text))).toEqual([]);
});

test('a secret that the agent prints in two writes, with no end of line, is redacted whole', async () => {
  const { user, run } = await plantedUser();
  user.env.DEPLOY_TOKEN = SECRETS.variable;
  const source = `${CLIENT}
    const said = await ask(user('Say it'));
    process.stdout.write(said.slice(0, 9), () => setTimeout(() => process.stdout.write(said.slice(9)), 50));`;
  await user.record([{ text: SECRETS.variable }], { source });

  expect(await run(['replay'], { DEPLOY_TOKEN: undefined })).toMatch(/^<secret:known_secret:\w+>/);
});
