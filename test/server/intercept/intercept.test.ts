import { gzipSync } from 'node:zlib';
import { request } from 'undici';
import { expect, test, vi } from 'vitest';
import { recordingUser } from '#test/support/capture.ts';
import { startHub } from '#test/support/hub.ts';

const said = (content) => [{ role: 'user', content }];
const BODIES = {
  '/v1/messages': (words) => ({ model: 'claude-haiku-4-5', max_tokens: 99, messages: said(words) }),
  '/v1/responses': (words) => ({ model: 'gpt-5', input: said(words) }),
  '/v1/chat/completions': (words) => ({ model: 'gpt-5', messages: said(words) }),
};
const soon = (check) => vi.waitFor(check, { timeout: 30_000 });

async function armedRun({ settings = '', hold = 'all' } = {}) {
  const user = await recordingUser();
  const hub = await startHub(user, `port = 0\n${settings}`);
  const { runId, baseUrl, stop } = await user.attach(['--for', 'exec']);
  const arm = () => hub.api(`/runs/${runId}/intercept?hold=${hold}`, { method: 'PUT' });
  await soon(async () => expect(await arm()).toEqual({}));

  async function post(path, body, signal) {
    const headers = {
      'content-type': 'application/json',
      'content-encoding': 'gzip',
      ...(path === '/v1/messages' && { 'anthropic-version': '2023-06-01' }),
    };
    const response = await request(baseUrl + path, {
      method: 'POST',
      headers,
      body: gzipSync(JSON.stringify(body)),
      signal,
    });
    return { status: response.statusCode, text: await response.body.text() };
  }
  const held = () => soon(async () => `/runs/${runId}/held/${(await hub.api('/pulse')).armed[0].held[0].id}`);
  async function recorded() {
    await stop();
    return user.events(runId, 'intercept');
  }
  const upstream = () => user.provider.requests.map(({ body }) => body);
  return { hub, runId, arm, post, held, recorded, upstream };
}

const actions = (events) => events.map(({ action }) => action);

test('in each dialect the edit goes upstream, and the recording keeps both versions', async () => {
  const { hub, post, held, recorded, upstream } = await armedRun();
  for (const [path, body] of Object.entries(BODIES)) {
    const answer = post(path, body('before'));
    const waiting = await held();
    expect(JSON.parse((await hub.api(waiting)).body)).toEqual(body('before'));
    const send = (text) => hub.api(`${waiting}/send`, { method: 'POST', body: text });
    for (const bad of ['{"model":', '[]']) expect((await send(bad)).error.code).toBe('bad-edit');
    const { releasesAt } = await hub.api(waiting);
    await hub.api(`${waiting}/extend`, { method: 'POST' });
    await soon(async () => expect((await hub.api(waiting)).releasesAt).toBeGreaterThan(releasesAt));
    await send(JSON.stringify(body('after ✓')));
    expect((await answer).status).toBe(200);
    expect((await send('{}')).error.code).toBe('not-held');
  }

  const bodies = (words) => Object.values(BODIES).map((body) => body(words));
  expect(upstream()).toEqual(bodies('after ✓'));
  const edits = (await recorded()).filter(({ action }) => action === 'edited');
  expect(edits.map(({ payload }) => JSON.parse(payload))).toEqual(bodies('before'));
  const sent = await Promise.all(edits.map(({ turnId }) => hub.api(`/turns/${turnId}/request`)));
  expect(sent.map(({ body }) => JSON.parse(body))).toEqual(bodies('after ✓'));
});

test('a rejected request, or one that the agent gives up, never reaches the provider', async () => {
  const { hub, arm, post, held, recorded, upstream } = await armedRun();
  const body = BODIES['/v1/responses']('no');
  const rejected = post('/v1/responses', body);
  await hub.api(`${await held()}/reject`, { method: 'POST' });
  expect(await rejected).toMatchObject({ status: 400, text: expect.stringContaining('rejected in the dashboard') });

  const agent = new AbortController();
  const abandoned = post('/v1/responses', body, agent.signal);
  await held();
  agent.abort();
  await expect(abandoned).rejects.toThrow(/abort/);
  const ended = [{ outcome: 'rejected' }, { outcome: 'cancelled' }];
  await soon(async () => expect((await hub.api('/pulse')).armed).toMatchObject([{ held: [], ended }]));

  expect(actions(await recorded())).toEqual(['held', 'rejected', 'held', 'cancelled']);
  expect(upstream()).toEqual([]);
  expect((await arm()).error.code).toBe('not-live');
});

test('a held request goes on unchanged when its time is up', async () => {
  const { post, recorded, upstream } = await armedRun({ settings: 'hold_seconds = 1' });
  const body = BODIES['/v1/messages']('wait');
  expect((await post('/v1/messages', body)).status).toBe(200);
  expect(upstream()).toEqual([body]);
  expect(actions(await recorded())).toEqual(['held', 'released']);
});

test('when the hub dies, what is held goes on unchanged and nothing more is held', async () => {
  const { hub, post, held, recorded, upstream } = await armedRun();
  const body = BODIES['/v1/messages']('wait');
  const answer = post('/v1/messages', body);
  await held();
  process.kill(hub.pid, 'SIGKILL');
  expect((await answer).status).toBe(200);
  await post('/v1/messages', body);
  expect(upstream()).toEqual([body, body]);
  expect(actions(await recorded())).toEqual(['held', 'released']);
});

test('armed for prompts, it lets a tool loop run', async () => {
  const { hub, post, held, recorded } = await armedRun({ hold: 'prompts' });
  await post('/v1/responses', {
    model: 'gpt-5',
    input: [{ type: 'function_call_output', call_id: 'c', output: 'ok' }],
  });
  const answer = post('/v1/responses', BODIES['/v1/responses']('new'));
  await hub.api(`${await held()}/send`, { method: 'POST' });
  await answer;
  expect(actions(await recorded())).toEqual(['held', 'sent']);
});
