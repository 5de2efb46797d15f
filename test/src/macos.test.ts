// What herdlens does differently on macOS, or meets only there. See test/support/mac for how Linux imitates it.
import { closeSync, existsSync, openSync, readFileSync, renameSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { captureFile } from '#server/config/home.ts';
import { shellQuote } from '#server/model/format.ts';
import { recordingUser } from '#test/support/capture.ts';
import { HERDLENS, scratchUser } from '#test/support/cli.ts';
import { startHub } from '#test/support/hub.ts';
import { onMac } from '#test/support/mac/user.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { commitAll, writeFiles } from '#test/support/snapshots.ts';
import { userWithAgent } from '#test/support/stand-in-agent.ts';
import { codexThread, jsonl, transcriptHome } from '#test/support/transcripts.ts';
import { programUser, shell } from './replay/program.ts';

const DONE = { text: 'Done.' };

test('on a terminal, a SIGCHLD costs the launcher one start of ps', async () => {
  // A loop of starts would run for as long as the agent does.
  const agent = 'kill -CHLD $PPID; until [ -s ../ps.starts ]; do sleep 0.05; done; sleep 1; cp ../ps.starts seen';
  const user = onMac(userWithAgent(agent));
  user.beforeTool('ps');

  const launch = shellQuote(process.execPath, HERDLENS, 'claude');
  const options = { cwd: user.cwd, env: user.env, extendEnv: false, stdin: 'ignore' };
  await execa('script', ['-q', '/dev/null', '/bin/sh', '-c', launch], options);

  expect(readFileSync(join(user.cwd, 'seen')).length).toBeLessThan(4);
});

describe('a replay leaves the project alone', () => {
  function setUp() {
    const user = onMac(programUser());
    const project = join(user.root, 'Shop');
    renameSync(user.cwd, project);
    const run = (...args) => user.json(args, { cwd: project });
    return { user, run, typed: user.typedInLowerCase(project), log: join(project, 'log.txt') };
  }

  test('after cd in another case', async () => {
    const { user, run, typed, log } = setUp();
    user.env.PWD = typed;
    await user.provide([shell(`pwd; echo line >> ${typed}/log.txt`), DONE]);
    await run('record', 'exec', '--', 'node', 'agent.mjs', 'Go');

    expect(await run('replay')).toMatchObject({ verdict: 'reproduced', files: 'same' });
    expect(readFileSync(log, 'utf8')).toBe('line\n');
  });

  test('that a prompt names in another case', async () => {
    const { user, run, typed, log } = setUp();
    await user.provide([shell(`echo line >> ${typed}/log.txt`), DONE]);
    await run('record', 'exec', '--', 'node', 'agent.mjs', `Add to ${typed}/log.txt`);

    expect(await run('replay')).toMatchObject({ verdict: 'reproduced', files: 'same' });
    expect(readFileSync(log, 'utf8')).toBe('line\n');
  });
});

test('a project on another volume replays with its dependencies', async () => {
  const user = onMac(programUser());
  // As Apple's does, it makes the folder before it fails to clone a file.
  const copies = user.beforeTool('cp', `[ "$2" = -c ] && mkdir "$4" && echo 'Cross-device link' >&2 && exit 1`);
  writeFiles(user.cwd, { 'node_modules/dep.js': 'dependency\n' });
  await user.record([shell('cat node_modules/dep.js'), DONE]);

  expect(await user.json(['replay'])).toMatchObject({ verdict: 'reproduced' });
  expect(copies()).toBe(2);
});

test('a transcript that Codex holds open is followed', async () => {
  const user = onMac(scratchUser({ MAC_FSEVENTS: '1' }));
  const [home, thread] = [transcriptHome(scratchStore(user.home), user.userHome), codexThread()];
  const file = openSync(home.write(thread.path, [thread.opening(), thread.usage(10, 1).event]), 'a');
  onTestFinished(() => closeSync(file));
  await startHub(user);

  // All within the minute after which a rescan would find them anyway.
  for (const turns of [1, 2, 3]) {
    await vi.waitFor(() => expect(home.totals().turns).toBe(turns), 15_000);
    writeSync(file, jsonl([thread.usage(10, 1).event]));
  }
});

test("prompt gives an interactive agent a terminal through BSD's script", async () => {
  const body = JSON.stringify({ model: 'm', system: 'Be brief.', messages: [], tools: [{ name: 'save' }] });
  const call = `fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body: process.argv[1] })`;
  const agent = `case "$*" in *' -p '*) ;; *) [ -t 0 ] || exit 9 ;; esac; exec ${shellQuote(process.execPath, '-e', call, body)}`;

  const { prompts, error } = await onMac(userWithAgent(agent)).json(['system-prompt', 'claude']);

  expect(error).toBeUndefined();
  expect(prompts).toMatchObject([{ mode: 'headless' }, { mode: 'interactive', tools: 1 }]);
});

describe('the shell layer', () => {
  test('gives a $SHELL that works without quotes, and clears it away', async () => {
    const user = onMac(await recordingUser({ env: { SHELL: '/bin/bash' } }));
    const { runId } = await user.record(['exec', '--', '/bin/sh', '-c', 'echo $SHELL > shell; $SHELL -c "exit 3"']);

    expect(existsSync(join(user.userHome, 'Library/Application Support/herdlens/store.db'))).toBe(true);
    expect(user.events(runId, 'shell.result')).toMatchObject([{ exitCode: 3 }]);
    expect(existsSync(readFileSync(join(user.cwd, 'shell'), 'utf8').trim())).toBe(false);
  });

  test('leaves $SHELL alone where its stand-in would have a space in its path', async () => {
    const user = await recordingUser({ env: { SHELL: '/bin/bash' } });
    user.env.HERDLENS_HOME = join(user.root, 'my lens');
    expect(await user.record(['exec', '--', '/bin/sh', '-c', '$SHELL -c "exit 3"'])).toMatchObject({ exitCode: 3 });
  });

  test('reads output that goes to a file opened only for writing, as in Claude Code', async () => {
    const user = onMac(await recordingUser());
    // Not through a stub, which would keep the imitation from the shim.
    const shim = `HERDLENS_SHELL_STUBS= ${shellQuote(process.execPath, captureFile('shell-shim.cjs'))} "$HERDLENS_BASE_URL" . /bin/sh sh ''`;
    const { runId } = await user.record(['exec', '--', '/bin/sh', '-c', `${shim} -c 'echo out' >> output 2>&1`]);

    expect(user.events(runId, 'shell.result')).toMatchObject([{ payload: '{"stdout":"out\\n"}' }]);
  });
});

test("Apple's placeholder for git is never started, since each start opens a dialog", async () => {
  const user = onMac(await recordingUser());
  const cwd = join(commitAll(writeFiles(user.cwd, { 'app/a.txt': 'a' })), 'app');
  const starts = user.beforeTool('git');
  const [beside] = user.env.PATH.split(':');
  const select = (script) => writeFileSync(join(beside, 'xcode-select'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const record = () => user.record(['exec', '--', 'true'], { cwd });
  const remedy = expect.stringContaining('xcode-select --install');

  select('exit 2');
  expect(await record()).toMatchObject({ exitCode: 0, notices: expect.arrayContaining([remedy]) });
  expect((await user.run(['doctor'])).stdout).toEqual(remedy);
  expect(starts()).toBe(0);

  select(`echo ${shellQuote(writeFiles(join(user.root, 'tools'), { 'usr/bin/git': '' }))}`);
  expect((await record()).notices).not.toContainEqual(remedy);
  expect(starts()).toBeGreaterThan(0);
});
