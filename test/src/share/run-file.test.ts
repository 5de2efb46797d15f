import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { readRequest } from '#server/store/content.ts';
import { getRun } from '#server/store/runs.ts';
import { turnsOfRun } from '#server/store/turns.ts';
import { exportRun } from '#src/share/export.ts';
import { openSharedRun } from '#src/share/open-run.ts';
import { packRunFile, unpackRunFile } from '#src/share/run-file.ts';
import { packArchive } from '#src/share/trace/archive.ts';
import { writeFiles } from '#src/share/trace/folder.ts';
import { importTrace } from '#src/share/trace/import.ts';
import { fromJsonString, toJsonString } from '#src/share/trace/json-string.ts';
import { TextWriter, textReader } from '#src/share/trace/texts.ts';
import { allBytesIn } from '#test/support/capture.ts';
import { scratchUser } from '#test/support/cli.ts';
import { promptedRun } from '#test/support/prompts.ts';
import { scratchDir, scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';
import { chatRequest, chatResponse, FAILING_RUN, TRACE_ID, traceOf } from '#test/support/traces.ts';
import { smallRun } from '../teams/support.ts';

const bring = async (store, path) => importTrace(store, openSharedRun(path), { cwd: '/srv/shop' });
const sha256 = (bytes) => createHash('sha256').update(bytes).digest();

function fileOf(bytes, name = 'bug.herdlens') {
  const path = join(scratchDir(), name);
  writeFileSync(path, bytes);
  return path;
}

function sealed(content, version = 1) {
  const start = Buffer.concat([Buffer.from(`herdlens run ${version}\n`), brotliCompressSync(content)]);
  return Buffer.concat([start, sha256(start)]);
}

const withRanges = ($ranges, texts = Buffer.from('text')) =>
  packRunFile(
    traceOf([], { tail: JSON.stringify({ seq: 0, type: 'note', payload: { $ranges } }) }).set('texts', texts),
  );

test('a conversation is in the file once, as the manual describes, and each request comes back byte for byte', async () => {
  const [store, other] = [scratchStore(), scratchStore()];
  const messages = Array.from({ length: 60 }, (_, at) => ({
    role: at % 2 ? 'assistant' : 'user',
    content: `é ${Array.from({ length: 200 }, (_, word) => (at * 7919 + word ** 3) % 10_007).join(' ')}`,
  }));
  const requests = Array.from({ length: 30 }, (_, turn) => chatRequest(messages.slice(0, 2 * turn + 1)));
  await importTrace(store, traceOf(requests.flatMap((request) => [request, chatResponse({ content: 'ok' })])), {
    cwd: '/',
  });

  const options = { form: 'herdlens', path: 'bug.herdlens', cwd: scratchDir() };
  const { path, bytes } = await exportRun(store, getRun(store, TRACE_ID), options);
  await bring(other, path);

  const sent = requests.map(([, , { payload }]) => payload);
  expect(turnsOfRun(other, TRACE_ID).map((turn) => String(readRequest(other, turn).body))).toEqual(sent);
  expect(bytes).toBeLessThan(2 * store.value('SELECT sum(length(data)) FROM pieces'));
  const file = readFileSync(path);
  expect([String(file.subarray(0, 15)), file.subarray(-32)]).toEqual([
    'herdlens run 1\n',
    sha256(file.subarray(0, -32)),
  ]);
  const index = Object.fromEntries(JSON.parse(String(brotliDecompressSync(file.subarray(15, -32))).split('\n')[0]));
  expect(Object.keys(index)).toEqual(['events.jsonl', 'manifest.json', 'redactions.json', 'texts']);
  expect(index.texts).toBeLessThan(sent.join('').length / 7);
});

test('a file of version 1 is read', async () => {
  const path = join(import.meta.dirname, '../../../fixtures/run-files/v1.herdlens');
  expect(await bring(scratchStore(), path)).toMatchObject({ runId: TRACE_ID, turns: 2, skipped: 0 });
});

test("a secret in somebody's file is redacted", async () => {
  const [store, secret] = [scratchStore(), 'sk-ant-api03-Zq8Lw3Xk9Vb2Nm7Rt5Yp1Hs6Df4Gj0Ac'];
  await bring(
    store,
    fileOf(
      withRanges(
        [
          [20, secret.length],
          [0, 20],
        ],
        Buffer.from(secret.slice(-20) + secret.slice(0, -20)),
      ),
    ),
  );

  expect(store.column('SELECT count FROM redactions')).toEqual([1]);
  expect(allBytesIn(store.home.dataDir)).not.toContain(secret);
});

const WHOLE = packRunFile(traceOf(FAILING_RUN));

test.each([
  ['nothing in it', () => '', /damaged or cut short/],
  ['its end cut off', () => WHOLE.subarray(0, -1), /damaged or cut short/],
  ['a changed byte', () => WHOLE.with(200, WHOLE[200] ^ 1), /damaged or cut short/],
  ['a later version', () => sealed('?', 2), /version 2.*Update herdlens/],
  ['an index that claims too much', () => sealed('[["manifest.json",9]]\n{}'), /damaged/],
  ['a path that leaves it', () => sealed('[["fs/objects/../../x",1]]\nx'), /not a path inside/],
  ['a range past its text', () => withRanges([[0, 5]]), /text that it does not hold/],
  [
    'a text repeated without end',
    () => withRanges(Array(300).fill([0, 2 ** 20]), Buffer.alloc(2 ** 20)),
    /over 256 MiB/,
  ],
])('a file with %s is refused, and nothing is stored', async (_name, make, message) => {
  const store = scratchStore();
  await expect(bring(store, fileOf(make()))).rejects.toThrow(message);
  expect(store.value('SELECT (SELECT count(*) FROM runs) + (SELECT count(*) FROM pieces)')).toBe(0);
});

test('an enormous file is refused unread', () => {
  const path = fileOf(WHOLE);
  truncateSync(path, 5 * 1024 ** 3);
  expect(() => openSharedRun(path)).toThrow(/over 512 MiB/);
});

test('no cut and no changed byte gets through', () => {
  const property = fc.property(fc.nat(WHOLE.length - 1), fc.integer({ min: 1, max: 255 }), (at, bits) => {
    for (const file of [WHOLE.subarray(0, at), Buffer.from(WHOLE.with(at, WHOLE[at] ^ bits))]) {
      expect(() => unpackRunFile(file)).toThrow(/nothing was stored/);
    }
  });
  fc.assert(property, { seed: 22 });
});

const PARTS = ['},', '\\', '\\u', '"', '\n', '\u0001', 'é', '😀', 'x'.repeat(251), '\\'.repeat(40), 'y'.repeat(32_761)];
const text = fc.array(fc.constantFrom(...PARTS), { maxLength: 30, size: 'max' }).map((parts) => parts.join(''));

test('any texts come back from their ranges', () => {
  const property = fc.property(fc.array(text), (texts) => {
    const writer = new TextWriter();
    const placed = texts.map((one) => writer.add(Buffer.from(one)).$ranges);
    const read = textReader(writer.file());
    return placed.every((ranges, at) => String(read(ranges)()) === texts[at]);
  });
  fc.assert(property, { seed: 22, numRuns: 40 });
});

test('a blob is what JSON makes of its text, and is read back with either kind of escape', () => {
  const property = fc.property(text, (one) => {
    const json = JSON.stringify(one);
    const inAscii = json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
    const read = [json, inAscii].map((form) => String(fromJsonString(Buffer.from(form))));
    return String(toJsonString(Buffer.from(one))) === json && read.every((back) => back === one);
  });
  fc.assert(property, { seed: 22, numRuns: 60 });
});

test('a path is known by what it holds', async () => {
  const [files, runs] = [traceOf(FAILING_RUN), scratchDir()];
  const folder = join(runs, TRACE_ID);
  writeFiles(folder, files);

  for (const path of [
    fileOf(WHOLE, 'download'),
    fileOf(packArchive(TRACE_ID, files), 'a.zip'),
    folder,
    join(folder, 'events.jsonl'),
  ]) {
    expect(await bring(scratchStore(), path)).toMatchObject({ runId: TRACE_ID, turns: 2 });
  }
  expect(() => openSharedRun(runs)).toThrow(`such as ${folder}`);
  expect(() => openSharedRun(join(runs, 'gone'))).toThrow(/There is no .*gone/);
  expect(openSharedRun(fileOf('{}', 'notes.jsonl'))).toBeUndefined();
});

test("-o's ending picks the format, and import says what it cannot take", async () => {
  const claude = scratchDir();
  const user = scratchUser({ CLAUDE_CONFIG_DIR: claude });
  const { id } = smallRun(scratchStore(user.home));
  mkdirSync(join(claude, 'projects'));
  const names = ['a.HTML', 'a.herdlens', 'a.svg', 'a.md'];

  const results = await Promise.all(names.map((name) => user.json(['export', id, '-o', name])));

  expect(results[3].error.message).toMatch(/no \.md export.*\.html.*\.herdlens.*\.svg/);
  const starts = names.slice(0, 3).map((name) => readFileSync(join(user.cwd, name), 'latin1').slice(0, 4));
  expect([starts, readdirSync(user.cwd).includes('a.md')]).toEqual([['<!do', 'herd', '<svg'], false]);
  const [again, page, other, history] = await Promise.all([
    user.json(['export', id, '-o', 'a.herdlens']),
    ...['a.HTML', '.', join(claude, 'projects')].map((path) => user.json(['import', path])),
  ]);
  expect(again.bytes).toBe(statSync(join(user.cwd, 'a.herdlens')).size);
  expect(page.error.message).toContain('only shows a run');
  expect(other.error.message).toContain('[transcripts]');
  expect(history).toMatchObject({ turns: 0, unreadable: [] });
});

test('a run keeps the title that its agent gave it', async () => {
  const [store, other] = [scratchStore(), scratchStore()];
  const run = promptedRun(store);
  run.prompt('It is broken again', 'Mended.');
  run.apply({ op: 'run-fields', fields: { title: 'Mend the cart' } });

  const options = { form: 'herdlens', path: 'bug.herdlens', cwd: scratchDir() };
  await bring(other, (await exportRun(store, getRun(store, run.id), options)).path);

  expect(getRun(other, run.id).title).toBe('Mend the cart');
});

test('the sender is told whether the file holds the requests that a replay needs', async () => {
  const store = scratchStore();
  async function noticeOf(runId) {
    const onNotice = vi.fn();
    await exportRun(store, getRun(store, runId), { form: 'herdlens', path: 'a.herdlens', cwd: scratchDir(), onNotice });
    return onNotice.mock.lastCall[0];
  }
  await importTrace(store, traceOf(FAILING_RUN), { cwd: '/srv/shop' });
  const read = seedRun(store, { kind: 'transcript' });
  read.turn();

  expect(await noticeOf(TRACE_ID)).toContain('It holds every request');
  expect(await noticeOf(read.id)).toMatch(/only the timeline.*nobody can replay/s);
});
