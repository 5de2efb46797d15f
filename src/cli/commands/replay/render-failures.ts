import { failureLine } from '#server/claims/output.ts';
import { oneLine } from '#server/model/format.ts';
import type { Attempt } from '#src/replay/compare/attempt.ts';
import { describeEnd } from '#src/replay/compare/verify.ts';
import type { Terminal } from '#src/terminal/output.ts';

const OUTPUT_LINES = 10;
/** These come before the runner's own verdict. */
const THROWN = /^(\w*Error\b|✖)/;

/** From the first failure, since a test runner ends with its counts. Without one, the end. */
function excerptOf(output: string): string[] {
  const lines = output.split('\n').flatMap((line) => oneLine(line, 160) || []);
  const first = lines.findIndex((line) => THROWN.test(line) || failureLine(line));
  return first < 0 ? lines.slice(-OUTPUT_LINES) : lines.slice(0, first + OUTPUT_LINES).slice(-OUTPUT_LINES);
}

/** How the verify command ended and what it printed, for the first failure of each subject. */
export function renderFailures<Result extends Pick<Attempt, 'verdict' | 'verify' | 'runId'>>(
  results: readonly Result[],
  subjectOf: (result: Result) => string,
  { chalk }: Terminal,
): string[] {
  const failures = results.filter(({ verdict, verify }) => verdict === 'fail' && verify);
  const firsts = failures.filter((one) => one === failures.find((other) => subjectOf(other) === subjectOf(one)));
  return firsts.flatMap((result) => [
    chalk.red(`✗ ${subjectOf(result)}: the command ${describeEnd(result.verify)}`),
    ...excerptOf(result.verify?.output ?? '').map((line) => chalk.dim(`    ${line}`)),
    `  herdlens show ${result.runId}`,
  ]);
}
