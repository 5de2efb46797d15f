// Chooses what to answer.
import { asksForCompaction, CHILD_MARK, forcedTool, outputSchema, tokens } from './turn.ts';

export const SCRIPTS = {
  hello: [{ text: 'Hello from the stand-in provider.' }],
  edit: [
    { thinking: 'The file comes first.', text: 'Writing the file.', shell: 'echo hello > hello.txt' },
    { shell: "sh -c 'echo boom >&2; exit 3'" },
    { text: 'Done: wrote hello.txt, and the check failed with exit code 3.' },
  ],
  subagent: [{ subagent: 'Write child.txt.' }, { text: 'Done: the subagent wrote child.txt.' }],
  child: [{ shell: 'echo child > child.txt' }, { text: 'Wrote child.txt.' }],
};

const TITLE = 'Stand-in session';
// Claude wants the tags, and Grok rejects a short summary.
const SUMMARY = `<summary>${'The stand-in provider summarised the conversation so far. '.repeat(12)}</summary>`;
const SHELL_TOOLS = ['Bash', 'bash', 'exec', 'exec_command', 'run_terminal_command'];

function sampleOf(schema = {}) {
  if (schema.enum) return schema.enum[0];
  if (schema.type !== 'object') return { array: [], boolean: false, integer: 0, number: 0 }[schema.type] ?? TITLE;
  return Object.fromEntries(Object.entries(schema.properties ?? {}).map(([key, value]) => [key, sampleOf(value)]));
}

function sideStep({ body, history, headers }) {
  const name = forcedTool(body);
  if (name) {
    const tool = body.tools?.find((each) => (each.name ?? each.function?.name) === name) ?? {};
    return { tool: { name, input: sampleOf(tool.input_schema ?? tool.parameters ?? tool.function?.parameters) } };
  }
  if (asksForCompaction(history)) return { compaction: true };
  if (/compact/.test(headers['x-claude-code-request-class'] ?? headers['x-grok-req-id'])) return { text: SUMMARY };
  return { text: outputSchema(body) ? JSON.stringify(sampleOf(outputSchema(body))) : TITLE };
}

export function chooseStep(script, turn) {
  const chosen = typeof script === 'function' && script(turn);
  if (chosen) return chosen;
  if (turn.kind === 'side') return sideStep(turn);
  const steps = turn.kind === 'child' ? SCRIPTS.child : Array.isArray(script) ? script : SCRIPTS.hello;
  const step = steps[turn.index] ?? { text: 'Done.' };
  const cannotRun = (step.shell || step.subagent) && !turn.tools.some((name) => SHELL_TOOLS.includes(name));
  return cannotRun ? sideStep(turn) : step;
}

export function toolCall(step, tools) {
  if (step.shell) {
    const cmd = step.shell;
    if (tools.includes('exec'))
      return { name: 'exec', input: `text(await tools.exec_command(${JSON.stringify({ cmd })}));` };
    if (tools.includes('exec_command')) return { name: 'exec_command', input: { cmd } };
    return {
      name: ['Bash', 'bash'].find((name) => tools.includes(name)) ?? 'run_terminal_command',
      input: { command: cmd, description: 'Run a command' },
    };
  }
  if (step.subagent) {
    const task = { description: 'Child task', prompt: `${CHILD_MARK} ${step.subagent}` };
    if (tools.includes('spawn_subagent')) return { name: 'spawn_subagent', input: { ...task, background: false } };
    if (tools.includes('spawn_agent')) {
      // Codex does not wait for its child: follow this step with a wait_agent call.
      return {
        name: 'spawn_agent',
        namespace: 'collaboration',
        input: { task_name: 'child', message: task.prompt, fork_turns: 'none' },
      };
    }
    return { name: 'Agent', input: { ...task, subagent_type: 'general-purpose', run_in_background: false } };
  }
  return step.tool;
}

export function usageOf(step, turn, call, cached) {
  const none = { input: 0, cacheRead: 0, cacheWrite5m: 0, cacheWrite1h: 0, output: 0, reasoning: 0 };
  if (step.usage) return { ...none, ...step.usage };
  const reasoning = step.thinking ? tokens(step.thinking) : 0;
  const input = turn.promptTokens - cached.cacheRead - cached.cacheWrite5m - cached.cacheWrite1h;
  const output = reasoning + tokens([step.text, call]);
  return { input, ...cached, output, reasoning };
}
