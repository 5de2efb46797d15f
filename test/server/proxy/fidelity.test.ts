import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setImmediate as nextLoop } from 'node:timers/promises';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { readRequest, readResponseOf } from '#server/store/content.ts';
import { ask, haikuStream, listen, open, post, readRun, recorderTo, startUpstream } from '#test/support/recorder.ts';
import { scratchStore } from '#test/support/scratch.ts';

/** A valid zstd frame of one uncompressed block. */
function zstdFrame(text) {
  const bytes = Buffer.from(text);
  const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x50, 0, 0, 0]);
  header.writeUIntLE((bytes.length << 3) | 1, 6, 3);
  return Buffer.concat([header, bytes]);
}

const withoutHops = (raw) =>
  raw.filter((_, at) => !/^(host|connection|transfer-encoding|content-length|keep-alive)$/i.test(raw[at - (at % 2)]));

test('headers keep their case, order and duplicates both ways, and none is added', async () => {
  const answered = ['X-Zed', '1', 'Set-Cookie', 'a=1', 'x-alpha', 'caf\xe9', 'Set-Cookie', 'b=2'];
  const upstream = await startUpstream((response) => {
    response.sendDate = false;
    response.writeHead(200, 'Fine', answered).end(haikuStream());
  });
  const recorder = await recorderTo(`${upstream.url}/gateway/`);
  const sent = ['X-Zed', '1', 'anthropic-beta', 'a', 'X-ALPHA', '2', 'anthropic-beta', 'b'];

  const forRecorder = ['Host', 'recorder', 'X-Herdlens-Caller', 'main'];

  const response = await open(`${recorder.messages}?beta=true&q=a%20b`, ask(), [...forRecorder, ...sent]);

  expect(withoutHops(upstream.seen[0].rawHeaders)).toEqual(sent);
  expect(upstream.seen[0].url).toBe('/gateway/v1/messages?beta=true&q=a%20b');
  expect(withoutHops(response.rawHeaders)).toEqual(answered);
  expect(response.statusMessage).toBe('Fine');
});

test('an answer sent a byte at a time arrives and is stored byte for byte', async () => {
  const stream = haikuStream('𠮷野家 👩‍💻');
  const upstream = await startUpstream(async (response) => {
    for (const byte of stream) await new Promise((written) => response.write(Buffer.of(byte), written));
    response.end();
  });
  const recorder = await recorderTo(upstream.url);
  const body = ask('設定 🚀');

  expect((await post(recorder.messages, body)).body).toEqual(stream);

  const { turns } = await recorder.finish();
  const store = scratchStore(recorder.home);
  expect(String(upstream.seen[0].body)).toBe(body);
  expect(String(readRequest(store, turns[0]).body)).toBe(body);
  expect(readResponseOf(store, turns[0]).body).toEqual(stream);
});

test('the agent gets the head, then the first event, while the upstream is still answering', async () => {
  const upstream = await startUpstream((response) => response.flushHeaders());
  const recorder = await recorderTo(upstream.url);
  const [[, answering], response] = await Promise.all([
    once(upstream.server, 'request'),
    open(recorder.messages, ask()),
  ]);

  answering.write(haikuStream().subarray(0, 700));

  expect((await once(response, 'data'))[0]).toHaveLength(700);
  await vi.waitFor(async () => {
    const { turns } = await readRun(recorder.home, recorder.runId);
    expect(turns).toMatchObject([
      { outcome: 'open', status: 200, lastByteAt: expect.any(Number), phases: [{ activity: 'text' }] },
    ]);
  }, 20_000);
});

test('the upstream gets the start of a request before the agent has sent its end', async () => {
  const server = createServer();
  const recorder = await recorderTo(`http://${await listen(server)}`);
  const sending = request(recorder.messages, { method: 'POST' }).on('error', () => {});
  sending.write('{"model":');

  const [incoming] = await once(server, 'request');

  expect(String((await once(incoming, 'data'))[0])).toBe('{"model":');
});

test('an agent that does not read holds the upstream back, and later gets every byte', async () => {
  const [chunk, chunks] = [Buffer.alloc(1 << 20, 'x'), 60];
  let written = 0;
  const upstream = await startUpstream(async (response) => {
    for (; written < chunks; written++) if (!response.write(chunk)) await once(response, 'drain');
    response.end();
  });
  const recorder = await recorderTo(upstream.url);

  const response = await open(`${recorder.base}/download`, undefined, {}, 'GET');
  for (let turn = 0; turn < 3000; turn++) await nextLoop();

  expect(written).toBeLessThan(chunks / 2);
  expect(await buffer(response)).toHaveLength(chunks << 20);
});

test.each([
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
  ['zstd', zstdFrame],
])('%s passes untouched both ways, and the turn is read and priced', async (encoding, encode) => {
  const [sent, answer] = [encode(ask()), encode(haikuStream())];
  const upstream = await startUpstream((response) =>
    response.writeHead(200, { 'content-encoding': encoding }).end(answer),
  );
  const recorder = await recorderTo(upstream.url);

  const response = await post(recorder.messages, sent, { 'content-encoding': encoding });

  expect(upstream.seen[0]).toMatchObject({ body: sent, headers: { 'content-encoding': encoding } });
  expect(response).toMatchObject({ body: answer, headers: { 'content-encoding': encoding } });
  const { run, turns } = await recorder.finish();
  expect(turns).toMatchObject([
    { model: 'claude-haiku-4-5', usage: { input: 1000, output: 200 }, cost: { usd: 0.002 } },
  ]);
  expect(run).toMatchObject({ gaps: 0, title: 'Hello' });
});

