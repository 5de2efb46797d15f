import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect, createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { isExempt } from '#server/proxy/tunnel.ts';
import { selfSigned } from '#test/support/certificate.ts';
import { ask, haikuStream, listen, NO_NETWORK, open, post, recorderTo, startUpstream } from '#test/support/recorder.ts';
import { scratchDir } from '#test/support/scratch.ts';

const HALF = haikuStream().subarray(0, 700);

test("an agent's abort reaches the upstream", async () => {
  const upstream = await startUpstream((response) => response.write(HALF));
  const recorder = await recorderTo(upstream.url);
  const [[, answering], response] = await Promise.all([
    once(upstream.server, 'request'),
    open(recorder.messages, ask()),
  ]);

  response.destroy();

  await once(answering, 'close');
  expect((await recorder.finish()).turns).toMatchObject([{ outcome: 'aborted', cost: { confidence: 'estimated' } }]);
});

test('an upstream that hangs is waited for, until the agent gives up', async () => {
  const upstream = await startUpstream(() => {});
  const recorder = await recorderTo(upstream.url);
  const giveUp = new AbortController();
  const waiting = fetch(recorder.messages, { method: 'POST', body: ask(), signal: giveUp.signal });
  const [, answering] = await once(upstream.server, 'request');

  giveUp.abort();

  await Promise.all([expect(waiting).rejects.toThrow('aborted'), once(answering, 'close')]);
  expect((await recorder.finish()).turns).toMatchObject([{ outcome: 'aborted', usage: null }]);
});

test.each(['resetAndDestroy', 'end'])(
  'a stream cut by %s reaches the agent as a reset, after what came before',
  async (cut) => {
    const upstream = await startUpstream((response) => response.write(HALF));
    const recorder = await recorderTo(upstream.url);
    const [[incoming], response] = await Promise.all([
      once(upstream.server, 'request'),
      open(recorder.messages, ask()),
    ]);
    expect((await once(response, 'data'))[0]).toEqual(HALF);

    incoming.socket[cut]();

    await expect(buffer(response)).rejects.toMatchObject({ code: 'ECONNRESET' });
    expect((await recorder.finish()).turns).toMatchObject([{ outcome: 'reset', status: 200 }]);
  },
);

test('a reset before any answer reaches the agent as a reset', async () => {
  const upstream = await startUpstream((response) => response.socket.resetAndDestroy());
  const recorder = await recorderTo(upstream.url);

  await expect(post(recorder.messages, ask())).rejects.toMatchObject({ code: 'ECONNRESET' });
  expect((await recorder.finish()).turns).toMatchObject([{ outcome: 'reset', status: null }]);
});

test('an upstream that is down gives a 502 that names it, even under a large request', async () => {
  const upstream = await startUpstream();
  await once(upstream.server.close(), 'close');
  const recorder = await recorderTo(upstream.url);

  const { status, body } = await post(recorder.messages, ask('word '.repeat(400_000)));

  expect(status).toBe(502);
  expect(JSON.parse(body).error.message).toContain(`could not reach ${upstream.url}`);
  expect((await recorder.finish()).turns).toMatchObject([
    { outcome: 'reset', error: expect.stringContaining('ECONNREFUSED') },
  ]);
});

test('an agent can finish a large request that the upstream has refused at once, and it is recorded', async () => {
  const server = createServer((_request, response) => response.writeHead(413).end('Too large'));
  const recorder = await recorderTo(`http://${await listen(server)}`);
  const { port, pathname } = new URL(recorder.messages);
  const body = ask('word '.repeat(4_000_000));
  // Node's own client would stop sending.
  const agent = connect(Number(port), '127.0.0.1');
  onTestFinished(() => void agent.destroy());

  agent.write(`POST ${pathname} HTTP/1.1\r\nHost: recorder\r\nContent-Length: ${body.length}\r\n\r\n`);
  await new Promise((sent) => agent.write(body, sent));

  expect(String((await once(agent, 'data'))[0])).toMatch(/^HTTP\/1.1 413 /);
  // A second call is answered only after the first has been read whole.
  agent.write('GET /none HTTP/1.1\r\nHost: recorder\r\nConnection: close\r\n\r\n');
  await buffer(agent);
  expect((await recorder.finish()).turns).toMatchObject([{ outcome: 'error', status: 413 }]);
});

