import { expect, test } from 'vitest';
import { targetOf } from '#src/replay/fork/target.ts';
import { scratchHome } from '#test/support/scratch.ts';
import { CLIENT, programUser } from '../program.ts';

test.each([
  ['gpt-5.5', 'https://api.openai.com/v1', 'responses'],
  ['gpt-5.5', 'http://127.0.0.1/v1', 'chat'],
  ['gpt-5.6-sol', 'http://127.0.0.1/v1', 'responses'],
  ['gpt-5.3-codex', 'http://127.0.0.1/v1', 'responses'],
])('%s at %s is spoken to in %s', (model, baseUrl, dialect) => {
  const recording = { turns: [], driver: { provider: 'anthropic' } };
  const { endpoint } = targetOf(model, recording, scratchHome(), { OPENAI_BASE_URL: baseUrl });
  expect(endpoint).toMatchObject({ baseUrl, dialect });
});

test('compare says what a model did not get, what its provider refused, and who answered in its place', async () => {
  const user = programUser();
  const request = "{ model: 'gpt-4.1', temperature: 0, service_tier: 'flex', messages: [user('Hello')] }";
  const { runId } = await user.record([{ text: 'Hi.' }], {
    source: `${CLIENT} await post('/chat/completions', ${request});`,
  });
  const refusal = { status: 400, body: { error: { message: 'Invalid service_tier.' } } };
  await user.provide(({ body }) => (body.service_tier ? refusal : { text: 'Hi.', model: 'gpt-5.4' }));

  const { stdout } = await user.run(['compare', runId, '--models', 'gpt-5.5']);

  expect(stdout).toMatch(/^gpt-5\.5 +pass /m);
  expect(stdout.split('\n')).toEqual(
    expect.arrayContaining([
      'gpt-5.5: The model did not get the setting temperature or the setting service_tier. It still had the whole conversation and every tool.',
      'gpt-5.5: The provider refused the setting service_tier, so it was asked again without it. It said: Invalid service_tier.',
      'gpt-5.5: gpt-5.4 answered in the place of gpt-5.5.',
    ]),
  );
});
