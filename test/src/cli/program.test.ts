import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { HERDLENS, scratchUser } from '#test/support/cli.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';
import { programUser, shell } from '../replay/program.ts';

/** `"$@"` in the script is herdlens with these arguments. */
function inShell({ cwd, env }, script, ...args) {
  const words = ['-o', 'pipefail', '-c', script, 'bash', process.execPath, HERDLENS, ...args];
  return execa('bash', words, { cwd, env, extendEnv: false, reject: false, stdin: 'ignore' });
}

test('output that cannot be written is a failure, and a reader that has left is none', async () => {
  const user = scratchUser();

  const lost = await inShell(user, 'touch out; "$@" 1< out', 'usage', '--csv');
  const unread = await inShell(user, '"$@" | true', 'usage', '--csv');

  expect(lost).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/^herdlens: The output could not.*$/) });
  expect(unread).toMatchObject({ exitCode: 0, stderr: '' });
});

test('a replay whose reader has left still runs to its end', async () => {
  const user = programUser();
  await user.record([{ text: 'Done.' }]);

  expect(await inShell(user, '"$@" 2>&1 | true', 'replay')).toMatchObject({ exitCode: 0 });
  expect((await user.json(['list'])).runs[0]).toMatchObject({ kind: 'replay', exitCode: 0 });
});

test.each(['list --all', 'replay', 'record exec -- true'])('`%s` in a removed folder says so', async (line) => {
  const { exitCode, stderr } = await inShell(scratchUser(), 'mkdir a; cd a; rmdir ../a; "$@"', ...line.split(' '));

  expect(exitCode).toBe(1);
  expect(stderr).toBe('herdlens: The folder that you are in has been removed. Change to another, and try again.');
});

test('a CSV cell cannot reverse the text after it', async () => {
  const user = scratchUser();
  seedRun(scratchStore(user.home), { project: '/srv/a\u202Eb\u2066c' }).turn({});

  expect((await user.run(['usage', '--by', 'project', '--csv'])).stdout).toContain('/srv/a b c,');
});

test("an export replaces an earlier export or an empty file, and the user's own file only with --yes", async () => {
  const user = programUser();
  await user.record([shell('false'), { text: 'Done.' }]);
  const forms = [
    ['-o', 'a.html'],
    ['--card', 'a.svg'],
    ['--card', 'a.png'],
    ['--graph-card', 'a.gif'],
  ];

  for (const [flag, name] of forms) {
    const path = join(user.cwd, name);
    writeFileSync(path, 'My notes');
    expect((await user.json(['export', flag, name])).error).toMatchObject({ code: 'needs-consent' });
    expect(readFileSync(path, 'utf8')).toBe('My notes');
    expect(await user.json(['export', flag, name, '--yes'])).toMatchObject({ path });
    expect(await user.json(['export', flag, name])).toMatchObject({ path });
  }
  writeFileSync(join(user.cwd, 'empty'), '');
  expect((await user.run(['export', '-o', 'empty'])).exitCode).toBe(0);
});

test('compare asks about its card before it spends anything', async () => {
  const user = programUser();
  await user.record([{ text: 'Done.' }]);
  const provider = await user.provide([{ text: 'Done.' }]);
  writeFileSync(join(user.cwd, 'compare.svg'), '<svg xmlns="http://www.w3.org/2000/svg"/>');

  const { error } = await user.json(['compare', '--models', 'gpt-5.5', '--share']);

  expect([error.code, provider.requests]).toEqual(['needs-consent', []]);
});

test('a script is warned of an ending that promises another format', async () => {
  const user = programUser();
  await user.record([{ text: 'Done.' }]);

  expect((await user.run(['export', '--trace', 'a.zip'])).stderr).toContain('a.zip will be a folder, not a .zip file.');
  expect(statSync(join(user.cwd, 'a.zip')).isDirectory()).toBe(true);
});
