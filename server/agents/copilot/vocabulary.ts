import { exited, type Vocabulary } from '../tools/vocabulary.ts';

const EXIT_LINE = /\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>$/;

export const SHELL_TOOLS = ['bash', 'read_bash', 'write_bash'];

export const vocabulary: Vocabulary = {
  tools: {
    shell: SHELL_TOOLS,
    edit: ['create', 'edit', 'apply_patch'],
    read: ['view', 'grep', 'rg', 'glob'],
    skill: ['skill'],
    subagent: ['task'],
  },
  questionTools: ['ask_user', 'exit_plan_mode'],
  pollTools: ['read_bash', 'write_bash'],
  unwrapResult(text) {
    const [line, code] = EXIT_LINE.exec(text.slice(-200)) ?? [];
    return line ? [exited(code, text.slice(0, -line.length))] : undefined;
  },
  declined: /^The user rejected this tool call|^Operation aborted by user$/,
};
