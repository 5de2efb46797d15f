import fc from 'fast-check';
import { expect, test } from 'vitest';
import { renderProgress } from '#src/terminal/progress.ts';

test('a progress line gives up its bar, and then its words, so that it never wraps', () => {
  expect([80, 44, 30, 10].map((width) => renderProgress('Counting usage', 0.5, '87 MiB', width))).toEqual([
    'Counting usage ██████████░░░░░░░░░░  50% of 87 MiB',
    'Counting usage ███████░░░░░░  50% of 87 MiB',
    'Counting usage  50%',
    ' 50%',
  ]);
  const fits = fc.property(fc.nat(100), fc.integer({ min: 1, max: 100 }), (percent, width) => {
    expect(renderProgress('Counting usage', percent / 100, '87 MiB', width).length).toBeLessThan(width);
  });
  fc.assert(fits, { seed: 1 });
});
