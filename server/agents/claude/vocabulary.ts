import { asArray, asObject, asString } from '#server/model/json.ts';
import { exited, SKILL_LIST, textInTag, type Vocabulary } from '../tools/vocabulary.ts';
import { unwrapShell } from './shell.ts';

export const vocabulary: Vocabulary = {
  tools: {
    shell: ['Bash'],
    edit: ['Edit', 'MultiEdit', 'Write', 'NotebookEdit'],
    read: ['Read', 'Glob', 'Grep'],
    skill: ['Skill'],
    subagent: ['Agent', 'Task'],
  },
  questionTools: ['AskUserQuestion', 'ExitPlanMode'],
  planTools: {
    ExitPlanMode: ({ plan }, output) => ({
      text: /^## Approved Plan[^\n]*\n(.*)/ms.exec(output)?.[1] ?? asString(plan),
    }),
    TodoWrite: ({ todos }) => ({
      list: asArray(todos)
        .map(asObject)
        .map(({ content, status }) => ({ text: asString(content), status: asString(status) })),
    }),
    TaskCreate: ({ subject }, output) => ({
      updates: [{ id: /^Task #(\w+)/.exec(output)?.[1], text: asString(subject), status: 'pending' }],
    }),
    TaskUpdate: ({ taskId, subject, status }) => ({
      updates: [{ id: String(taskId), text: asString(subject), status: asString(status) }],
    }),
  },
  unwrapShell,
  unwrapError(text) {
    const [header = '', code] = /^Exit code (-?\d+)\n?/.exec(text) ?? [];
    const output = text.slice(header.length).replace(/<\/?tool_use_error>/g, '');
    return output === text ? undefined : exited(code, output);
  },
  declined: /^The user doesn't want to (?:proceed|take this action)|^\[Request interrupted by user for tool use\]/m,
  addedTags: [
    'system-reminder',
    'task-notification',
    'local-command-stdout',
    'local-command-stderr',
    'local-command-caveat',
    'command-message',
    'bash-stdout',
    'bash-stderr',
  ],
  addedOpenings: [
    'Base directory for this skill:',
    'This session is being continued from',
    '[Request interrupted by user',
    'Tool loaded.',
  ],
  interruption: /^\[Request interrupted by user/,
  promptWrappers: [
    /^(?:<system-reminder>\s*)?The user sent a new message while you were working:(.*?)(?:\s(?:This is how Claude Code|IMPORTANT: After)|$)/s,
  ],
  editorTags: ['ide_opened_file', 'ide_selection', 'ide_diagnostics'],
  shellCommand: /^<bash-input>.*?(?:<\/bash-input>|$)/s,
  summaryOpening: 'This session is being continued from',
  slashCommands: {
    opening: /^<command-(name|message)>/,
    localOutput: /^<(local-command|bash)-std(out|err)>/,
    expanded: /^<command-message>/,
    read(text) {
      const name = text.startsWith('<command-name>') && textInTag(text, 'command-name');
      return name ? `${name} ${textInTag(text, 'command-args') ?? ''}`.trim() : undefined;
    },
  },
  documents: [
    { opening: /^Contents of (.+) \(.*\):$/, end: /^<\/system-reminder>/, category: 'memory' },
    { opening: /^Base directory for this skill: .*\/([^/]+)$/, category: 'skills' },
  ],
  lists: [
    { opening: /^The following skills are available/, ...SKILL_LIST },
    { opening: /^# MCP Server Instructions/, item: /^## (.+)/, end: /^(?:<\/|Today's date)/, category: 'mcp' },
  ],
};
