import { Chalk } from 'chalk';
import { expect, test } from 'vitest';
import { renderFailures } from '#src/cli/commands/replay/render-failures.ts';

const numbered = (word, count) => Array.from({ length: count }, (_, n) => `${word} ${n}`);

function excerpt(...lines) {
  const failure = { verdict: 'fail', runId: 'run_1', verify: { exitCode: 1, output: lines.flat().join('\n') } };
  const rendered = renderFailures([failure], () => 'model', { chalk: new Chalk({ level: 0 }) });
  return rendered.slice(1, -1).map((line) => line.trim());
}

test.each(['not ok 3 - cart is fixed', ' FAIL cart.test.js', 'AssertionError: 1 !== 2', '✖ cart is fixed'])(
  "a check's output is shown from its first failure, not from its counts: %s",
  (failure) => {
    expect(
      excerpt(numbered('ok - reports a failed payment as an error', 20), failure, numbered('at', 20), '# fail 1'),
    ).toEqual([failure.trim(), ...numbered('at', 9)]);
  },
);

test('output that names no failure is shown by its end', () => {
  expect(excerpt(numbered('step', 12))).toEqual(numbered('step', 12).slice(2));
});