test.each([
  ['HTML', 502, '<html><h1>Bad gateway</h1></html>', { outcome: 'error', error: 'Bad gateway' }],
  ['HTML with a 200', 200, '<html>Sign in to the Wi-Fi</html>', { outcome: 'error', error: 'Sign in to the Wi-Fi' }],
  [
    'JSON of the wrong shape',
    200,
    '{"content":7,"usage":"lots","model":[]}',
    { usage: null, cost: { confidence: 'unknown' } },
  ],
  ['half a stream and a clean end', 200, String(HALF), { outcome: 'reset' }],
])('%s reaches the agent as it was', async (_, status, answer, turn) => {
  const upstream = await startUpstream((response) => response.writeHead(status).end(answer));
  const recorder = await recorderTo(upstream.url);

  expect(await post(recorder.messages, ask())).toMatchObject({ status, body: Buffer.from(answer) });
  expect((await recorder.finish()).turns).toMatchObject([turn]);
});

async function tlsUpstream(...hosts) {
  const identity = await selfSigned(...hosts);
  const caFile = join(scratchDir(), 'ca.pem');
  writeFileSync(caFile, identity.cert);
  const address = await listen(
    createTlsServer(identity, (request, response) => request.resume() && response.end(haikuStream())),
  );
  return { address, caFile, identity };
}

test("a certificate is refused, unless the user's own CA file vouches for it", async () => {
  const { address, caFile } = await tlsUpstream('127.0.0.1');
  const wary = await recorderTo(`https://${address}`);
  const trusting = await recorderTo(`https://${address}`, { network: { ...NO_NETWORK, caFiles: [caFile] } });

  const refused = await post(wary.messages, ask());

  expect([refused.status, String(refused.body)]).toEqual([502, expect.stringContaining('self-signed certificate')]);
  expect((await post(trusting.messages, ask())).status).toBe(200);
});

function joinTo(address, socket): void {
  socket.pipe(connect(Number(address.split(':')[1]), '127.0.0.1').on('error', () => {})).pipe(socket);
}

test.each(['http', 'https'])('calls share one tunnel through a proxy on %s, with its credentials', async (scheme) => {
  const { address, caFile, identity } = await tlsUpstream('gateway.test', '127.0.0.1');
  const tunnels = [];
  const server = scheme === 'http' ? createServer() : createTlsServer(identity);
  const corporate = server.on('connect', (request, socket) => {
    tunnels.push([request.url, request.headers['proxy-authorization'], socket.servername || null]);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    joinTo(address, socket);
  });
  const httpsProxy = `${scheme}://me:p%40w@${await listen(corporate)}`;
  const network = { ...NO_NETWORK, httpsProxy, caFiles: [caFile] };
  const { messages } = await recorderTo('https://gateway.test', { network });

  for (const _ of [1, 2]) expect(String((await post(messages, ask())).body)).toContain('message_stop');
  expect(tunnels).toEqual([['gateway.test:443', `Basic ${btoa('me:p@w')}`, null]]);
});

test('calls go through a SOCKS proxy, which is given the name of the host', async () => {
  const { address, caFile } = await tlsUpstream('gateway.test');
  let asked = '';
  const socks = createTcpServer(async (socket) => {
    await once(socket, 'data');
    socket.write(Buffer.of(5, 0));
    asked = String((await once(socket, 'data'))[0]);
    socket.write(Buffer.of(5, 0, 0, 1, 127, 0, 0, 1, 0, 0));
    joinTo(address, socket);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void socks.close());
  await once(socks, 'listening');
  const network = { ...NO_NETWORK, httpsProxy: `socks5://127.0.0.1:${socks.address().port}`, caFiles: [caFile] };
  const { messages } = await recorderTo('https://gateway.test', { network });

  expect(String((await post(messages, ask())).body)).toContain('message_stop');
  expect(asked).toContain('gateway.test');
});

test.each([
  ['HTTP/1.1 407 Who are you\r\n\r\n', 'it answered 407'],
  ['', 'socket hang up'],
])('a proxy that makes no tunnel gives a 502 that names it, and not its password', async (answer, cause) => {
  const address = await listen(createServer().on('connect', (_request, socket) => socket.end(answer)));
  const network = { ...NO_NETWORK, httpsProxy: `http://me:pw@${address}` };
  const { messages } = await recorderTo('https://gateway.test', { network });

  const { status, body } = await post(messages, ask());

  expect(status).toBe(502);
  expect(String(body)).toContain(`https://gateway.test: the proxy at ${address} failed (${cause})`);
});

test.each([
  ['corp.test', 'api.corp.test', true],
  ['other.test, .CORP.test', 'corp.test', true],
  ['*.corp.test:443', 'api.corp.test', true],
  ['corp.test:8443', 'corp.test', false],
  ['corp.test', 'notcorp.test', false],
  ['[::1]', '[::1]', true],
  ['*', 'corp.test', true],
  ['', 'corp.test', false],
])('with NO_PROXY=%s, %s is exempt: %s', (noProxy, host, expected) => {
  expect(isExempt(noProxy, { host, port: 443 })).toBe(expected);
});
