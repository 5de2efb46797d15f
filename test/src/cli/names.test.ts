import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { allCommands } from '#plugins/herdr/setup/registry.ts';
import { OLD_NAMES } from '#src/cli/old-names.ts';
import { DAILY_COMMANDS } from '#src/cli/overview.ts';
import { buildProgram } from '#src/cli/program.ts';
import { scratchUser } from '#test/support/cli.ts';

const program = await buildProgram(allCommands({}));

test('--help fits on a screen, and names only real commands and flags', async () => {
  const { stdout } = await scratchUser().run(['--help']);

  expect(stdout.split('\n').length).toBeLessThanOrEqual(40);
  expect(stdout.split('\n').filter((line) => line.length > 80)).toEqual([]);
  for (const usage of Object.values(DAILY_COMMANDS).flatMap(Object.keys)) {
    const [name, ...rest] = usage.split(' ');
    const { options } = program.commands.find((command) => command.name() === name);
    expect(options.map(({ long }) => long)).toEqual(expect.arrayContaining(rest.filter((word) => word[0] === '-')));
  }
});

test('the command, the package, its lock file and the manifest give one version', async () => {
  const versionIn = (path) => /version"?(?::| =) "(.+)"/.exec(readFileSync(path, 'utf8'))[1];
  const { stdout } = await scratchUser().run(['--version']);

  expect(['package.json', 'package-lock.json', 'herdr-plugin.toml'].map(versionIn)).toEqual([stdout, stdout, stdout]);
});

test.each(['--help', '--version', 'recp'])('%s loads no command', async (word) => {
  const user = scratchUser();
  const hook = join(user.root, 'hook.cjs');
  writeFileSync(
    hook,
    `const [vm, code] = [require('node:vm'), []];
    vm.Script = new Proxy(vm.Script, { construct: (Script, args) => (code.push(args[0]), new Script(...args)) });
    process.on('exit', () => require('node:fs').writeFileSync('loaded.js', code.join()));`,
  );

  await user.run([word], { env: { NODE_OPTIONS: `--require "${hook}"` } });

  const code = readFileSync(join(user.cwd, 'loaded.js'), 'utf8');
  expect(code).toContain('help --all');
  expect(code).not.toMatch(/\.addHelpText\("after"/);
});

test('`help --all` lists every command by its one name, and a mistyped one gets a suggestion', async () => {
  const user = scratchUser();
  const [all, mistyped, bare] = await Promise.all(
    [['help', '--all'], ['help', 'recp'], []].map((args) => user.run(args)),
  );

  const listed = Array.from(all.stdout.matchAll(/^ {2}([a-z-]+) {2}/gm), ([, name]) => name);
  expect(listed).toEqual([...Object.values(allCommands({})).flatMap(Object.keys), 'help']);
  expect(listed.filter((name) => name in OLD_NAMES)).toEqual([]);
  expect(mistyped).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Did you mean recap?') });
  expect(bare.stdout).toContain('help --all');
});

// `install-sidebar` and `remove-sidebar` need a Herdr, so the test of `install` runs them.
test('each old command and flag does what it did', async () => {
  const user = scratchUser();
  const json = (line) => user.json(line.split(' '));
  const agent = join(user.root, 'silent.mjs');
  writeFileSync(agent, '');

  async function gateway() {
    const stored = await json('setup --gateway https://gateway.example.com --key k --models gpt-5.5 --no-check');
    expect(stored).toMatchObject({ url: 'https://gateway.example.com', models: ['gpt-5.5'] });
    expect((await json('models')).models).toMatchObject([{ model: 'gpt-5.5' }]);
    expect(await json('setup --remove')).toEqual({ removed: true });
    expect((await json('models --all')).error.code).toBe('no-gateway');
  }
  const [quickstart, quickStart, statusLine, prompt, help] = await Promise.all([
    json('quickstart'),
    json('quick-start'),
    json('setup-statusline --remove'),
    user.json(['prompt', 'exec', '--timeout', '5', '--', process.execPath, agent]),
    user.run(['help', 'remove-sidebar']),
    gateway(),
  ]);

  expect(quickstart).toMatchObject({ ok: true, dir: expect.stringMatching(/\/herdlens-quickstart$/) });
  expect(quickStart.items).toContainEqual(expect.objectContaining({ label: '[ ] Key bindings' }));
  expect(statusLine).toMatchObject({ applied: false, changes: [] });
  expect(prompt.error.code).toBe('no-prompt');
  expect(help.stdout).toContain('Usage: herdlens install sidebar');
});

test('--since, --project and --all come together, and are described in the same words', () => {
  const reports = program.commands.filter(({ options }) => options.some(({ long }) => long === '--all'));
  const wordsOf = (flag) =>
    reports.map(({ options }) => options.find(({ long }) => long === flag)?.description.replace(/ \(default.*/, ''));

  expect(reports.map((command) => command.name())).toEqual(expect.arrayContaining(['list', 'search', 'usage']));
  for (const flag of ['--since', '--project']) expect([...new Set(wordsOf(flag))]).toEqual([expect.any(String)]);
});
