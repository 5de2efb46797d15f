import { expect, test } from 'vitest';
import { watchSideCalls } from '#server/intercept/side-calls.ts';

const said = (text) => ({
  model: null,
  system: [],
  tools: [],
  messages: [{ role: 'user', blocks: [{ type: 'text', text }] }],
});

test('a side call that has the start of a held prompt is told of, whether it came before or after', () => {
  const told = [];
  const calls = watchSideCalls((id, purposes) => told.push([id, ...purposes]));
  const long = 'Use this\nkey. '.repeat(50);
  calls.passed('title', said(`<session>${long.slice(0, 200)}</session>`));
  calls.held(1, said(long));
  calls.held(2, said('say damson'));
  calls.passed('suggestion', said('Something else'));
  expect(calls.carriersOf(2)).toEqual([]);
  calls.passed('summary', said('Sum up: say damson'));
  expect(told).toEqual([
    [1, 'title'],
    [2, 'summary'],
  ]);
});
