import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitProject } from '#test/support/git-project.ts';
import { programUser, shell } from '../program.ts';

const TOKEN = `ghp_${'aB3dE6gH9jK2'.repeat(3)}`;
const DONE = { text: 'Done.' };

function projectUser() {
  const user = programUser();
  const project = gitProject(user.cwd);

  /** A case as a person might write it. */
  function writeCase(name, commit, verify, more = '') {
    const text = `agent = "exec"\nargs = ["node", "agent.mjs", "Do it"]\ncommit = "${commit}"\nverify = '${verify}'\n${more}`;
    project.write({ [`.herdlens/checks/${name}.toml`]: text });
  }

  return { ...user, ...project, writeCase };
}

test("a case runs the code as it was, without its secrets, under today's instructions", async () => {
  const user = projectUser();
  user.commit({
    '.gitignore': '*.local.*\nnode_modules\n',
    '.npmrc': 'fund=false\n',
    'cart.txt': `key ${TOKEN}\nold\n`,
    'config.txt': `key ${TOKEN}\n`,
    'gone.txt': 'gone\n',
    'CLAUDE.md': 'Old rule.\n',
    'src/AGENTS.md': 'Withdrawn rule.\n',
  });
  user.write({
    'cart.txt': `key ${TOKEN}\nthen\n`,
    'new file.txt': `new ${TOKEN}\r\n`,
    'config.txt': '',
    'logo.bin': '\0\x01',
  });
  rmSync(join(user.cwd, 'gone.txt'));
  const script = [shell(`echo made > ${user.cwd}/made.txt`, { delayMs: 20 }), DONE];
  await user.record(script, { prompt: `Work in ${user.cwd} with ${TOKEN}` });

  const { path, notes } = await user.json([
    'check',
    'add',
    '--name',
    'cart',
    '--verify',
    `test -f ${user.cwd}/made.txt`,
  ]);
  const written = readFileSync(path, 'utf8') + readFileSync(path.replace(/toml$/, 'patch'), 'utf8');
  expect(written).toContain('Work in {{project}} with <secret:');
  expect(written).not.toContain(TOKEN);
  expect(written).not.toContain(user.root);
  expect(notes.join('\n')).toMatch(/Secrets were replaced.*lacks the changes to config\.txt, logo\.bin.*not pushed/s);
  expect((await user.json(['check', 'add', '--name', 'cart', '--verify', 'true'])).error.code).toBe('needs-consent');

  for (const name of ['made.txt', 'src/AGENTS.md']) rmSync(join(user.cwd, name));
  symlinkSync('docs/shared.md', join(user.cwd, 'AGENTS.md'));
  user.commit({ 'cart.txt': 'The answer.\n', 'docs/style.md': 'Style.\n', 'docs/shared.md': 'Shared.\n' });
  const today = {
    'CLAUDE.md': 'New rule. See @docs/style.md and @cart.txt\n',
    '.claude/settings.local.json': '{"hooks":[{"command":"true"},{"command":"\\"$DIR\\"/bin/lint.sh cart.txt"}]}',
    'bin/lint.sh': 'true\n',
    'node_modules/left-pad/index.js': '',
  };
  user.write({ ...today, '.claude/worktrees/other/file.txt': '' });
  await user.provide(script);
  const { results } = await user.json(['check', '--yes', '--keep']);

  expect(results).toMatchObject([{ name: 'cart', verdict: 'pass', runId: expect.stringMatching(/^run_/) }]);
  const read = (name) => {
    const file = join(results[0].workspace, name);
    return existsSync(file) ? readFileSync(file, 'utf8') : null;
  };
  const expected = {
    ...today,
    'docs/style.md': 'Style.\n',
    'AGENTS.md': 'Shared.\n',
    '.npmrc': 'fund=false\n',
    'cart.txt': `key ${TOKEN}\nthen\n`,
    'new file.txt': expect.stringMatching(/^new <secret:\S+>\r\n$/),
    'gone.txt': null,
    'src/AGENTS.md': null,
    '.claude/worktrees/other/file.txt': null,
  };
  expect(Object.fromEntries(Object.keys(expected).map((name) => [name, read(name)]))).toEqual(expected);
  expect(user.git('-C', results[0].workspace, 'status', '--short')).not.toMatch(/\.md|lint/);
  expect(existsSync(join(user.cwd, 'made.txt'))).toBe(false);
  expect((await user.json(['diff', results[0].runId])).files).toMatchObject([{ path: 'made.txt' }]);
});

