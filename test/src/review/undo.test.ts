import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { collectGarbage } from '#server/retention/gc.ts';
import { removeRuns } from '#server/retention/remove-runs.ts';
import { exportTrees } from '#server/snapshots/transfer.ts';
import { followSpells } from '#server/spells/follow.ts';
import { resolveRun } from '#server/store/resolve-run.ts';
import { restoreSaved, undoPrompt } from '#src/review/undo/undo.ts';
import { scratchUser } from '#test/support/cli.ts';
import { scratchDir, scratchStore } from '#test/support/scratch.ts';
import { commitAll, configure, gitIn, tick, writeFiles } from '#test/support/snapshots.ts';
import { contents, numbered, setLine, sh, userAtWork, workingAgent } from '#test/support/undo.ts';

const FILES = { a: numbered('a'), b: numbered('b'), 'src/c': numbered('c') };
const edit = (root, files, act = () => writeFiles(root, files)) => ({
  calls: Object.keys(files).map((path) => ['Write', { file_path: join(root, path), content: '' }]),
  act,
});
const reasonsOf = ({ reasons }) => Object.fromEntries(reasons.map(({ path, reason }) => [path, reason]));

test('it takes back every kind of change, keeps later work, leaves git alone, and can be taken back itself', async () => {
  const { user, root, agent } = userAtWork({ ...FILES, 'x.bin': '\0one', 'run.sh': 'echo\n', dir: 'a file\n' });
  sh(root, 'ln -s a link; chmod 600 a');
  commitAll(root);
  const start = contents(root);
  await agent.prompt(
    'Tidy up',
    `${setLine('a', 1, 'agent')}; rm b; mv src lib; printf '\\0two' > x.bin; chmod +x run.sh`,
    'ln -sf lib link; rm dir; mkdir dir; echo new > dir/new',
  );
  await agent.prompt('Go on', `${setLine('a', 10, 'later')}; ${setLine('lib/c', 10, 'later')}`);
  await agent.end();
  sh(root, `${setLine('a', 20, 'mine')}; echo mine > notes; git add notes`);
  const [before, git] = [contents(root), contents(join(root, '.git'))];

  const undone = await user.json(['undo', 'p1', '--yes']);

  expect(contents(root)).toEqual({
    ...start,
    a: start.a.replace('a 10', 'later').replace('a 20', 'mine'),
    'src/c': start['src/c'].replace('c 10', 'later'),
    notes: 'mine\n',
  });
  expect(undone).toMatchObject({ prompt: 1, skipped: [], conflicts: [], warnings: [] });
  expect(undone.files).toContainEqual({ path: 'b', action: 'added' });
  expect(undone.tellAgent).toMatch(/^I undid your edits for "Tidy up"\. Doing so changed a \(modified\), b \(added\)/);
  expect([statSync(join(root, 'a')).mode & 0o777, existsSync(join(root, 'lib'))]).toEqual([0o600, false]);
  expect(contents(join(root, '.git'))).toEqual(git);
  expect(await user.json(['undo', 'p1', '--yes'])).toMatchObject({ id: null, files: [], conflicts: [] });
  await user.run(['gc']);
  await user.json(['undo', undone.id, '--yes']);
  expect(contents(root)).toEqual(before);
});

test('the agent is told to read again only what is still there', async () => {
  const { user, agent } = userAtWork(FILES);
  await agent.prompt('Add and edit', `echo new > c; ${setLine('a', 1, 'edited')}`);
  await agent.prompt('Add', 'echo new > d');
  await agent.end();

  expect((await user.json(['undo', 'p2', '--yes'])).tellAgent).toMatch(/Doing so changed d \(deleted\)\.$/);
  expect((await user.json(['undo', 'p1', '--yes'])).tellAgent).toMatch(/Read a file that is still there again/);
});

