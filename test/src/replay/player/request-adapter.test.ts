import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NO_USAGE } from '#server/model/cost.ts';
import { apiNameOf } from '#server/pricing/traits.ts';
import { DIALECTS } from '#server/wire/dialects.ts';
import { EFFORTS } from '#server/wire/fit/traits.ts';
import { responseReader } from '#server/wire/response.ts';
import { translateResponse } from '#server/wire/translate/response.ts';
import { EMPTY_HISTORY, extend } from '#src/replay/player/history.ts';
import { createRequestAdapter } from '#src/replay/player/live/request-adapter.ts';
import { summarisedIn } from '#src/replay/player/live/summaries.ts';
import { CODEX_REQUEST, REQUESTS } from '#test/server/wire/requests.ts';
import { SEEDED } from '#test/server/wire/streams.ts';
import { WRITERS } from '#test/support/provider/replies.ts';
import { brokenRule } from '#test/support/provider/rules.ts';
import { sign } from '#test/support/provider/signatures.ts';
import { readTurn } from '#test/support/provider/turn.ts';

const apiOf = (id) => (id === 'chat' ? 'chat/completions' : id);
const broken = ({ body, dialect }) => brokenRule(readTurn(apiOf(dialect.id), body, {}))?.message;
const at = (dialect) => ({ baseUrl: 'http://127.0.0.1/v1', dialect, key: undefined });
const request = (id, more, body = REQUESTS[id]) => ({
  body: { ...body, ...more },
  dialect: DIALECTS[id],
  isForOtherModel: true,
});

const MODELS = {
  messages: ['haiku-4-5', 'opus-4-5', 'sonnet-4-6', 'opus-4-8', 'sonnet-5', 'fable-5', 'opus-5-5', 'opus-7'].map(
    (name) => `claude-${name}`,
  ),
  responses: ['gpt-4.1', 'o3', 'gpt-5', 'gpt-5.3-codex', 'gpt-5.5', 'gpt-6.3-astra', 'grok-4.3', 'grok-4.6'],
  chat: ['gpt-4.1', 'gpt-5.5', 'gpt-5.6-sol', 'qwen3-coder'],
};

const SETTINGS = {
  messages: {
    thinking: fc.constantFrom({ type: 'adaptive' }, { type: 'disabled' }, { type: 'enabled', budget_tokens: 2000 }),
    output_config: fc.constantFrom('low', 'xhigh', 'max').map((effort) => ({ effort })),
    tool_choice: fc.constant({ type: 'tool', name: 'run' }),
    max_tokens: fc.constant(128_000),
    messages: fc
      .constantFrom(
        { role: 'system', content: 'A note.', output_config: { effort: 'max' } },
        { role: 'assistant', content: '{' },
      )
      .map((last) => [...REQUESTS.messages.messages, last]),
  },
  responses: { reasoning: fc.constantFrom(...EFFORTS).map((effort) => ({ effort, context: 'all_turns' })) },
  chat: { reasoning_effort: fc.constantFrom(...EFFORTS) },
};

test.each(Object.keys(SETTINGS))('a request in %s breaks no rule of any model, whatever its settings', (from) => {
  const settings = fc.record({ ...SETTINGS[from], temperature: fc.constant(0) }, { requiredKeys: [] });
  fc.assert(
    fc.property(settings, (more) => {
      for (const [to, models] of Object.entries(MODELS)) {
        for (const model of models) {
          const endpoint = to === from && !model.startsWith('grok') ? null : at(to);
          expect(
            broken(createRequestAdapter(endpoint).adapt(request(from, { ...more, model }))),
            model,
          ).toBeUndefined();
        }
      }
    }),
    { ...SEEDED, numRuns: 40 },
  );
});

