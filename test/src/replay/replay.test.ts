import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import { withStore } from '#server/store/with-store.ts';
import { replay } from '#src/replay/replay.ts';
import { listening } from '#test/support/capture.ts';
import { startHub } from '#test/support/hub.ts';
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

test('what another live run changed in the same folder does not count against a replay', async () => {
  const user = programUser();
  const theirs = join(user.cwd, 'theirs.txt');
  const script = 'touch ../ready; read word; echo $word > theirs.txt; touch ../written; read end';
  const other = user.run(['record', 'exec', '--', 'sh', '-c', script], { stdin: 'pipe' });
  await vi.waitFor(() => expect(existsSync(join(user.root, 'ready'))).toBe(true), 30_000);
  const { runId } = await user.record(({ index }) => {
    if (index > 0) return DONE;
    other.stdin.write('theirs\n');
    return shell(`until [ -e ${user.root}/written ]; do sleep 0.1; done`);
  });
  other.stdin.end('\n');
  await other;
  expect((await user.json(['diff', runId])).files).toMatchObject([{ path: 'theirs.txt', shared: true }]);

  const result = await again(user, runId, { strict: true, keep: true });

  expect(result).toMatchObject(REPRODUCED);
  expect([theirs, join(result.workspace, 'theirs.txt')].map(existsSync)).toEqual([true, false]);
});

test('rerank calls are answered by their content, in any order, and a new one stops the replay', async () => {
  const user = programUser();
  const asked = [];
  const reranker = createServer(async (request, response) => {
    const { query, documents } = await json(request);
    asked.push(query);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ results: [{ index: documents.indexOf(query) }] }));
  });
  user.env.RERANK_URL = `http://127.0.0.1:${await listening(reranker)}`;
  user.env.HERDLENS_BASE_URL_VARS = 'RERANK_URL';
  const source = `${CLIENT} const best = {};
    for (const query of process.env.QUERIES) {
      const body = JSON.stringify({ query, documents: ['a', 'b', 'c'] });
      best[query] = (await (await fetch(process.env.RERANK_URL + '/rerank', { method: 'POST', body })).json()).results[0].index;
    }
    await ask(user('a is ' + best.a + ', b is ' + best.b));`;
  user.env.QUERIES = 'ab';
  const { runId, requests } = await user.record([DONE], { source });
  expect(requests[0].body.messages[0].content).toBe('a is 0, b is 1');

  user.env.QUERIES = 'ba';
  expect(await again(user, runId)).toMatchObject({ ...REPRODUCED, retrievals: 2, matchedExact: 1 });

  user.env.QUERIES = 'ac';
  const stopped = await again(user, runId);
  expect(stopped).toMatchObject({ verdict: 'failed', retrievals: 1, unmatched: 1 });
  expect(stopped.failure).toContain('/rerank is not in the recording');
  expect(asked).toEqual(['a', 'b']);
});

test("--ui opens the replay's own run, and --worktree names the default", async () => {
  const user = programUser();
  const { runId: parent } = await user.record([shell('echo line >> log.txt'), DONE]);
  await startHub(user);
  const browser = join(user.root, 'browser');
  writeFileSync(browser, '#!/bin/sh\nprintf %s "$1" > "$0.url"\n', { mode: 0o755 });

  const result = await user.json(['replay', parent, '--worktree', '--ui'], { env: { BROWSER: browser } });

  expect(result).toMatchObject({ ...REPRODUCED, parent });
  const shown = await vi.waitFor(() => new URL(readFileSync(`${browser}.url`, 'utf8')), 20_000);
  expect(shown.hash).toBe(`#/sessions?run=${result.runId}`);
  expect(readFileSync(join(user.cwd, 'log.txt'), 'utf8')).toBe('line\n');
});

test("a program's run with an edited request replays, though the program knows nothing of the edit", async () => {
  const user = programUser();
  await user.provide([{ text: 'Four.' }]);
  const hub = await startHub(user);
  const wait = "while (!fs.existsSync('../armed')) await new Promise((done) => setTimeout(done, 20));";
  writeFileSync(
    join(user.cwd, 'agent.mjs'),
    `${CLIENT} if (process.env.WAITS) { ${wait} } await ask(user('say three'));`,
  );
  const soon = (check) => vi.waitFor(check, 50_000);
  const recorded = user.json(['record', 'exec', '--', 'node', 'agent.mjs'], { env: { WAITS: '1' } });
  const runId = await soon(async () => (await user.json(['list'])).runs[0].id);
  await soon(async () => expect(await hub.api(`/runs/${runId}/intercept?hold=all`, { method: 'PUT' })).toEqual({}));
  writeFileSync(join(user.root, 'armed'), '');
  const held = await soon(async () => `/runs/${runId}/held/${(await hub.api('/pulse')).armed[0].held[0].id}`);
  await hub.api(`${held}/send`, { method: 'POST', body: (await hub.api(held)).body.replace('three', 'four') });

  expect(await again(user, (await recorded).runId)).toMatchObject({ ...REPRODUCED, matchedExact: 1 });
});

test('a script outside the project is run from where it is, and is named once it is gone', async () => {
  const user = programUser();
  const script = join(user.root, 'outside.mjs');
  writeFileSync(script, `${CLIENT} await ask(user('Hello'));`);
  await user.provide([DONE]);
  const { runId } = await user.json(['record', 'exec', '--', 'node', '../outside.mjs']);

  expect(await again(user, runId)).toMatchObject(REPRODUCED);
  rmSync(script);
  expect((await again(user, runId)).notes).toContainEqual(
    expect.stringMatching(/^outside\.mjs was outside the project/),
  );
});
