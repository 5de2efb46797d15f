// A few of the forks of test/long/forks.test.ts, and those that could mislead.
import { expect, test } from 'vitest';
import { addFruit, addHook, HOOK_NOTE, vendorUser } from '#test/agents/replay/models.ts';
import { LOG_IN, workspaceIn } from '#test/support/vendors.ts';

test("Claude Code forks after a hook's note, makes up no search, and does not pass off a fallback's work", async () => {
  const steps = [
    { thinking: 'A search.', tool: { name: 'ToolSearch', input: { query: 'select:WebSearch', max_results: 1 } } },
    { tool: { name: 'WebSearch', input: { query: 'apples' } } },
    { text: 'Found.' },
  ];
  const script = ({ kind, index, body }) =>
    body.model === 'claude-sonnet-9' ? { status: 404 } : kind === 'main' && steps[index];
  const user = await vendorUser('claude', {
    script,
    args: ['--allowedTools', 'WebSearch', '--effort', 'max', '--fallback-model', 'claude-opus-5'],
  });
  addHook(user);
  const runId = await user.record();
  const fork = ['fork', runId, '--from', await user.seqAfter(runId, 1), '--model'];

  const older = await user.live([...fork, 'claude-haiku-4-5', '--prompt', 'Sum up']);
  expect(older.verdict).toBe('finished');
  expect(JSON.stringify(older.calls[0].body.messages)).toMatch(new RegExp(`Add apples.*Sum up.*${HOOK_NOTE}`));

  const other = await user.live(['fork', runId, '--model', 'gpt-5.5']);
  expect(other).toMatchObject({ verdict: 'finished', dropped: expect.arrayContaining(['tool:web_search']) });
  expect(other.calls.map(({ body }) => body.reasoning)).toEqual(Array(3).fill({ effort: 'xhigh' }));
  expect(JSON.stringify(other.sent)).not.toMatch(/Perform a web search|DeferredToolPlaceholder/);
  expect(JSON.stringify(other.calls[2].body.input)).toMatch(/A search\..*this model has no such tool/);

  const missing = await user.live([...fork, 'claude-sonnet-9']);
  expect(missing).toMatchObject({ verdict: 'failed', failure: expect.stringContaining('claude-sonnet-9 failed') });
  expect(missing.calls.filter(({ status }) => status === 200)).toEqual([]);
});

test('a fork of Codex on a ChatGPT login has the headers that go with its body, on an older model too', async () => {
  const user = await vendorUser('codex', { answers: workspaceIn() });
  LOG_IN.codex(user.env);
  const runId = await user.record();
  const fork = ['fork', runId, '--from', await user.seqAfter(runId, 2)];
  const headersOf = ({ calls: [{ headers }] }) => [
    headers['x-openai-internal-codex-responses-lite'],
    headers['x-codex-routing-hint'],
  ];

  const own = await user.live(fork);
  expect(headersOf(own)).toEqual(['true', `model=${own.calls[0].body.model}`]);
  const older = await user.live([...fork, '--model', 'gpt-5.5']);
  expect([older.verdict, ...headersOf(older)]).toEqual(['finished', undefined, 'model=gpt-5.5']);
});

test('recorded thinking that a provider refuses is left out of one retry, and the fork says so', async () => {
  let isOtherAccount = false;
  const refusal = { status: 400, body: { error: { message: 'Could not decrypt the provided encrypted_content.' } } };
  const script = (turn) =>
    isOtherAccount && JSON.stringify(turn.history).includes('First apples.') ? refusal : addFruit(turn);
  const user = await vendorUser('grok', { script });
  const runId = await user.record();
  isOtherAccount = true;

  const { verdict, calls, notes, dropped } = await user.live(['fork', runId, '--from', await user.seqAfter(runId, 1)]);

  expect([verdict, calls.map(({ status }) => status), dropped]).toEqual(['finished', [400, 200, 200], ['thinking']]);
  expect(notes).toContainEqual(expect.stringContaining('The provider refused the earlier thinking'));
  expect(JSON.stringify(calls[2].body)).toContain('Then a look.');
});
