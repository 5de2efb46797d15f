import { expect, onTestFinished, test } from 'vitest';
import { createApi } from '#server/hub/api/api.ts';
import { tryLock } from '#server/store/lock.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';

const text = (words) => ({ type: 'text', text: words });
const said = (...blocks) => [{ role: 'user', blocks }];
const CALL = { type: 'tool-call', id: 'c', name: 'Bash', input: { command: 'make' } };

function serve() {
  const store = scratchStore();
  const api = createApi(store, 'build').onError(({ code }, { json }) => json({ code }));
  return { store, ask: async (path, init) => (await api.request(path, init)).json() };
}

test("a prompt's replies come in pages, with each call's outcome and none of another prompt's", async () => {
  const { store, ask } = serve();
  const run = seedRun(store);
  run.turn({ input: said(text('Build it')), reply: [text('Building.'), CALL] });
  const result = { type: 'tool-result', callId: 'c', isError: true, content: [text('Exit code 2\nno rule')] };
  run.turn({ input: said(result), reply: [text('It failed.')] });
  run.turn({ input: said(text('Why?')), reply: [text('No rule.')] });
  run.end();

  const path = `/runs/${run.id}/prompts/1`;
  const first = await ask(`${path}/replies?limit=1`);
  expect(first.items).toMatchObject([
    { parts: [text('Building.'), { summary: 'make', result: { status: 'failed', exitCode: 2, turnId: 2 } }] },
  ]);
  expect(await ask(`${path}/replies?after=${first.next}`)).toMatchObject({
    items: [{ parts: [text('It failed.')] }],
    next: null,
  });
  expect(await ask(path)).toMatchObject({ text: 'Build it', turnId: 1, turns: 2, costUsd: 0.02 });
  for (const id of [1, 2])
    expect(JSON.stringify(await ask(`/turns/${id}?outputs=once`)).match(/"(text|output)":"[^"]*no rule/g)).toHaveLength(
      1,
    );
  expect(await ask(`/runs/${run.id}/prompts/3`)).toEqual({ code: 'no-such-prompt' });
});

test('no command is offered that could not work', async () => {
  const { store, ask } = serve();
  const gone = seedRun(store, { cwd: '/no/such/folder' });
  const fork = seedRun(store, { kind: 'fork', cwd: '/', parent: { runId: gone.id, seq: 2, model: null } });
  for (const run of [gone, fork]) {
    run.turn({ input: said(text('Build it')) });
    expect(await ask(`/runs/${run.id}`)).toMatchObject({ prompts: [1], handoffs: [], take: null });
    const none = { unavailable: expect.stringContaining('no snapshots') };
    expect(await ask(`/runs/${run.id}/prompts/1/commands`)).toEqual({ undo: none, fork: none });
  }
});

test('a call is awaited only while its run is live', async () => {
  const { store, ask } = serve();
  const run = seedRun(store);
  onTestFinished(tryLock(store.home, run.id).release);
  run.turn({ reply: [CALL] });
  expect((await ask('/turns/1')).isAwaited).toBe(true);
  run.end();
  expect((await ask('/turns/1')).isAwaited).toBe(false);
});

test('marking a recap read leaves a prompt that came after it unread', async () => {
  const { store, ask } = serve();
  const run = seedRun(store);
  run.turn({ input: said(text('First')) });
  const body = JSON.stringify(await ask('/recap'));
  run.turn({ input: said(text('Second')) });
  await ask('/recap/read', { method: 'POST', body });
  expect((await ask('/recap')).runs).toMatchObject([{ prompts: [{ text: 'Second' }] }]);
  expect(await ask('/recap/read', { method: 'POST', body: '{' })).toEqual({ code: 'bad-request' });
});
