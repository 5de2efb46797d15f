import { findAgent } from '#server/agents/declared.ts';
import { innerCalls } from '#server/agents/tools/call.ts';
import type { ToolCallBlock } from '#server/model/conversation.ts';
import { HerdlensError } from '#server/model/error.ts';
import { oneLine, shellQuote } from '#server/model/format.ts';
import { asString } from '#server/model/json.ts';
import { redactStrings } from '../player/originals.ts';
import type { RerunContext } from '../with-recording.ts';
import { inSandbox } from './sandbox.ts';

const LONGEST_COMMAND = 2000;

/** A command is shown whole, since its end may be what matters. Reading and subagents change nothing themselves. */
function linesOf(call: ToolCallBlock): string[] {
  const calls = innerCalls(call);
  // A script may put a command together as it runs, and then only the script tells what that will be.
  const script = asString(call.input);
  const isComputed = calls.some(({ kind, command }) => kind === 'shell' && (command?.includes('${') ?? true));
  if (script && (isComputed || calls.length > 1))
    return [`  ${oneLine(call.name)} ${oneLine(script, LONGEST_COMMAND)}`];
  return calls
    .filter(({ kind }) => kind !== 'read' && kind !== 'subagent' && kind !== 'skill')
    .map(({ kind, name, summary, command }) => {
      const whole = command ?? (summary.endsWith('…') ? script : undefined) ?? summary;
      return `  ${kind === 'shell' ? '$' : oneLine(name)} ${oneLine(whole, LONGEST_COMMAND)}`;
    });
}

/** Asks before tools run again, and always before a trace's command does. `warning` is asked about in any case. */
export async function requireConsent(
  context: RerunContext,
  calls: readonly ToolCallBlock[],
  warning?: string,
): Promise<void> {
  const { recording, options } = context;
  const { run, foreign: isForeign, redact } = recording;
  const shown = <Value>(value: Value): Value => (isForeign ? value : redactStrings(value, redact));
  const sandbox = isForeign ? inSandbox(context) : undefined;
  const args = sandbox?.settings ?? shown(recording.args);
  const commands = [...new Set(shown(calls).flatMap(linesOf))];
  const { program } = findAgent(options.home, run.agent);
  if (!isForeign && commands.length === 0 && program !== null && !warning) return;
  const where = options.inPlace ? 'in your own files' : 'in a scratch copy of the project';
  const question = [
    ...(isForeign
      ? [`${run.id} comes from a trace, and its commands and files are whatever that trace's author wrote.`]
      : []),
    `This runs the agent ${where}:`,
    `  ${oneLine(shellQuote(...(program === null ? args : [program, ...args])), LONGEST_COMMAND)}`,
    ...(commands.length > 0 ? ['These really run again, with your rights and your network:', ...commands] : []),
    ...[sandbox?.note, warning].flatMap((text) => text || []),
    'Go on?',
  ].join('\n');
  const isAgreed = options.confirm ? await options.confirm(question, isForeign) : !isForeign;
  if (isAgreed) return;
  throw new HerdlensError(
    'declined',
    isForeign && !options.confirm ? `${question} Nobody agreed, so nothing was run.` : 'Nothing was run.',
  );
}
