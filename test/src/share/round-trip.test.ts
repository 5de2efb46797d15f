import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readEvents } from '#server/store/events.ts';
import { getRun } from '#server/store/runs.ts';
import { anonymousHeaders, anonymousRequest, anonymousResponse } from '#src/share/trace/export/anonymous.ts';
import { exportTrace } from '#src/share/trace/export.ts';
import { writeFiles } from '#src/share/trace/folder.ts';
import { sha256 } from '#src/share/trace/format.ts';
import { importTrace } from '#src/share/trace/import.ts';
import { allBytesIn } from '#test/support/capture.ts';
import { scratchUser } from '#test/support/cli.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';
import { chatRequest, chatResponse, linesOf, schemaFaults, TRACE_ID, traceIn, traceOf } from '#test/support/traces.ts';
import { CLIENT, programUser, shell } from '../replay/program.ts';

const SECRET = 'sk-ant-api03-Zq8Lw3Xk9Vb2Nm7Rt5Yp1Hs6Df4Gj0Ac';

test('a run goes to somebody else with its files, and there it has the same graph and replays exactly', async () => {
  const [sender, reader] = [programUser(), scratchUser()];
  const steps = [shell('echo hello > hello.txt'), shell('cat hello.txt; exit 3'), { text: `The key is ${SECRET}.` }];
  const { runId } = await sender.record(steps);
  const folder = join(sender.root, 'trace');

  const { stdout, stderr } = await sender.run(['export', runId, '--trace', folder, '--fs', '--json']);
  const files = traceIn(folder);

  expect(JSON.parse(stdout).path).toBe(folder);
  expect(stderr).toMatch(/1 secret redacted[\s\S]*are not redacted/);
  expect(schemaFaults(files)).toEqual([]);
  expect(JSON.parse(files.get('manifest.json')).integrity.events_sha256).toBe(sha256(files.get('events.jsonl')));
  expect(allBytesIn(folder)).not.toContain(SECRET);
  expect((await sender.json(['export', '--trace', folder])).error.code).toBe('folder-not-empty');
  expect((await sender.run(['export', '--trace', folder])).stderr).toMatch(/^[^\n]*nothing was written[^\n]*\n?$/);

  expect(await reader.json(['import', '--trace', folder])).toMatchObject({ runId, runs: 1, turns: 3, skipped: 0 });
  const [theirs, ours] = await Promise.all([reader.json(['graph']), sender.json(['graph'])]);
  expect(theirs).toEqual(ours);
  const change = ours.nodes.find(({ kind }) => kind === 'fs.change');
  expect(ours.edges).toContainEqual(expect.objectContaining({ to: change.seq, kind: 'inferred' }));

  expect((await reader.json(['replay'])).error.message).toContain('node agent.mjs');
  const replayed = await reader.json(['replay', '--yes', '--strict', '--keep']);
  expect(replayed).toMatchObject({ verdict: 'reproduced', matchedExact: 3, files: 'same', exitCode: 0 });
  expect(readFileSync(join(replayed.workspace, 'hello.txt'), 'utf8')).toBe('hello\n');
});

test('a run from a .herdlens file is asked about, and can be forked onto other models, and the comparison drawn as a card', async () => {
  const user = programUser();
  const { runId } = await user.record([shell('echo one > one.txt'), { text: 'Done.' }]);
  await user.json(['export', '-o', '../bug.herdlens', '--fs']);
  expect(await user.json(['import', '../bug.herdlens', '--force'])).toMatchObject({ status: 'replaced', turns: 2 });
  expect((await user.json(['replay'])).error.code).toBe('needs-consent');
  await user.provide(() => ({ text: 'Done.' }));

  const flags = ['--from', await user.seqAfter(runId, 1), '--models', 'gpt-5.5', '--verify', 'test -f one.txt'];
  const { results } = await user.json(['compare', runId, ...flags, '--share', '--yes']);

  expect(results).toMatchObject([{ verdict: 'pass' }]);
  expect(readFileSync(join(user.cwd, 'compare.svg'), 'utf8')).toMatch(/gpt-5\.5[\s\S]*✓ pass/);
});