test.each([
  ['messages', { model: 'claude-haiku-4-5', max_tokens: 99, thinking: { type: 'adaptive' } }, 'not supported'],
  ['messages', { model: 'sonnet' }, 'model: sonnet'],
  ['responses', { ...CODEX_REQUEST, model: 'grok-4.6' }, 'additional_tools'],
  ['responses', { ...CODEX_REQUEST, model: 'gpt-5.5' }, 'additional_tools'],
  ['chat', { model: 'gpt-5.6-sol' }, 'Function tools'],
])('the stand-in refuses a request in %s that nobody adapted', (id, more, error) => {
  expect(broken(request(id, more))).toContain(error);
});

test.each([
  ['responses', 'gpt-6.3-astra', { reasoning: { effort: 'max' } }, []],
  ['responses', 'gpt-5.5', { reasoning: { effort: 'xhigh' } }, ['setting:output_config.effort=max (sent as xhigh)']],
  ['chat', 'gpt-5.6-sol', { reasoning_effort: 'none' }, ['setting:output_config.effort=max (sent as none)']],
  ['chat', 'unheard-of', {}, ['setting:output_config.effort']],
])('the effort carries over to %s on %s as far as it can, and the rest is listed', (to, model, sent, listed) => {
  const asked = request('messages', { model, output_config: { effort: 'max' } });
  const { body, dropped } = createRequestAdapter(at(to)).adapt(asked);
  expect([{ reasoning: body.reasoning, reasoning_effort: body.reasoning_effort }, dropped]).toEqual([sent, listed]);
});

test.each([
  ['messages', 'claude-opus-5-5', 'output_config'],
  ['responses', 'gpt-5.5', 'reasoning'],
])('an effort that was changed in mid-conversation is the one that %s gets', (to, model, key) => {
  const messages = [...REQUESTS.messages.messages, { role: 'system', content: [], output_config: { effort: 'low' } }];
  const asked = request('messages', { model, messages, output_config: { effort: 'high' } });
  expect(createRequestAdapter(at(to)).adapt(asked).body[key]).toEqual({ effort: 'low' });
});

test("Codex's tools stay in its own form only for a model that takes it", () => {
  const toolsFor = (model) =>
    createRequestAdapter(null).adapt(request('responses', { model }, CODEX_REQUEST)).body.tools;
  expect(toolsFor('gpt-6.2-sol')).toBeUndefined();
  expect(toolsFor('gpt-5.5').map(({ name }) => name)).toEqual(['exec', 'clock__sleep']);
});

test.each([
  ['responses', 'messages', 'claude-opus-5-5'],
  ['messages', 'responses', 'gpt-5.5'],
])('an agent that speaks %s gives a model in %s its own reasoning back', (from, to, model) => {
  const adapter = createRequestAdapter(at(to));
  const asked = request(from, { model });
  const first = adapter.adapt(asked);
  const step = { model, thinking: 'My own.', signature: sign(first.body), text: 'Yes.', usage: NO_USAGE };
  const { json } = WRITERS[to](step);
  const translator = translateResponse(first.translation);
  const agent = responseReader(DIALECTS[from]);
  agent.feed(translator.feed(JSON.stringify(json)) + translator.end());
  adapter.answered(first, DIALECTS[to].entriesOf(json));

  const key = DIALECTS[from].historyKey;
  const history = [...asked.body[key], ...agent.entries(), { role: 'user', content: 'More' }];
  const second = adapter.adapt(request(from, { model, [key]: history }));

  expect(second.body[DIALECTS[to].historyKey]).toEqual(expect.arrayContaining(DIALECTS[to].entriesOf(json)));
  expect([broken(second), second.dropped]).toEqual([undefined, []]);
});

