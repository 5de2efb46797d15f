import { asArray, asObject, asString } from '#server/model/json.ts';
import { exited, type Vocabulary } from '../tools/vocabulary.ts';

/** Of OpenCode 1 and 2. */
export const SHELL_TOOLS = ['bash', 'shell'];

/** How OpenCode 2 ends the output of a command. */
export function exitLine(code: number): string {
  return `\nExited with code ${code}`;
}

export const vocabulary: Vocabulary = {
  tools: {
    shell: SHELL_TOOLS,
    edit: ['edit', 'multiedit', 'write', 'apply_patch'],
    read: ['read', 'grep', 'glob', 'list'],
    skill: ['skill'],
    subagent: ['task', 'subagent'],
  },
  questionTools: ['question', 'plan_exit'],
  planTools: {
    todowrite: ({ todos }) => ({
      list: asArray(todos)
        .map(asObject)
        .map(({ content, status }) => ({ text: asString(content), status: asString(status) })),
    }),
  },
  unwrapCall({ name, input }) {
    const patch = /^(apply_)?patch$/.test(name) && asString(asObject(input).patchText);
    return patch ? [{ name: 'apply_patch', input: patch }] : undefined;
  },
  unwrapResult(text) {
    const [line, code] = /\nExited with code (-?\d+)$/.exec(text.slice(-40)) ?? [];
    return line ? [exited(code, text.slice(0, -line.length))] : undefined;
  },
  declined:
    /^The user (?:rejected permission to use|dismissed this question)|^Tool execution (?:aborted|interrupted)$|^User aborted the command$/m,
  addedOpenings: [
    'Continue if you have next steps, or stop and ask',
    'The following tool was executed by the user',
    'Called the Read tool with the following input',
  ],
  documents: [{ opening: /^Instructions from: (.+)$/, end: /^Skills provide specialized /, category: 'memory' }],
};