test("another recorder's trace replays in a copy of the reader's folder", async () => {
  const user = scratchUser();
  const events = [
    ['run.start'],
    chatRequest([{ role: 'user', content: 'hi' }]),
    chatResponse({ content: 'ok' }),
    ['run.end'],
  ];
  writeFiles(join(user.root, 'trace'), traceOf(events));
  writeFileSync(join(user.cwd, 'agent.mjs'), `${CLIENT} process.exit((await ask(user('hi'))) === 'ok' ? 0 : 1);`);

  await user.json(['import', '--trace', '../trace']);

  expect(await user.json(['replay', '--yes'])).toMatchObject({ matchedExact: 1, unmatched: 0, exitCode: 0 });
});

test('a trace with placeholders matches the real secrets and says that it is inexact, and its replay stays foreign', async () => {
  const user = scratchUser();
  const events = [
    chatRequest([{ role: 'user', content: 'Use <secret:high_entropy:0a1b2c3d> now' }]),
    chatResponse({ content: 'ok' }),
  ];
  writeFiles(join(user.root, 'trace'), traceOf(events));
  writeFileSync(join(user.cwd, 'agent.mjs'), `${CLIENT} await ask(user('Use Zq8Lw3Xk9Vb2Nm7Rt5Yp now'));`);
  await user.json(['import', '--trace', '../trace']);

  const { runId, ...replayed } = await user.json(['replay', '--yes']);

  expect(replayed).toMatchObject({ verdict: 'reproduced', matchedExact: 1 });
  expect(replayed.notes).toContainEqual(expect.stringContaining('inexact'));
  await user.json(['rm', TRACE_ID, '--yes']);
  for (const command of ['replay', 'fork'])
    expect((await user.json([command, runId])).error.code).toBe('needs-consent');
});

test('overlapping calls are paired by position in the trace, and are back in their own order after it', async () => {
  const [store, other] = [scratchStore(), scratchStore()];
  const run = seedRun(store);
  run.turn({ model: 'slow', open: true });
  run.turn({ model: 'quick', lane: { kind: 'subagent', id: 'a', label: 'Explore' } });
  run.apply({ op: 'event', at: 1, event: { kind: 'net.call', method: 'HEAD', path: '/', status: 200, durationMs: 1 } });
  run.apply({ op: 'run', run });
  run.end();
  const files = await exportTrace(store, getRun(store, run.id));
  await importTrace(other, files, { cwd: '/' });

  const calls = linesOf(files).filter(({ type }) => type.startsWith('model.'));
  expect(calls.map(({ attrs }) => attrs.model)).toEqual(['slow', 'slow', 'quick', 'quick']);
  const outline = (from) =>
    readEvents(from, run.id).map(({ seq, kind, turn }) => [seq, kind, turn?.lane, turn?.outcome]);
  expect(outline(other)).toEqual(outline(store));
});

test('what names a person or a machine is dropped, and what names a lane is kept', () => {
  const turn = JSON.stringify({ session_id: 's1', installation_id: 'WHO', workspaces: { WHO: {} } });
  const headers = anonymousHeaders([
    ...['chatgpt-account-id', 'x-grok-agent-id', 'x-codex-installation-id'].map((name) => [name, 'WHO']),
    ['User-Agent', 'codex/1.0 (WHO 12; x86_64)'],
    ['x-codex-turn-metadata', turn],
  ]);
  const request = anonymousRequest(
    JSON.stringify({
      ...{
        user: 'WHO',
        safety_identifier: 'WHO',
        client_metadata: { 'x-codex-installation-id': 'WHO', 'x-codex-turn-metadata': turn },
      },
      metadata: { user_id: JSON.stringify({ device_id: 'WHO', account_uuid: 'WHO', session_id: 's1' }) },
    }),
  );
  const response = anonymousResponse(
    '{"input":{"user":"kept"},"safety_identifier":"WHO","usage":{"a":{}},"user":"WHO"}',
  );

  const all = JSON.stringify([headers, request, response]);
  expect(all).not.toContain('WHO');
  expect(all.match(/s1|kept/g)).toEqual(['s1', 's1', 's1', 'kept']);
});
