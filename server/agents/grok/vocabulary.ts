import { asArray, asObject, asString } from '#server/model/json.ts';
import { exited, type Vocabulary } from '../tools/vocabulary.ts';

export const vocabulary: Vocabulary = {
  tools: {
    shell: ['run_terminal_command'],
    edit: ['search_replace', 'write'],
    read: ['read_file', 'list_dir', 'grep'],
    subagent: ['spawn_subagent'],
  },
  questionTools: ['ask_user_question', 'exit_plan_mode'],
  planTools: {
    exit_plan_mode: (_input, output) => ({ text: /^## Plan:\n(.*)/ms.exec(output)?.[1] }),
    todo_write({ todos, merge }) {
      const items = asArray(todos)
        .map(asObject)
        .map(({ id, content, status }) => ({ id: asString(id), text: asString(content), status: asString(status) }));
      return merge === false ? { list: items } : { updates: items };
    },
  },
  // Every MCP tool is called through `use_tool`.
  unwrapCall({ name, input }) {
    const { tool_name, tool_input } = asObject(input);
    const inner = name === 'use_tool' && asString(tool_name);
    if (!inner) return undefined;
    return [{ name: `mcp__${inner.replace(/^mcp__/, '')}`, input: asObject(tool_input) }];
  },
  // Its script takes the command as an argument. Two others print the user's aliases and environment between marks.
  unwrapShell(argv) {
    if (argv.at(-3)?.includes('__grok_user_cmd')) return { command: argv.at(-1) };
    return /^source .*printf '\\x01'$/s.test(argv.at(-1) ?? '') ? { isSetUp: true } : undefined;
  },
  unwrapResult(text) {
    const [header, code] = /^exit: (-?\d+)[^\n]*\n?/.exec(text) ?? [];
    return header ? [exited(code, text.slice(header.length))] : undefined;
  },
  failureOpenings: [
    'Failed to parse',
    'Failed to call',
    'The string to replace was',
    'Old string and new string are the same',
    'File not found',
    'File already exists',
    'File path is a directory',
    'Filename too long',
    'Read permission denied',
  ],
  declined:
    /^(?:User (?:rejected|cancelled) the execution|Tool execution (?:was )?(?:cancelled|halted by the harness \(user_cancel\)))/,
  addedTags: ['system-reminder', 'user_info'],
  addedOpenings: ['<user_info>'],
  promptTag: 'user_query',
  shellCommand: /^I executed a terminal command: `.*?(?:\[exit code: -?\d+\]|$)/s,
  summaryOpening: 'This session is being continued from',
  documents: [
    { opening: /^## From: (.+)/, end: /^<\/system-reminder>/, category: 'memory' },
    {
      opening: /^<always_applied_workspace_rule name="([^"]+)/,
      end: /^<\/always_applied_workspace_rules>/,
      category: 'memory',
    },
  ],
  lists: [
    {
      opening: /^MCP servers? connected:/,
      item: /^- (\S+) \(\d+ tools?\)/,
      end: /^(?:$|<\/|To use )/,
      category: 'mcp',
    },
  ],
};
