import { existsSync, readdirSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { usage } from '#server/ledger/usage.ts';
import { EVENT_KINDS } from '#server/model/event.ts';
import { readRequest } from '#server/store/content.ts';
import { readEvents } from '#server/store/events.ts';
import { getRun } from '#server/store/runs.ts';
import { turnsOfRun } from '#server/store/turns.ts';
import { showRun } from '#src/review/show.ts';
import { subjectOf } from '#src/share/graph/chain.ts';
import { graphOf } from '#src/share/graph/graph.ts';
import { exportTrace, streamTrace } from '#src/share/trace/export.ts';
import { readTraceFolder, writeFiles, writeTraceFolder } from '#src/share/trace/folder.ts';
import { importTrace } from '#src/share/trace/import.ts';
import { allBytesIn } from '#test/support/capture.ts';
import { scratchDir, scratchStore } from '#test/support/scratch.ts';
import {
  chatRequest,
  chatResponse,
  FAILING_RUN,
  SHARED,
  schemaFaults,
  TRACE_ID,
  traceOf,
} from '#test/support/traces.ts';

const bring = (store, files, options = {}) => importTrace(store, files, { cwd: '/srv/shop', ...options });
const kindsIn = (store) => readEvents(store, TRACE_ID).map(({ kind }) => kind);

test.runIf(SHARED)("the format's own example gives its published figures", async () => {
  const store = scratchStore();
  const result = await bring(store, readTraceFolder(join(SHARED, 'replay/traces/run_9f2c14a03b71')));
  const run = getRun(store, result.runId);
  const graph = graphOf(store, run);

  expect(result).toMatchObject({ integrity: 'verified', runs: 1, turns: 5, skipped: 0 });
  expect(run).toMatchObject({ kind: 'trace', agent: 'claude', exitCode: 1, totals: { input: 40350, output: 934 } });
  expect(graph.nodes).toHaveLength(26);
  expect(graph.edges.map(({ kind }) => kind)).toEqual(Array(18).fill('recorded'));
  expect(subjectOf(graph).seq).toBe(16);
  expect(schemaFaults(await exportTrace(store, run))).toEqual([]);
});

test("a recorder's trace keeps its seqs and bodies, and is none of the user's spend", async () => {
  const store = scratchStore();
  await bring(store, traceOf(FAILING_RUN));

  expect(kindsIn(store)).toEqual(FAILING_RUN.map(([type]) => type));
  const [first] = turnsOfRun(store, TRACE_ID);
  expect(readRequest(store, first).body.toString()).toBe(FAILING_RUN[2][2].payload);
  expect(first.endedAt - first.startedAt).toBe(1500);
  expect(showRun(store, getRun(store, TRACE_ID))).toMatchObject({
    project: '/srv/shop',
    args: ['node', 'agent.mjs'],
    title: expect.stringContaining('Mend the test.'),
    totals: { turns: 2, input: 16, output: 2 },
    warnings: expect.arrayContaining([expect.objectContaining({ kind: 'failed-check', seq: 6 })]),
  });
  expect(usage(store, {}).totals.turns).toBe(0);
});

test("a killed recorder's trace is read as far as it goes, past unknown types and missing attrs", async () => {
  const store = scratchStore();
  const events = [
    ['run.start'],
    ['hologram.sent', { to: 'mars' }],
    ['model.request'],
    ['model.response'],
    ['tool.call'],
  ];
  const files = traceOf([...events, ['model.request']], { sealed: false, tail: '{"seq":6,"ts":"2026' });

  expect(await bring(store, files)).toMatchObject({ integrity: 'unsealed', turnsWithUsage: 0, turns: 2, skipped: 2 });
  expect(kindsIn(store).slice(0, 5)).toEqual(['run.start', 'note', 'model.request', 'model.response', 'tool.call']);
  expect(turnsOfRun(store, TRACE_ID)).toMatchObject([{ outcome: 'done', usage: null }, { outcome: 'interrupted' }]);
});

test('an old fork, which has no run.start, keeps its parent', async () => {
  const store = scratchStore();
  const parent = { parent_run: 'run_abcdef', fork_point: 13 };
  const events = [['fork', parent], chatRequest([]), chatResponse({ content: 'ok' }), ['run.end', { exit_code: 3 }]];
  await bring(store, traceOf(events, { manifest: { ...parent, fork_model: 'm' } }));

  expect(getRun(store, TRACE_ID)).toMatchObject({ exitCode: 3, parent: { runId: 'run_abcdef', seq: 13, model: 'm' } });
  expect(kindsIn(store)).toEqual(['run.start', 'fork', 'model.request', 'model.response', 'run.end']);
});

test('a secret is redacted wherever a trace has it', async () => {
  const store = scratchStore();
  const secret = 'sk-ant-api03-Zq8Lw3Xk9Vb2Nm7Rt5Yp1Hs6Df4Gj0Ac';
  const events = [...FAILING_RUN, ['note', { said: secret }]];
  const leaky = JSON.parse(JSON.stringify(events).replace(/Mend|npm test|private/g, ` ${secret} `));
  await bring(store, traceOf(leaky, { manifest: { argv: ['exec', secret] } }));

  const exported = await exportTrace(store, getRun(store, TRACE_ID));
  expect(allBytesIn(store.home.dataDir) + Buffer.concat([...exported.values()])).not.toContain(secret);
});

const blobIn = (files) => [...files.keys()].find((path) => path.startsWith('blobs/'));
const changed = (change) => () => {
  const files = traceOf(FAILING_RUN);
  change(files);
  return files;
};
const rewritten = (path, edit) => changed((files) => files.set(path, Buffer.from(edit(String(files.get(path))))));

test.each([
  ['changed events', rewritten('events.jsonl', (text) => text.replace('Bash', 'Rash')), /events.jsonl does not match/],
  ['converted line ends', rewritten('events.jsonl', (text) => text.replaceAll('\n', '\r\n')), /line endings/],
  ['a changed blob', changed((files) => files.set(blobIn(files), Buffer.from('"x"'))), /blobs.* does not match/],
  ['a missing blob', changed((files) => files.delete(blobIn(files))), /it has no blobs/],
  [
    'a path that leaves it',
    changed((files) => files.set('fs/objects/../../../x', Buffer.from(''))),
    /not a path inside/,
  ],
  [
    'a blob name that leaves it',
    () => traceOf([['note', {}, { payload: { $blob: 'sha256:../../x' } }]]),
    /not the name/,
  ],
  ['a path for an id', () => traceOf(FAILING_RUN, { manifest: { run_id: '../x' } }), /valid run_id/],
  ['a later format', () => traceOf(FAILING_RUN, { manifest: { schema_version: '1.0.0' } }), /Update herdlens/],
  ['borrowed snapshots', changed((files) => files.set('fs/objects/info/alternates', Buffer.from(''))), /another repo/],
  [
    'endless nesting',
    () => traceOf([], { tail: `{"seq":0,"type":"note","attrs":{"a":${'['.repeat(1e5)}${']'.repeat(1e5)}}}` }),
    /too deep/,
  ],
])('%s: refused, with nothing stored', async (_name, make, message) => {
  const store = scratchStore();
  await expect(bring(store, make())).rejects.toMatchObject({
    code: 'bad-trace',
    message: expect.stringMatching(message),
  });
  expect(store.value('SELECT (SELECT count(*) FROM runs) + (SELECT count(*) FROM pieces)')).toBe(0);
});

test('a folder with a link or an enormous file is refused unread', () => {
  const [linked, large] = [scratchDir(), scratchDir()];
  for (const folder of [linked, large]) writeFiles(folder, traceOf(FAILING_RUN));
  symlinkSync(large, join(linked, 'fs'));
  truncateSync(join(large, 'events.jsonl'), 5 * 1024 ** 3);

  expect(() => readTraceFolder(linked)).toThrow(/fs is a link/);
  expect(() => readTraceFolder(large)).toThrow(/events.jsonl is 5.0 GiB/);
});

test("a byte order mark, CRLF, blank lines and a recorder's working files change nothing", async () => {
  const [store, folder] = [scratchStore(), scratchDir()];
  const files = traceOf(FAILING_RUN, { sealed: false });
  writeFiles(folder, files);
  for (const name of ['manifest.json', 'events.jsonl']) {
    writeFileSync(join(folder, name), `\uFEFF${String(files.get(name)).replaceAll('\n', '\r\n\r\n')}`);
  }
  symlinkSync(folder, join(folder, 'shims'));

  expect(await bring(store, readTraceFolder(folder))).toMatchObject({ turns: 2, skipped: 0 });
});

test('a stored run is replaced only when asked, and is whole after a replacement that fails', async () => {
  const store = scratchStore();
  await bring(store, traceOf(FAILING_RUN));
  const shorter = traceOf([...FAILING_RUN.slice(0, 4), ['error', {}]]);

  expect(await bring(store, shorter)).toMatchObject({ status: 'exists', runs: 0 });
  store.exec(
    "CREATE TEMP TRIGGER fail BEFORE INSERT ON events WHEN NEW.kind = 'error' BEGIN SELECT RAISE(ABORT, 'full'); END",
  );
  await expect(bring(store, shorter, { replace: true })).rejects.toThrow('full');
  expect(kindsIn(store)).toHaveLength(FAILING_RUN.length);
  store.exec('DROP TRIGGER fail');
  expect(await bring(store, shorter, { replace: true })).toMatchObject({ status: 'replaced', turns: 1 });
  expect(getRun(store, TRACE_ID).totals.turns).toBe(1);
});

test('any events with any attrs can be shown and graphed, and come out again valid and the same', async () => {
  const [store, other] = [scratchStore(), scratchStore()];
  const names = [
    'name',
    'input',
    'path',
    'argv',
    'status',
    'tool_use_id',
    'input_tokens',
    'duration_ms',
    'rule',
    'herdlens',
    'id',
  ];
  const turnTypes = ['model.request', 'model.response', 'tool.call', 'tool.result'];
  const event = fc.tuple(
    fc.oneof(fc.constantFrom(...turnTypes), fc.constantFrom(...EVENT_KINDS, 'net.request', 'net.response')),
    fc.dictionary(fc.constantFrom(...names), fc.jsonValue({ maxDepth: 1 })),
    fc.record({ causes: fc.array(fc.nat(12)), payload: fc.oneof(fc.json(), fc.jsonValue()) }, { requiredKeys: [] }),
  );
  const property = fc.asyncProperty(fc.array(event, { minLength: 1, maxLength: 14, size: 'max' }), async (events) => {
    await bring(store, traceOf([...events.filter(([type]) => type !== 'run.end'), ['run.end']]), { replace: true });
    const run = getRun(store, TRACE_ID);
    const files = await exportTrace(store, run);
    await bring(other, files, { replace: true });

    expect(graphOf(store, run).nodes).toHaveLength(showRun(store, run).events.length);
    expect(schemaFaults(files)).toEqual([]);
    expect(kindsIn(other).sort()).toEqual(kindsIn(store).sort());
  });
  await fc.assert(property, { seed: 8, numRuns: 20 });
});

test('a folder is written and read one file at a time, and an export that fails leaves nothing', async () => {
  const [store, parent] = [scratchStore(), scratchDir()];
  const folder = join(parent, 'trace');
  await bring(store, traceOf(FAILING_RUN));
  const run = getRun(store, TRACE_ID) ?? expect.unreachable();
  const onDisk: boolean[] = [];
  await writeTraceFolder(folder, (addFile) =>
    streamTrace(store, run, (path, bytes) => {
      addFile(path, bytes);
      onDisk.push(existsSync(join(parent, String(readdirSync(parent)[0]), path)));
    }),
  );
  expect(onDisk).toEqual(Array(5).fill(true));

  const opened = readTraceFolder(folder);
  rmSync(join(folder, 'blobs'), { recursive: true });
  await expect(bring(scratchStore(), opened)).rejects.toThrow(/nothing was stored: it cannot be read/);

  const failing = writeTraceFolder(join(parent, 'other'), async (addFile) => {
    addFile('events.jsonl', Buffer.from('{}'));
    throw new Error('The store is gone.');
  });
  await expect(failing).rejects.toThrow('The store is gone.');
  expect(readdirSync(parent)).toEqual(['trace']);
});