test("a model that cannot read Codex's summary gets what it summarises, and one that can gets the summary", () => {
  const say = (role, content) => ({ role, content });
  const history = extend(
    EMPTY_HISTORY,
    [say('user', 'One'), say('assistant', 'Did one.'), { type: 'compaction_trigger' }],
    DIALECTS.responses,
  );
  const summary = { type: 'compaction', encrypted_content: 'sealed' };
  const summarised = summarisedIn([{ request: { history }, after: extend(history, [summary], DIALECTS.responses) }]);
  const input = [say('user', 'One'), summary, say('user', 'Two')];
  const adapt = (endpoint, model) =>
    createRequestAdapter(endpoint, {}, summarised).adapt(request('responses', { model }, { input }));

  expect(adapt(null, 'gpt-5.5')).toMatchObject({ body: { input }, dropped: [] });
  expect(adapt(at('chat'), 'other')).toMatchObject({
    body: { messages: [say('user', 'One'), say('assistant', 'Did one.'), say('user', 'Two')] },
    dropped: ['content:compaction (sent as what it summarises)'],
  });
});

test('recorded thinking is kept under the same system prompt, and removed under another', () => {
  const [prompt, call, result] = REQUESTS.messages.messages;
  const opening = { ...REQUESTS.messages, model: 'claude-opus-5-5', messages: [prompt] };
  const thinking = { type: 'thinking', thinking: 'Hm.', signature: sign(opening) };
  const recorded = { ...opening, messages: [prompt, { ...call, content: [thinking, ...call.content] }, result] };
  const adapt = (more) => createRequestAdapter(null, recorded).adapt(request('messages', more, recorded));

  expect(adapt({})).toMatchObject({ body: recorded, dropped: [] });
  expect(broken(request('messages', { system: 'Other.' }, recorded))).toContain('bound to a different conversation');
  expect(adapt({ system: 'Other.' })).toMatchObject({
    body: { messages: [prompt, call, result] },
    dropped: ['thinking'],
  });
});

test('what a provider refuses is left out from then on, and an unrelated error changes nothing', () => {
  const adapter = createRequestAdapter(null);
  const asked = request('responses', { model: 'gpt-6.2-sol', text: { verbosity: 'low' } }, CODEX_REQUEST);
  const first = adapter.adapt(asked);

  expect(adapter.leaveOut(first, 'Your input exceeds the context window.')).toBeUndefined();
  expect(adapter.leaveOut(first, 'The encrypted content could not be verified.')).toBe('the earlier thinking');
  expect(adapter.leaveOut(first, "Unsupported parameter: 'text.verbosity'.")).toBe('the setting text.verbosity');
  const { body, dropped } = adapter.adapt(asked);
  expect(JSON.stringify(body)).not.toMatch(/verbosity|gAAAA/);
  expect(dropped).toEqual(['setting:text.verbosity', 'thinking']);
});

test("short and dotted names become the API's", () => {
  expect(['sonnet', 'claude-haiku-4.5', 'claude-opus-5-5[1m]', 'gpt-5.5'].map(apiNameOf)).toEqual([
    expect.stringMatching(/^claude-sonnet-\d/),
    'claude-haiku-4-5',
    'claude-opus-5-5',
    'gpt-5.5',
  ]);
});

test('a setting that only the translation added is not listed as dropped', () => {
  const asked = request('responses', { model: 'claude-haiku-4-5', reasoning: { effort: 'high' } }, { input: 'Hello' });
  const { body, dropped } = createRequestAdapter(at('messages')).adapt(asked);
  expect([body.thinking.type, dropped]).toEqual(['enabled', ['setting:reasoning.effort']]);
});

test("an older model of Codex's own vendor keeps the settings that it takes, though its tools are translated", () => {
  const input = [{ type: 'additional_tools', role: 'developer', tools: [] }, ...CODEX_REQUEST.input];
  const settings = { text: { verbosity: 'low' }, reasoning: { effort: 'low', context: 'all_turns' } };
  const sent = createRequestAdapter(null).adapt(
    request('responses', { model: 'gpt-5.5', input, ...settings }, CODEX_REQUEST),
  );

  expect(sent).toMatchObject({ translation: { to: 'responses' }, body: settings });
  expect([broken(sent), sent.dropped.filter((entry) => entry.startsWith('setting:'))]).toEqual([undefined, []]);
});
