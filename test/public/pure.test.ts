import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatAddress, parseAddress, VIEWS } from '#server/model/api/address.ts';
import { textFields, toolFields, withoutTools, withValue } from '../../public/intercept/fields.ts';
import { chunksOf } from '../../public/ui/text.tsx';

const SEEDED = { seed: 6 };
const anyText = fc.string({ unit: 'binary', minLength: 1 });

test('a place survives its URL, and any fragment gives one', () => {
  const addresses = fc.record(
    { view: fc.constantFrom(...VIEWS), project: anyText, q: anyText },
    { noNullPrototype: true },
  );
  fc.assert(
    fc.property(
      addresses,
      (address) => void expect(parseAddress(new URL(formatAddress(address), 'http://localhost').hash)).toEqual(address),
    ),
    SEEDED,
  );
  fc.assert(
    fc.property(anyText, (text) => VIEWS.includes(parseAddress(`#/${text}`).view)),
    SEEDED,
  );
});

test('chunks join to their text, and split no character', () => {
  const texts = fc.string({ unit: fc.constantFrom('a', '\n', '😀', '字'), maxLength: 200 });
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 20 }), (text, size) => {
      const chunks = chunksOf(text, size);
      expect(chunks.join('')).toBe(text);
      expect(chunks.filter((chunk) => !chunk.isWellFormed() || chunk.length > size + 1)).toEqual([]);
    }),
    SEEDED,
  );
});

const DIALECTS = {
  messages: {
    system: [{ type: 'text', text: 'rules' }],
    tools: [{ name: 'a' }, { name: 'b' }, { name: 'c' }],
    messages: [
      { role: 'user', content: 'ask' },
      { role: 'assistant', content: [{ type: 'tool_use', input: { content: 'argument' } }] },
      { role: 'user', content: [{ type: 'tool_result', content: 'result' }] },
    ],
  },
  responses: {
    instructions: 'rules',
    input: [
      {
        type: 'additional_tools',
        tools: [{ type: 'namespace', tools: [{ name: 'a' }, { name: 'b' }] }, { name: 'c' }],
      },
      { role: 'user', content: [{ type: 'input_text', text: 'ask' }] },
      { type: 'custom_tool_call', input: 'argument' },
      { type: 'custom_tool_call_output', output: 'result' },
    ],
  },
  chat: {
    tools: ['a', 'b', 'c'].map((name) => ({ type: 'function', function: { name } })),
    messages: [
      { role: 'system', content: 'rules' },
      { role: 'user', content: 'ask' },
      { role: 'tool', content: 'result' },
    ],
  },
};

test.each(Object.entries(DIALECTS))('the editor finds the words and tools of a %s request', (_, body) => {
  const fields = textFields(body);
  expect(fields.map(({ speaker, text }) => `${speaker}: ${text}`)).toEqual([
    'system: rules',
    'user: ask',
    'tool: result',
  ]);
  expect(JSON.stringify(withValue(body, fields[1].path, 'edited'))).toBe(JSON.stringify(body).replace('ask', 'edited'));
  expect(toolFields(withoutTools(body, ({ name }) => name !== 'b')).map(({ name }) => name)).toEqual(['b']);
});
