import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { AGENTS, agentUser, filesIn, REPRODUCED } from './session.ts';

const modelCalls = (requests) => requests.filter(({ kind }) => kind && kind !== 'prewarm');

test.each(AGENTS)("%s replays offline, and leaves the user's files, transcripts and spend alone", async (agent) => {
  const user = agentUser(agent);
  const { runId, requests } = await user.record([
    { thinking: 'The file comes first.', text: 'Writing.', shell: `echo hello > ${user.cwd}/hello.txt; pwd; date` },
    { shell: "sh -c 'echo boom >&2; exit 3'" },
    { text: 'Done.' },
  ]);
  writeFileSync(join(user.cwd, 'hello.txt'), 'changed since\n');
  const before = [filesIn(user.cwd), user.transcripts(), (await user.json(['usage'])).totals];

  const result = await user.json(['replay', runId, '--strict', '--keep']);

  expect(result).toMatchObject({ ...REPRODUCED, parent: runId, matchedExact: modelCalls(requests).length });
  expect(readFileSync(join(result.workspace, 'hello.txt'), 'utf8')).toBe('hello\n');
  expect([filesIn(user.cwd), user.transcripts(), (await user.json(['usage'])).totals]).toEqual(before);
  const { events } = await user.json(['events', result.runId]);
  const transports = events.filter(({ kind }) => kind === 'model.request').map(({ turn }) => turn.transport);
  expect(new Set(transports)).toEqual(new Set([agent === 'codex' ? 'websocket' : 'http']));
});

test.each(AGENTS)(
  "a killed replay of %s has not touched the user's files, and the next one clears up",
  async (agent) => {
    const user = agentUser(agent);
    const [gate, waiting] = [join(user.root, 'gate'), join(user.root, 'waiting')];
    const { runId } = await user.record([
      {
        shell: `rm ${user.cwd}/README.md; if [ -e ${gate} ]; then echo $PPID > ${waiting}; while [ -e ${gate} ]; do sleep 0.1; done; fi`,
      },
      { text: 'Done.' },
    ]);
    writeFileSync(join(user.cwd, 'README.md'), 'Written again.\n');
    writeFileSync(gate, '');

    const replay = user.run(['replay', runId], { detached: true, stdout: 'ignore', stderr: 'ignore' });
    await vi.waitFor(() => expect(existsSync(waiting)).toBe(true), 60_000);
    process.kill(-replay.pid, 'SIGKILL');
    await replay;
    rmSync(gate);

    expect(filesIn(user.cwd)).toEqual({ 'README.md': 'Written again.\n' });
    expect(await user.json(['replay', runId])).toMatchObject(REPRODUCED);
    expect(readdirSync(join(user.home.dataDir, 'workspaces'))).toEqual([]);
  },
);

test("Claude Code's parallel subagents each get their own answers, in the recorded order", async () => {
  const user = agentUser('claude');
  const parentSaid = new Set();
  const spawn = (name) => ({
    tool: {
      name: 'Agent',
      input: {
        description: name,
        prompt: `[stand-in child task] Write ${name}`,
        subagent_type: 'general-purpose',
        run_in_background: true,
      },
    },
  });
  const { runId, requests } = await user.record(({ kind, index, history }) => {
    const said = JSON.stringify(history);
    if (kind === 'main') {
      const step = said.includes('Waiting.')
        ? { text: 'Noted.' }
        : [spawn('slow'), spawn('quick'), { text: 'Waiting.' }][index];
      if (step.text) parentSaid.add(step.text);
      return step;
    }
    const name = /child task\] Write (\w+)/.exec(said)?.[1];
    if (said.includes('>> order.txt')) return { text: `Wrote ${name}.` };
    // Each idles until its turn, so only the order of the answers keeps the slow one behind.
    const isDue = parentSaid.has(name === 'quick' ? 'Waiting.' : 'Noted.');
    return isDue ? { shell: `echo ${name} >> order.txt` } : { shell: 'true', delayMs: 50 };
  });
  expect(readFileSync(join(user.cwd, 'order.txt'), 'utf8')).toBe('quick\nslow\n');

  expect(await user.json(['replay', runId])).toMatchObject({ ...REPRODUCED, served: modelCalls(requests).length });
});

test.each(AGENTS)('a %s run that resumed a session replays without it', async (agent) => {
  const user = agentUser(agent);
  await user.record('edit');
  const { events } = await user.json(['events', 'last']);
  const { sessionId } = events.find(({ turn }) => turn?.lane.kind === 'main').turn;
  const flags = user.argv.slice(1, -1);
  const words =
    agent === 'codex' ? [...flags, 'resume', sessionId, 'Once more'] : ['--resume', sessionId, ...flags, 'Once more'];
  const { runId } = await user.record([{ shell: 'echo again >> hello.txt' }, { text: 'Done again.' }], words);
  const transcripts = user.transcripts().map((name) => readFileSync(join(user.userHome, name), 'utf8'));

  const result = await user.json(['replay', runId]);

  expect(result).toMatchObject(REPRODUCED);
  expect(result.notes.join().includes('earlier conversation')).toBe(agent !== 'claude');
  expect(user.transcripts().map((name) => readFileSync(join(user.userHome, name), 'utf8'))).toEqual(transcripts);
});

test('Codex writes to a process whose id is new in the replay', async () => {
  const user = agentUser('codex');
  const exec = (call) => ({ tool: { name: 'exec', input: `text(await tools.${call})` } });
  const { runId } = await user.record(({ kind, index, history }) => {
    const id = /session_id\\*":(\d+)/.exec(JSON.stringify(history))?.[1];
    const steps = [
      exec('exec_command({ cmd: "read line; echo $line > got.txt", tty: true, yield_time_ms: 300 })'),
      exec(`write_stdin({ session_id: ${id}, chars: "hi\\n", yield_time_ms: 20000 })`),
      { text: 'Done.' },
    ];
    return kind === 'main' && steps[index];
  });
  expect(filesIn(user.cwd)).toMatchObject({ 'got.txt': 'hi\n' });

  expect(await user.json(['replay', runId])).toMatchObject(REPRODUCED);
});