test('it shows the diff and asks, and blame prints the command', async () => {
  const { user, root, agent } = userAtWork(FILES);
  await agent.prompt('Break it', `${setLine('a', 1, 'broken')}; rm b`);
  await agent.prompt('Only look', 'ls');
  await agent.end();
  const before = contents(root);

  const unasked = await user.run(['undo']);
  expect(unasked).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/Write these 2 files\?.*--yes/) });
  expect(unasked.stdout).toMatch(/-broken\n\+a 1\n.*Undo p1 of run_\w+: “Break it”/s);
  expect(await user.json(['undo', '--dry-run'])).toMatchObject({ id: null, files: [{ path: 'a' }, { path: 'b' }] });
  expect(contents(root)).toEqual(before);

  const [, command] = /undo: herdlens (.*)/.exec((await user.run(['blame', 'b'])).stdout);
  expect(command).toBe(`undo ${agent.id} p1 -- b`);
  const { stdout } = await user.run(command.replace(' -- ', ' --yes -- ').split(' '));
  expect(stdout).toMatch(/To put it back: herdlens undo undo_\w+\nTell the agent: I undid some of your edits/);
  expect(contents(root)).toEqual({ ...before, b: FILES.b });
});

test('on a conflict it names the files and writes nothing, unless markers are wanted', async () => {
  const { user, root, agent } = userAtWork({ ...FILES, 'x.bin': '\0one', gone: 'gone\n', 'deep/d': 'd\n' });
  await agent.prompt(
    'Change',
    `${setLine('a', 1, 'agent')}; echo 1 >> b; echo 1 >> x.bin; echo 1 > made; echo 1 >> gone; rm -r deep`,
  );
  await agent.end();
  const outside = scratchDir();
  sh(root, `${setLine('a', 1, 'mine')}; echo 2 >> x.bin; echo 2 >> made; rm gone; ln -s ${outside} deep`);
  const before = contents(root);

  const refused = await user.run(['undo', '--yes', '--json']);
  const conflicts = ['a', 'deep/d', 'gone', 'made', 'x.bin'];
  expect([refused.exitCode, JSON.parse(refused.stdout)]).toMatchObject([1, { id: null, files: [], conflicts }]);
  expect(contents(root)).toEqual(before);

  const marked = await user.json(['undo', '--yes', '--markers']);
  const a = FILES.a.replace('a 1\n', '<<<<<<< now\nmine\n=======\na 1\n>>>>>>> before p1\n');
  expect([marked.conflicts, contents(root), contents(outside)]).toEqual([conflicts, { ...before, a, b: FILES.b }, {}]);
  await user.json(['undo', marked.id, '--yes']);
  expect(contents(root)).toEqual(before);
});

test('a conflict shows the diff and names the later prompt, markers never nest, and each undo goes one further back', async () => {
  const { store, root, agent } = userAtWork(FILES);
  await agent.prompt('One', `${setLine('a', 1, 'one')}; rm b`);
  await agent.prompt('Two', setLine('a', 1, 'two'));
  const run = await agent.end();
  const show = vi.fn();

  const { files, warnings } = await undoPrompt(store, run, { prompt: 'p1', show });
  expect([files, warnings]).toEqual([
    [],
    [`p2 of claude, “Two”, changed a later. To undo that first: herdlens undo ${run.id} p2`],
  ]);
  expect(show.mock.lastCall[0]).toMatchObject({ files: { length: 2 }, patch: expect.stringContaining('+<<<<<<< now') });

  const { id } = await undoPrompt(store, run, { prompt: 'p1', markers: true });
  expect(await undoPrompt(store, run, { prompt: 'p1', markers: true })).toMatchObject({ id: null, conflicts: ['a'] });
  await restoreSaved(store, id);

  expect((await undoPrompt(store, run)).prompt).toBe(2);
  expect(await undoPrompt(store, run, { force: true })).toMatchObject({ prompt: 2, id: null });
  expect([(await undoPrompt(store, run)).prompt, contents(root)]).toEqual([1, FILES]);
  await expect(undoPrompt(store, run)).rejects.toThrow('apart from those that are undone already');
});

test('it warns when the checkout has gone to another branch', async () => {
  const { store, root, agent } = userAtWork(FILES);
  commitAll(root);
  await agent.prompt('Edit', setLine('a', 1, 'agent'));
  sh(root, 'GIT_COMMITTER_DATE="$(($(date +%s) + 2)) +0000" git checkout -qb other');

  expect((await undoPrompt(store, await agent.end())).warnings).toEqual([
    expect.stringContaining('The checkout is on the branch other now'),
  ]);
});