test("a case has its submodules and its folder, and a folder may have taken a file's place", async () => {
  const user = projectUser();
  const library = join(user.root, 'library');
  mkdirSync(library);
  gitProject(library).commit({ 'lib.txt': 'committed\n' });
  user.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', library, 'lib');
  user.commit({ 'app/notes': 'file\n' });
  rmSync(join(user.cwd, 'app/notes'));
  user.write({ 'app/notes/é "1".txt': 'inside', 'lib/lib.txt': 'edited\n' });
  await user.provide([{ ...DONE, delayMs: 20 }]);
  await user.run(['record', 'exec', '--', 'node', '../agent.mjs', 'Go'], { cwd: join(user.cwd, 'app') });

  const { notes } = await user.json(['check', 'add', '--name', 'app', '--verify', 'cat ../lib/lib.txt notes/*']);
  const { results } = await user.json(['check', '--yes']);

  expect(notes[0]).toContain('lacks the changes to lib.');
  expect(results).toMatchObject([{ error: null, verify: { output: 'committed\ninside' } }]);
});

test('a failure exits with 1, and is shown beside the revision and in the JUnit file, without secrets', async () => {
  const user = projectUser();
  user.writeCase('rule', user.commit({ 'AGENTS.md': 'Good.\n' }), 'echo "<$DEPLOY_TOKEN>"; grep Good AGENTS.md');
  user.write({ 'AGENTS.md': 'Bad.\n' });
  await user.provide([DONE]);

  const flags = ['--yes', '--against', 'HEAD', '--models', 'gpt-5.5', '--junit', 'out/checks.xml'];
  const { stdout, stderr, exitCode } = await user.run(['check', ...flags], {
    env: { DEPLOY_TOKEN: 'zq-plain-words-only' },
  });

  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/^rule +gpt-5\.5 +1\/1 100% +\$[\d.]+ +0\/1 +0% +\$[\d.]+ +cannot tell$/m);
  expect(stderr).toContain('rule on gpt-5.5: fail');
  expect(stderr).toContain('rule on gpt-5.5 at HEAD: pass');
  expect(stdout).toMatch(/Changed since HEAD: AGENTS\.md\nThe repeats are too few/);
  const xml = readFileSync(join(user.cwd, 'out/checks.xml'), 'utf8');
  expect(xml).toMatch(/tests="1" failures="1" errors="0".*name="rule on gpt-5\.5".*<failure .*&#60;&#60;secret:/s);
  expect(stdout + xml).not.toContain('zq-plain');
});

test('a listed folder is as it is now, and the cost counts for the branch at hand and for no commit', async () => {
  const user = projectUser();
  const first = user.commit({ 'rules/old.txt': 'Withdrawn.\n' });
  user.git('checkout', '--quiet', '-b', 'new-rules');
  user.git('rm', '--quiet', 'rules/old.txt');
  user.write({ 'rules/new.txt': 'New.\n' });
  user.writeCase('rules', first, 'ls rules', 'branch = "merged-long-ago"\ninstructions = ["./rules/"]');
  await user.provide([shell('echo the same fix > fix.txt', { delayMs: 20 }), DONE]);

  const { results } = await user.json(['check', '--yes']);
  user.commit({ 'fix.txt': 'the same fix\n' });

  expect(results).toMatchObject([{ verify: { output: 'new.txt' } }]);
  expect((await user.json(['usage', '--by', 'branch,commit'])).rows).toMatchObject([
    { keys: ['new-rules', 'uncommitted'] },
  ]);
  expect((await user.run(['list'])).stdout).toContain('check, exit 0');
});

test('a mistyped folder is pointed out, and a mistyped agent names its case', async () => {
  const user = projectUser();
  const commit = user.commit();
  user.writeCase('lost', commit, 'true', 'folder = "ap"');
  user.write({ '.herdlens/checks/who.toml': `agent = "Claude"\ncommit = "${commit}"\nverify = "true"` });

  const [lost, who] = await Promise.all(['lost', 'who'].map((name) => user.json(['check', name, '--yes'])));

  expect(lost.results[0].notes).toContain("The case's code has no files in its folder, ap.");
  expect(who.error.message).toMatch(/^The check who cannot run\. There is no agent called "Claude"/);
});

