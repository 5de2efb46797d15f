import { once } from 'node:events';
import { chmodSync, closeSync, mkdirSync, openSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { Chalk } from 'chalk';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, onTestFinished, test } from 'vitest';
import { ensureHub, stopHub } from '#server/hub/client.ts';
import { openStore, storePath } from '#server/store/store.ts';
import { gatherChecks } from '#src/doctor/check.ts';
import { startChecks } from '#src/doctor/doctor.ts';
import { checkNode } from '#src/doctor/programs.ts';
import { renderChecks } from '#src/doctor/render.ts';
import { shimPath, writeShim } from '#src/setup/shim.ts';
import { scratchDir, scratchHome, scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';

function healthy() {
  const [cwd, home] = [scratchDir(), scratchHome()];
  const env = { HOME: cwd, PATH: join(cwd, 'bin') };
  function write(path, text, mode?) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(path, text, { mode });
  }
  const program = (name, script) => write(join(env.PATH, name), `#!/bin/sh\n${script}\n`, 0o755);
  const configure = (text, port = 0) =>
    write(join(home.configDir, 'config.toml'), `${text}\n[dashboard]\nport = ${port}\n`);
  program('git', 'echo git version 2.39.5');
  program('claude', 'echo "2.1.358 (Claude Code)"');
  configure('');
  const examine = async () =>
    Object.fromEntries((await gatherChecks(startChecks({ home, env, cwd }))).map((check) => [check.name, check]));
  return { cwd, home, env, write, program, configure, examine };
}

function scribble(home) {
  const store = openStore(home);
  const [page, size] = [
    store.value("SELECT rootpage FROM sqlite_schema WHERE name = 'pieces'"),
    store.value('PRAGMA page_size'),
  ];
  store.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  store.close();
  const file = openSync(storePath(home), 'r+');
  writeSync(file, Buffer.alloc(size, 0xff), 0, size, (page - 1) * size);
  closeSync(file);
}

test('a healthy set-up passes, with versions and the last day of usage', async () => {
  const { home, examine } = healthy();
  seedRun(scratchStore(home), { startedAt: Date.now() - 60_000 }).turn({ usage: { input: 250, cacheRead: 750 } });
  writeShim(home);

  const checks = await examine();

  expect(checks.claude.detail).toMatch(/^2.1.358/);
  expect(checks.agents.detail).toMatch(/^Claude Code \(not installed: Codex, Grok, .*Pi\)$/);
  expect(checks.usage.detail).toMatch(/^1 turn in 24 hours, \$0.01, 75% from cache, most on claude-haiku-4-5/);
  // The seeded run has no recorder, which is a gap.
  expect(Object.values(checks).filter(({ status }) => status !== 'ok')).toMatchObject([
    { name: 'usage', fix: expect.stringContaining('herdlens show run_') },
  ]);
});

const FAULTS = [
  ['git', 'warn', /no git/, /Install git/, ({ env }) => rmSync(join(env.PATH, 'git'))],
  ['agents', 'warn', /No coding agent/, /npm install -g/, ({ env }) => rmSync(join(env.PATH, 'claude'))],
  [
    'codex',
    'fail',
    /missing binary/,
    /Install it again/,
    ({ program }) => program('codex', 'echo missing binary >&2; exit 1'),
  ],
  ['codex', 'fail', /SyntaxError/, /newer Node/, ({ program }) => program('codex', 'echo SyntaxError >&2; exit 1')],
  ['helper', 'warn', /not installed/, /Put helper on your PATH/, ({ configure }) => configure('[adapters.helper]')],
  [
    'claude routing',
    'fail',
    /CLAUDE_CODE_USE_BEDROCK/,
    /herdlens import/,
    ({ cwd, write }) => write(join(cwd, '.claude/settings.json'), '{"env":{"CLAUDE_CODE_USE_BEDROCK":"1"}}'),
  ],
  [
    'codex routing',
    'fail',
    /provider \(amazon-bedrock\)/,
    /herdlens import/,
    ({ cwd, write, program }) => {
      program('codex', 'echo codex-cli 0.150.0');
      write(join(cwd, '.codex/config.toml'), 'model_provider = "amazon-bedrock"\n');
    },
  ],
  [
    'config',
    'fail',
    /config.toml, line 1: this is not valid TOML/,
    /Mend that line/,
    ({ configure }) => configure('[budget'),
  ],
  ['config', 'fail', /line 2: budget.day_usd/, /Mend it/, ({ configure }) => configure('[budget]\nday_usd = "5"')],
  [
    'config',
    'fail',
    /line 3: profiles.a.worktre /,
    /Mend its name/,
    ({ configure }) => configure('[profiles.a]\nagent = "claude"\nworktre = true'),
  ],
  ['config', 'fail', /line 2: remote.bucket/, /Mend it/, ({ configure }) => configure('[remote]\nbucket = "runs"')],
  ['config', 'fail', /line 2: otlp.endpiont/, /Mend its name/, ({ configure }) => configure('[otlp]\nendpiont = ""')],
  ['claude routing', 'warn', /HERDLENS_OFF/, /Unset it/, ({ env }) => Object.assign(env, { HERDLENS_OFF: '1' })],
  ['store', 'fail', /store.db.*(damaged|malformed)/, /Move it elsewhere/, ({ home }) => scribble(home)],
  [
    'store',
    'fail',
    /schema 999/,
    /Update herdlens/,
    ({ home }) => scratchStore(home).exec('PRAGMA user_version = 999'),
  ],
  ['store', 'warn', /Other users/, /chmod 700/, ({ home }) => chmodSync(home.dataDir, 0o755)],
  [
    'damaged stores',
    'warn',
    /store.damaged-\d+.db/,
    /herdlens import/,
    ({ home, write }) => write(storePath(home), 'not a database'.repeat(99)),
  ],
  [
    'prices',
    'warn',
    /mystery-1/,
    /\[prices\]/,
    ({ home }) => seedRun(scratchStore(home)).turn({ model: 'mystery-1', cost: { confidence: 'unknown' } }),
  ],
  [
    'shim',
    'fail',
    /is gone/,
    /shell-init/,
    ({ home, write }) => write(shimPath(home, 'herdlens'), '#!/bin/sh\nexit 127\n', 0o700),
  ],
];