test('it follows a file that was renamed later, and keeps line ends and a BOM', async () => {
  const text = `\ufeff${numbered('é').replaceAll('\n', '\r\n')}`;
  const { store, root, agent } = userAtWork({ 'old name': text, '.gitattributes': '* text=auto eol=lf\n' });
  await agent.prompt('Edit', edit(root, { 'old name': text.replace('é 5', 'agent') }));
  await agent.prompt('Move', "mkdir to; mv 'old name' 'to/-new*'; printf 'later\\r\\n' >> 'to/-new*'");

  const { files } = await undoPrompt(store, await agent.end(), { prompt: 'p1' });

  expect(files).toEqual([{ path: 'to/-new*', action: 'modified' }]);
  expect(readFileSync(join(root, 'to/-new*'), 'utf8')).toBe(`${text}later\r\n`);
});

test('what the user changed during the prompt is left alone and listed', async () => {
  const { store, root, agent } = userAtWork({ ...FILES, d: '' });
  const whileThinking = { early: true, phases: [{ atMs: 60, activity: 'tool:Bash' }] };
  await agent.prompt(
    'Edit',
    edit(root, { a: 'agent', b: 'agent' }, () => writeFiles(root, { a: 'agent', b: 'agent', 'src/c': 'mine' })),
    edit(root, { d: 'agent' }, () => writeFiles(root, { d: 'agent', b: 'agent and mine' })),
    { calls: [['Bash', { command: 'ls' }]], act: () => writeFiles(root, { notes: 'mine' }), ...whileThinking },
  );
  const run = await agent.end();

  expect((await undoPrompt(store, run)).skipped).toEqual(['b', 'notes', 'src/c']);
  expect(contents(root)).toEqual({ a: FILES.a, b: 'agent and mine', 'src/c': 'mine', d: '', notes: 'mine' });
  await undoPrompt(store, run, { force: true, paths: ['b'] });
  expect(contents(root).b).toBe(FILES.b);
});

test('what the user saved while a plain command waited for permission is left alone', async () => {
  const { store, root, agent } = userAtWork({ ...FILES, 'notes.md': '' });
  const command = "git status; rm -r src; cat > made <<'END'\nf($1)\nEND";
  await agent.prompt('Tidy', {
    calls: [['Bash', { command }]],
    act: () => sh(root, `echo mine > notes.md; rm -r src; echo 1 > made`),
  });

  expect((await undoPrompt(store, await agent.end())).skipped).toEqual(['notes.md']);
  expect(contents(root)).toEqual({ ...FILES, 'notes.md': 'mine\n' });
});

test('what another agent changed is left alone, an idle one is no obstacle, and one at work is a warning', async () => {
  const { store, root, agent } = userAtWork(FILES);
  const other = workingAgent(store, root);
  await other.prompt('Wait', { text: 'Waiting.' });
  await agent.prompt('Format', {
    calls: [['Bash', { command: 'make' }]],
    act: () => writeFiles(root, { 'src/c': '1' }),
  });
  expect(await undoPrompt(store, agent.run())).toMatchObject({ files: [{ path: 'src/c' }], skipped: [], warnings: [] });

  const both = async () => {
    writeFiles(root, { a: 'agent', b: 'agent' });
    await other.prompt('Edit b', edit(root, { b: 'other' }));
  };
  await agent.prompt('Edit', edit(root, { a: '', b: '' }, both));
  await other.turn({ open: true });
  const undone = await undoPrompt(store, agent.run());

  expect(reasonsOf(undone)).toEqual({ b: `another agent changed it during the prompt (${other.id})` });
  expect(undone.warnings).toEqual([
    expect.stringContaining(`undo ${agent.id} p2 --force`),
    expect.stringMatching(/^claude .* is at work in this folder/),
  ]);
  expect(contents(root)).toEqual({ ...FILES, b: 'other' });
  await Promise.all([agent.end(), other.end()]);
});