test("a provider's fault and a used-up budget are errors, and no failures", async () => {
  const user = projectUser();
  user.writeCase('any', user.commit(), 'true');
  await user.provide([{ status: 500 }]);
  const { stdout, exitCode } = await user.run(['check', '--yes', '--json']);
  expect(JSON.parse(stdout)).toMatchObject({
    results: [{ verdict: 'error', error: expect.stringContaining('HTTP 500') }],
    cases: [{ errors: 1, failed: 0, passRate: null }],
  });
  expect(exitCode).toBe(3);

  await user.provide([{ ...DONE, usage: { output: 1e6 } }]);
  const { results } = await user.json('check --yes --models gpt-5.5 --repeat 2 --jobs 1 --max-cost 1'.split(' '));
  expect(results).toMatchObject([{ verdict: 'pass' }, { verdict: 'error', runId: null }]);
});

test('a side that no model answered adds nothing to the cost, and more repeats are not the advice', async () => {
  const user = projectUser();
  const source = "if (!(await import('node:fs')).existsSync('AGENTS.md')) process.exit(1);\n";
  const agent = readFileSync(join(user.cwd, 'agent.mjs'), 'utf8').replace(/^(#!.*\n)?/, source);
  user.writeCase('any', user.commit({ 'agent.mjs': agent }), 'true');
  user.write({ 'AGENTS.md': 'A rule.\n' });
  await user.provide([DONE]);

  const { stdout } = await user.run('check --yes --against HEAD --models gpt-5.5'.split(' '));

  expect(stdout).toContain('at HEAD: The run never called the model. The agent exited with 1.');
  expect(stdout).toMatch(/there is nothing to compare\.\nNow: 1 passed · \$[\d.]+ for both sides/);
});

test('nothing runs without consent, or when something is missing', async () => {
  const user = projectUser();
  const { requests } = await user.provide([DONE]);
  const refusal = async (args, options) => (await user.json(['check', ...args], options)).error.message;
  const first = user.commit();
  user.writeCase('old', first, 'touch ran.txt');
  user.writeCase('typo', first, 'true', 'promts = []');
  user.writeCase('listed', first, 'true', 'instructions = ["docs/convetions"]');
  user.write({ '.herdlens/checks/absent.toml': `agent = "goose"\ncommit = "${first}"\nverify = "true"` });
  user.commit();
  const shallow = join(user.root, 'shallow');
  user.git('clone', '--quiet', '--depth=1', `file://${user.cwd}`, shallow);

  const messages = await Promise.all([
    refusal(['old', '--junit', 'checks.xml']),
    refusal(['old', '--yes'], { cwd: shallow }),
    refusal(['absent', '--yes']),
    refusal(['typo', '--yes']),
    refusal(['listed', '--yes']),
    refusal(['old', '--yes', '--against', 'nowhere']),
  ]);

  expect(messages).toEqual([
    expect.stringMatching(/\$ node agent\.mjs 'Do it'.*\$ touch ran\.txt.*spend money.*add --yes/s),
    expect.stringMatching(/starts from commit \w{40}.*fetch-depth: 0/),
    expect.stringContaining('goose is not on your PATH'),
    expect.stringContaining('typo.toml, line 5: a case has no key "promts"'),
    expect.stringContaining('lists "docs/convetions" under instructions, and the project has no such file'),
    expect.stringContaining('--against names "nowhere"'),
  ]);
  expect(requests).toEqual([]);
  expect(existsSync(join(user.cwd, 'checks.xml'))).toBe(false);
});

test("a fork says that it lacks new instructions, that the run's own fix is still there, and that it costs money", async () => {
  const user = projectUser();
  const { runId } = await user.record([shell('echo first > fix.txt', { delayMs: 20 }), DONE]);
  await user.provide([shell('echo second > other.txt'), DONE]);
  const from = [runId, '--from', await user.seqAfter(runId, 0)];
  user.write({ 'CLAUDE.md': 'A new rule.\n' });

  const { stdout } = await user.run(['compare', ...from, '--models', 'gpt-5.5']);
  expect(stdout).toMatch(/! CLAUDE\.md changed after the checkpoint.*herdlens check/);
  expect(stdout).toMatch(/! The run went on to change fix\.txt.*work in its place\.$/m);

  for (const name of ['fix.txt', 'CLAUDE.md']) rmSync(join(user.cwd, name));
  const replayed = await user.run(['replay', ...from, '--json']);
  expect(JSON.parse(replayed.stdout)).toMatchObject({ verdict: 'finished', notes: [] });
  expect(replayed.stderr).toContain('will spend money');
});
