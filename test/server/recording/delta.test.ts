import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { appendChunk, createDiffer, createPatcher, NO_BODY } from '#server/recording/delta.ts';
import { conversation } from '#test/support/load.mjs';

test('any bodies of any conversations cross whole, in more conversations than there are slots', () => {
  const edit = fc.record({
    conversation: fc.nat(40),
    length: fc.nat(200_000),
    at: fc.nat(200_000),
    cut: fc.nat(200_000),
  });
  fc.assert(
    fc.property(fc.array(edit, { minLength: 80, maxLength: 120 }), (edits) => {
      const [diff, patch] = [createDiffer(), createPatcher()];
      for (const { conversation, length, at, cut } of edits) {
        const body = Buffer.alloc(length, 'abcd').fill('!', Math.min(at, length), Math.min(at + 1, length));
        expect(
          patch(
            diff(String(conversation), [body.subarray(0, cut), body.subarray(cut)].reduce(appendChunk, NO_BODY)),
            (whole) => body.equals(whole),
          ),
        ).toBe(true);
      }
    }),
    { seed: 11, numRuns: 15 },
  );
});

test("only a sliver of a conversation's next request crosses", () => {
  const diff = createDiffer();
  const sizes = Array.from(
    conversation({ turns: 40 }),
    ({ body }) => diff('one', appendChunk(NO_BODY, body)).middle.length,
  );
  expect(Math.max(...sizes.slice(1))).toBeLessThan(16_000);
});

test('a new conversation takes the slot of one that has long been quiet, and of no other', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const diff = createDiffer();
  const slotOf = (conversation) => diff(conversation, Buffer.alloc(40_000)).slot;
  const first = ['subagent', 'main'].map(slotOf);
  vi.advanceTimersByTime(300_000);
  expect([...first, ...['main', 'second', 'third'].map(slotOf)]).toEqual([0, 1, 1, 0, 2]);
});