test('what no snapshot holds is left alone and listed, even where it looks new', async () => {
  const user = scratchUser();
  const [big, outside] = ['x'.repeat(1_100_000), join(user.root, 'outside')];
  writeFiles(user.home.configDir, { 'config.toml': '' });
  configure(user.home, '[snapshots]\nmax_file_mb = 1\n');
  const { store, root, agent } = userAtWork({ ...FILES, big, '.gitignore': 'local\n', local: 'mine\n' }, user);
  await agent.prompt(
    'Configure',
    edit(root, { '.env': 'KEY=1', '../outside': '1' }),
    'echo 1 > .env.test; echo > .gitignore; echo 1 >> local; echo small > big; echo 1 >> a',
  );

  const undone = await undoPrompt(store, await agent.end());

  expect(undone.skipped).toEqual(['.env', '.env.test', outside, 'big', 'local']);
  expect(contents(root)).toMatchObject({ ...FILES, '.gitignore': 'local\n', local: 'mine\n1\n', big: 'small\n' });
});

test('an ignored file that the prompt deleted is listed, and the prompt before is not undone in its place', async () => {
  const { store, agent } = userAtWork({ ...FILES, '.env': 'KEY=1', 'build/db': '1', '.gitignore': 'build/\n' });
  await agent.prompt('Edit', setLine('a', 1, 'agent'));
  await agent.prompt('Clean up', 'rm .env && rm -rf build/ scratch 2>/dev/null');
  await agent.prompt('Only look', 'ls');
  const run = await agent.end();

  expect(await undoPrompt(store, run)).toMatchObject({ prompt: 2, id: null, skipped: ['.env', 'build'] });
  expect((await undoPrompt(store, run, { prompt: 'p3' })).warnings).toEqual([
    expect.stringMatching(/^No snapshot shows/),
  ]);
});

test('a file that was moved in from where no snapshot reaches is the only copy, and stays', async () => {
  const unsaved = { '.env': 'KEY=1\n', 'build/only': 'only\n', '../my photo': 'photo\n', '../logo': 'new logo\n' };
  const { store, root, agent } = userAtWork({ ...FILES, ...unsaved, logo: 'logo\n', '.gitignore': 'build\n' });
  await tick();
  await agent.prompt(
    'Move',
    'mv .env settings; echo B=2 >> settings; mv build out; mv "../my photo" ../logo .',
    'mv a renamed; echo rewritten > renamed; echo made > made; echo 1 > b.tmp; mv b.tmp b',
  );
  await agent.prompt('Copy', 'cp -p logo copy');
  const run = await agent.end();

  expect((await undoPrompt(store, run)).files).toEqual([{ path: 'copy', action: 'deleted' }]);
  const { skipped } = await undoPrompt(store, run, { prompt: 'p1' });

  const moved = { logo: 'new logo\n', 'my photo': 'photo\n', 'out/only': 'only\n', settings: 'KEY=1\nB=2\n' };
  expect([skipped, contents(root)]).toEqual([Object.keys(moved), { ...FILES, ...moved, '.gitignore': 'build\n' }]);
  await undoPrompt(store, run, { prompt: 'p1', force: true, paths: ['logo'] });
  expect(contents(root).logo).toBe('logo\n');
});

test('a file that git has come to ignore is neither written nor saved', async () => {
  const { store, root, agent } = userAtWork(FILES);
  await agent.prompt('Edit', setLine('a', 1, 'agent'));
  const run = await agent.end();
  sh(root, 'echo a > .gitignore; echo key >> a');

  expect(reasonsOf(await undoPrompt(store, run))).toEqual({ a: 'git ignores it now' });
});

test('an edit that is made while the question is open stops it', async () => {
  const { store, root, agent } = userAtWork(FILES);
  await agent.prompt('Edit', setLine('a', 1, 'agent'));
  const run = await agent.end();
  const confirm = async () => Boolean(sh(root, 'echo mine >> a'));

  await expect(undoPrompt(store, run, { confirm })).rejects.toMatchObject({ code: 'files-changed' });
  await expect(undoPrompt(store, run, { confirm: async () => false })).rejects.toMatchObject({ code: 'declined' });
  expect(contents(root).a).toBe(`${FILES.a.replace('a 1', 'agent')}mine\n`);
});

