// Claude Code runs each command as `source SNAPSHOT … && eval 'COMMAND' < /dev/null && pwd -P >| FILE`.
import type { ShellFacts } from '#server/model/events/layers.ts';

const ENDING = /(?: \\?< \/dev\/null)? && pwd -P >\| \S+$/;
const EVAL = ' && eval ';
const QUOTED = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs;
/** With these it reads the environment, and saves the user's aliases and functions. */
const SET_UP = /^\{ 'eval' .*__cc_lib_.* && env$|^\s*SNAPSHOT_FILE=/ms;

export function unwrapShell(argv: readonly string[]): ShellFacts | undefined {
  const script = argv.at(-1) ?? '';
  const [start, end] = [script.indexOf(EVAL), script.search(ENDING)];
  if (start === -1 || end < start) return SET_UP.test(script) ? { isSetUp: true } : undefined;
  const word = script.slice(start + EVAL.length, end);
  return {
    command: word.replace(
      QUOTED,
      (_, single, double, escaped) => single ?? double?.replace(/\\(["$`\\])/g, '$1') ?? escaped,
    ),
  };
}
