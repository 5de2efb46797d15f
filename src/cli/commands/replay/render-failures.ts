import { oneLine } from '#server/model/format.ts';
import type { Attempt } from '#src/replay/compare/attempt.ts';
import { describeEnd } from '#src/replay/compare/verify.ts';
import type { Terminal } from '#src/terminal/output.ts';

const OUTPUT_LINES = 6;

/** How the verify command ended and what it printed last, for the first failure of each subject. */
export function renderFailures<Result extends Pick<Attempt, 'verdict' | 'verify' | 'runId'>>(
  results: readonly Result[],
  subjectOf: (result: Result) => string,
  { chalk }: Terminal,
): string[] {
  const failures = results.filter(({ verdict, verify }) => verdict === 'fail' && verify);
  const firsts = failures.filter((one) => one === failures.find((other) => subjectOf(other) === subjectOf(one)));
  return firsts.flatMap((result) => {
    const output = result.verify?.output.split('\n').flatMap((line) => oneLine(line, 160) || []) ?? [];
    return [
      chalk.red(`✗ ${subjectOf(result)}: the command ${describeEnd(result.verify)}`),
      ...output.slice(-OUTPUT_LINES).map((line) => chalk.dim(`    ${line}`)),
      `  herdlens show ${result.runId}`,
    ];
  });
}