test("saved files keep their permissions, stay out of a trace, and go with the run's snapshots", async () => {
  const { store, root, agent } = userAtWork(FILES);
  await agent.prompt('Edit', `${setLine('a', 1, 'agent')}; echo 1 > made`);
  const run = await agent.end();
  sh(root, 'echo private >> a');
  chmodSync(join(root, 'made'), 0o600);
  const { id } = await undoPrompt(store, run);
  await collectGarbage(store);

  const bare = join(scratchDir(), 'fs');
  await exportTrees(store, run, bare);
  expect(gitIn(bare, 'cat-file', '--batch-all-objects', '--batch')).not.toContain('private');
  await restoreSaved(store, id);
  expect(statSync(join(root, 'made')).mode & 0o777).toBe(0o600);
  await removeRuns(store, [run]);
  await expect(restoreSaved(store, id)).rejects.toThrow(/No files are saved as undo_/);
});

test("an unrecorded pane's spell of work is undone as a prompt, but for what changed while it waited", async () => {
  const store = scratchStore();
  const root = writeFiles(scratchDir(), FILES);
  configure(store.home, '[snapshots]\nall_panes = true\n');
  const follower = followSpells(store, 'socket', (error) => expect.fail(String(error)));
  const pane = { socket: 'socket', paneId: 'p', terminalId: 't', pid: 1, label: 'amp', agent: 'amp', cwd: root };
  follower.observe([], Date.now());
  // A wait counts once it has lasted a while, so the watcher's clock is moved ahead.
  const steps = [
    ['working', 0, `${setLine('a', 1, 'agent')}; rm src/c`],
    ['blocked', 0, 'echo mine > notes'],
    ['working', 1500, 'true'],
    ['idle', 1500, 'echo mine >> a'],
  ];
  for (const [state, ahead, command] of steps) {
    follower.observe([{ key: 'amp', cwd: root, pane, link: 'none', runId: null, state }], Date.now() + ahead);
    await follower.settled().then(tick);
    sh(root, command);
    await tick();
  }
  await follower.close();

  expect((await undoPrompt(store, resolveRun(store, 'last', root))).skipped).toEqual(['notes']);
  expect(contents(root)).toEqual({ ...FILES, a: `${FILES.a}mine\n`, notes: 'mine\n' });
});

test('bad input is refused with a remedy', async () => {
  const { user, root, agent } = userAtWork(FILES);
  await agent.prompt('Only look', 'ls');
  await tick().then(agent.end);
  const lines = ['undo', 'undo p9', 'undo last a', 'undo undo_1', 'undo undo_1 p1', 'undo -- /etc', `take ${agent.id}`];

  const errors = await Promise.all(lines.map((line) => user.json(line.split(' '))));

  expect(errors.map(({ error }) => error.code)).toEqual(
    'nothing-to-undo no-such-prompt usage no-such-undo usage usage not-a-fork'.split(' '),
  );
  expect(contents(root)).toEqual(FILES);
});

test("a conflict names another agent's later prompt, until that is undone", async () => {
  const { store, root, agent } = userAtWork(FILES);
  const other = workingAgent(store, root, { agent: 'codex' });
  await other.prompt('Earlier', setLine('a', 20, 'earlier'));
  await agent.prompt('One', setLine('a', 1, 'one'));
  await other.prompt('Elsewhere', setLine('b', 1, 'elsewhere'));
  await other.prompt('Two', setLine('a', 1, 'two'));
  const [run, theirs] = [await agent.end(), await other.end()];

  expect(await undoPrompt(store, run)).toMatchObject({
    conflicts: ['a'],
    warnings: [`p3 of codex, “Two”, changed a later. To undo that first: herdlens undo ${theirs.id} p3`],
  });
  await undoPrompt(store, theirs, { prompt: 'p3' });
  expect(await undoPrompt(store, run)).toMatchObject({ conflicts: [], files: [{ path: 'a' }] });
});