test('a gzip error reaches the agent as it was, and its message is recorded', async () => {
  const answer = gzipSync('{"type":"error","error":{"message":"No such model"}}');
  const upstream = await startUpstream((response) =>
    response.writeHead(404, { 'content-encoding': 'gzip' }).end(answer),
  );
  const recorder = await recorderTo(upstream.url);

  expect(await post(recorder.messages, ask())).toMatchObject({ status: 404, body: answer });
  expect((await recorder.finish()).turns).toMatchObject([
    { outcome: 'error', status: 404, error: 'No such model', usage: null },
  ]);
});

test.each([
  ['is not what its encoding says', Buffer.from('not zstd at all'), { 'content-encoding': 'zstd' }],
  ['is cut-off JSON', Buffer.from('{"model":"x","messages":[{'), {}],
  ['is not UTF-8', Buffer.from([0xff, 0xfe, 0x00]), {}],
  ['nests 100,000 deep', Buffer.from(`{"messages":[${'['.repeat(100_000)}${']'.repeat(100_000)}]}`), {}],
  ['is over the size limit', Buffer.alloc(65 << 20, ' '), {}],
  ['unpacks past the size limit', gzipSync(Buffer.alloc(65 << 20, ' ')), { 'content-encoding': 'gzip' }],
])('a request that %s is forwarded, still counted, and marked as a gap', async (_, body, headers) => {
  const upstream = await startUpstream();
  const recorder = await recorderTo(upstream.url);

  expect((await post(recorder.messages, body, headers)).status).toBe(200);

  expect(upstream.seen[0].body.equals(body)).toBe(true);
  const { run, summary } = await recorder.finish();
  expect(run).toMatchObject({ gaps: 1, totals: { turns: 1, usd: 0.002 } });
  expect(summary.notices).toEqual([expect.stringContaining('has a gap')]);
});

test('an answer over the size limit is forwarded whole, and marked as a gap', async () => {
  const answer = Buffer.concat([Buffer.alloc(65 << 20, `:${' '.repeat(1021)}\n\n`), haikuStream()]);
  const upstream = await startUpstream((response) => response.end(answer));
  const recorder = await recorderTo(upstream.url);

  const { status, body } = await post(recorder.messages, ask());

  expect([status, body.equals(answer)]).toEqual([200, true]);
  const { run, turns, summary } = await recorder.finish();
  expect([run.gaps, turns.length]).toEqual([1, 1]);
  expect(summary.notices).toEqual([
    expect.stringMatching(/has a gap\. An answer was passed on, but not recorded: it is over/),
  ]);
});

test('token counts, probes and unknown paths are forwarded and noted, and are no turns', async () => {
  const upstream = await startUpstream((response, { url }) =>
    response.end(url.endsWith('messages') ? haikuStream() : '{}'),
  );
  const recorder = await recorderTo(upstream.url);

  await post(`${recorder.messages}/count_tokens`, ask());
  await post(`${recorder.base}/api/hello`, undefined, {}, 'HEAD');
  await post(`${recorder.base}/v9/novel?api_key=hunter2hunter2`, '{}');
  await post(recorder.messages, ask('quota', { max_tokens: 1, stream: false }), { 'x-claude-code-session-id': 's' });

  const { turns, events, summary } = await recorder.finish();
  expect(upstream.seen).toHaveLength(4);
  expect(turns).toEqual([]);
  expect(events.flatMap((event) => event.path ?? [])).toEqual([
    '/v1/messages/count_tokens',
    '/api/hello',
    '/v9/novel?api_key=REDACTED',
  ]);
  expect(summary).toEqual({ turns: 0, notices: ['Nothing was recorded. No call came.'] });
});

test('a caller without the token reaches nothing', async () => {
  const upstream = await startUpstream();
  const { base } = await recorderTo(upstream.url);

  for (const url of [new URL(base).origin, `${base}x`, base.slice(0, -1)])
    expect((await post(`${url}/v1/messages`, ask())).status).toBe(404);
  expect(upstream.seen).toEqual([]);
});

test("a session's window is what one of its requests showed, not the largest that the model has", async () => {
  const inputs = [90_000, 92_000, 160_000];
  const upstream = await startUpstream((response) =>
    response.end(String(haikuStream('ok', inputs.shift())).replace('claude-haiku-4-5', 'claude-sonnet-4-6')),
  );
  const recorder = await recorderTo(upstream.url);
  const body = ask('Hi', { model: 'claude-sonnet-4-6' });

  await post(recorder.messages, body, { 'x-claude-code-session-id': 'a', 'anthropic-beta': 'context-1m-2025-08-07' });
  await post(recorder.messages, body, { 'x-claude-code-session-id': 'a' });
  await post(recorder.messages, body, { 'x-claude-code-session-id': 'b' });

  const { turns } = await recorder.finish();
  expect(turns.map((turn) => turn.contextTokens / turn.window.tokens)).toEqual([0.09, 0.092, 0.8]);
});