test.each(FAULTS)('%s: a %s for %s, with its fix', async (name, status, detail, fix, breakIt) => {
  const context = healthy();
  breakIt(context);
  const checks = await context.examine();

  expect(checks[name]).toEqual({
    name,
    status,
    detail: expect.stringMatching(detail),
    fix: expect.stringMatching(fix),
  });
  expect(Object.values(checks).filter((check) => check.status === 'fail' && check.name !== name)).toEqual([]);
});

test("a gateway in Codex's or Grok's settings is no bypass, as the recorder stands in for it", async () => {
  const { cwd, write, program, examine } = healthy();
  for (const agent of ['codex', 'grok']) program(agent, 'echo 1.0.0');
  write(join(cwd, '.codex/config.toml'), 'openai_base_url = "http://127.0.0.1:9/v1"\n');
  write(join(cwd, '.grok/config.toml'), '[endpoints]\nxai_api_base_url = "http://127.0.0.1:9/v1"\n');

  expect(await examine()).toMatchObject({ 'codex routing': { status: 'ok' }, 'grok routing': { status: 'ok' } });
});

test('the hub is found when it runs, and so is another program on its port', async () => {
  const { home, configure, examine } = healthy();
  const squatter = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void squatter.close());
  await once(squatter, 'listening');
  configure('', squatter.address().port);
  expect((await examine()).hub).toMatchObject({ status: 'warn', fix: expect.stringContaining('[dashboard]') });

  configure('');
  const { pid } = await ensureHub(home);
  onTestFinished(() => stopHub(home));
  expect((await examine()).hub).toMatchObject({ status: 'ok', detail: expect.stringContaining(`process ${pid}`) });
});

test('Node is compared by number', () => {
  expect(['18.20.4', '20.9.0', '20.19.0', '100.0.0'].map((version) => checkNode(version).status)).toEqual([
    'fail',
    'fail',
    'ok',
    'ok',
  ]);
});

test('the report fits its width, and recorded text stays inert', () => {
  const text = fc.string({ unit: fc.constantFrom('a', ' ', '界', '\x1b[2J', '\n', '/long/path'), maxLength: 60 });
  const property = fc.property(text, fc.integer({ min: 40, max: 200 }), (detail, width) => {
    const lines = renderChecks([{ name: 'pane w1:p1', status: 'warn', detail, fix: detail }], {
      width,
      chalk: new Chalk({ level: 0 }),
    });
    expect(lines.filter((line) => stringWidth(line) > width || /\p{Cc}/u.test(line))).toEqual([]);
  });
  fc.assert(property, { seed: 4 });
});

test('an agent is asked its version in a process group of its own, and the other checks do not wait for it', async () => {
  const { home, env, cwd, write, program } = healthy();
  const go = join(cwd, 'go');
  program(
    'claude',
    `PATH='${process.env.PATH}'; until [ -f '${go}' ]; do sleep 0.05; done; [ $(ps -o pgid= -p $$) = $$ ] && echo apart`,
  );

  const checks = await gatherChecks(startChecks({ home, env, cwd }), (ended) => {
    if (ended.some(({ name }) => name === 'store')) write(go, '');
  });

  expect(checks.find(({ name }) => name === 'claude').detail).toMatch(/^apart at /);
});

test('an agent that no setting would get recorded is no fault', async () => {
  const { program, examine } = healthy();
  for (const name of ['opencode', 'opencode2', 'copilot']) program(name, 'echo v2.2.5');

  const unrecorded = { status: 'ok', detail: expect.stringContaining('not recorded') };
  expect(await examine()).toMatchObject({ 'opencode routing': unrecorded, 'copilot routing': unrecorded });
});
