import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withStore } from '../../../../server/store/settle.ts';
import { replay } from '../../../../src/runs/replay/replay.ts';
import { CLIENT, programUser, shell } from './program.ts';

const REPRODUCED = { verdict: 'reproduced', findings: [], unmatched: 0, liveCalls: 0, files: 'same', exitCode: 0 };
const DONE = { text: 'Done.' };

/** Runs the function that the command line calls, which spares a process. */
const again = ({ home, cwd, env }, run, options = {}) => replay({ home, cwd, env, run, ...options });

test('paths, temp folders and secrets all carry over, and no key is needed', async () => {
  const user = programUser();
  const secret = 'sk-ant-api03-Zq8Lw3Xk9Vb2Nm7Rt5Yp1Hs6Df4Gj0Ac';
  const { runId } = await user.record(
    ({ index, history }) => {
      const temp = /\S*tmp\.\w+/.exec(history[3]?.content)?.[0];
      const commands = [
        `mktemp -d ${user.root}/tmp.XXXXXXXXXX`,
        `echo ${user.cwd} ${secret} > ${user.cwd}/where.txt; rmdir ${temp}; date`,
      ];
      return commands[index] ? shell(commands[index]) : DONE;
    },
    { prompt: `Use ${secret}` },
  );
  rmSync(join(user.cwd, 'where.txt'));
  user.env.OPENAI_API_KEY = undefined;

  const result = await user.json(['replay', '--strict', '--keep']);

  expect(result).toMatchObject({ ...REPRODUCED, mode: 'exact', parent: runId, matchedExact: 3 });
  expect(readFileSync(join(result.workspace, 'where.txt'), 'utf8')).toBe(`${result.workspace} ${secret}\n`);
  expect(existsSync(join(user.cwd, 'where.txt'))).toBe(false);
  expect((await user.json(['list'])).runs).toMatchObject([
    { id: result.runId, parent: runId, costUsd: null },
    { id: runId },
  ]);
});

test('a project that was reached through a link is left alone under that name too', async () => {
  const user = programUser();
  user.env.PWD = join(user.root, 'link');
  symlinkSync(user.cwd, user.env.PWD);
  const { runId } = await user.record([shell(`pwd; echo line >> ${user.env.PWD}/log.txt`), DONE]);

  const first = await again(user, runId);

  expect([first, await again(user, first.runId)]).toMatchObject([REPRODUCED, REPRODUCED]);
  expect(readFileSync(join(user.cwd, 'log.txt'), 'utf8')).toBe('line\n');
});

test('a changed tool result and changed final files are reported with diffs, and fail --strict', async () => {
  const user = programUser();
  const outside = join(user.root, 'weather.txt');
  writeFileSync(outside, 'sunny\n');
  const { runId } = await user.record([shell(`tee copy.txt < ${outside}`), DONE]);
  writeFileSync(outside, 'raining\n');

  const result = await again(user, runId, { trace: false });

  expect(result).toMatchObject({
    runId: null,
    verdict: 'diverged',
    files: 'different',
    served: 2,
    matchedExact: 1,
    exitCode: 0,
  });
  expect(result.findings.map(({ diff }) => diff)).toEqual(Array(2).fill(expect.stringContaining('-sunny\n+raining')));
  expect(existsSync(result.workspace)).toBe(false);
  expect((await user.json(['list'])).runs).toHaveLength(1);
  const { exitCode, stdout } = await user.run(['replay', '--strict']);
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining('The final files differ: copy.txt')]);
});

test('a request with no match stops the run, --loose lets it go live, and unused turns fail', async () => {
  const user = programUser();
  const questions = join(user.root, 'questions.txt');
  writeFileSync(questions, 'one two');
  const source = `${CLIENT} for (const word of fs.readFileSync('${questions}', 'utf8').split(' ')) await ask(user(word)).catch(() => new Promise((wake) => setTimeout(wake, 100_000)));`;
  const { runId } = await user.record([DONE], { source });
  const provider = await user.provide([DONE]);

  writeFileSync(questions, 'one three');
  const stopped = await again(user, runId);
  expect(stopped).toMatchObject({ verdict: 'failed', served: 1, unmatched: 1, exitCode: 1 });
  expect(stopped.findings[0].diff).toContain('-user: two\n+user: three');
  expect(provider.requests).toEqual([]);

  expect(await again(user, runId, { loose: true })).toMatchObject({
    verdict: 'diverged',
    served: 1,
    liveCalls: 1,
    exitCode: 0,
  });
  expect(provider.requests).toHaveLength(1);

  writeFileSync(questions, 'one');
  expect(await again(user, runId)).toMatchObject({ verdict: 'failed', unused: 1, unmatched: 0, exitCode: 1 });
});

test('--in-place runs in the files as they are, and a run with no snapshots runs in a copy of them', async () => {
  const user = programUser();
  const { runId } = await user.record([shell('echo line >> log.txt'), DONE], { flags: ['--no-fs'] });

  const copied = await again(user, runId, { keep: true });
  expect(copied).toMatchObject({ verdict: 'reproduced', files: 'unchecked' });
  expect(readFileSync(join(copied.workspace, 'log.txt'), 'utf8')).toBe('line\nline\n');
  expect(readFileSync(join(user.cwd, 'log.txt'), 'utf8')).toBe('line\n');

  expect(await again(user, runId, { inPlace: true })).toMatchObject({ workspace: user.cwd });
  expect(readFileSync(join(user.cwd, 'log.txt'), 'utf8')).toBe('line\nline\n');
});

test('a program in an ignored folder replays, with the token counts that it asks for', async () => {
  const user = programUser();
  const count = "(await post('/count_tokens', {})).input_tokens";
  mkdirSync(join(user.cwd, 'dist'));
  writeFileSync(join(user.cwd, '.gitignore'), 'dist\n');
  writeFileSync(join(user.cwd, 'dist/main.mjs'), "import './work.mjs';");
  writeFileSync(join(user.cwd, 'dist/work.mjs'), `${CLIENT} await ask(user(String(${count})));`);
  const provider = await user.provide([DONE]);
  const { runId } = await user.json(['record', 'exec', '--', 'node', 'dist/main.mjs']);
  await provider.close();

  expect(Number(provider.requests.at(-1).body.messages[0].content)).toBeGreaterThan(0);
  expect(await again(user, runId)).toMatchObject({ ...REPRODUCED, matchedExact: 1 });
});

test('the commands are listed first, a refusal runs none of them, and a trace needs a yes', async () => {
  const user = programUser();
  const command = `echo ran >> ${user.root}/outside.txt`;
  const { runId } = await user.record([shell(command), DONE]);
  const questions = [];

  const refused = again(user, runId, { confirm: (question) => !questions.push(question) });

  await expect(refused).rejects.toMatchObject({ code: 'declined' });
  expect(questions).toEqual([expect.stringContaining(`$ ${command}`)]);

  await withStore(user.home, (store) => store.run("UPDATE runs SET kind = 'trace'"));
  await expect(again(user, runId)).rejects.toMatchObject({ code: 'declined' });
  const message = expect.stringContaining("node agent.mjs 'Do the job'");
  expect(await user.json(['replay', runId])).toEqual({ error: { code: 'needs-consent', message } });
  expect(readFileSync(join(user.root, 'outside.txt'), 'utf8')).toBe('ran\n');
});
