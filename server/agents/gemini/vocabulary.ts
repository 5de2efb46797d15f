import { asArray, asObject, asString } from '#server/model/json.ts';
import { exited, type InnerResult, type Vocabulary } from '../tools/vocabulary.ts';

const OPENING = /^(?:<untrusted_context>\n|Command: .*\nDirectory: .*\n)?Output: /;
/** A command that passed has no exit code, and one that was killed has a signal instead. */
const ENDING =
  /(?:\nExit Code: (\S+))?(?:\nSignal: (\S+))?(?:\nBackground PIDs: .*)?(?:\nProcess Group PGID: \S+)?(?:\n<\/untrusted_context>)?$/;
const ENDING_WITHIN = 500;

function unwrapResult(text: string): InnerResult[] | undefined {
  const opening = OPENING.exec(text)?.[0];
  const [ending = '', code = '0', signal = '(none)'] = (opening && ENDING.exec(text.slice(-ENDING_WITHIN))) || [];
  if (!opening || !ending) return undefined;
  const output = text.slice(opening.length, -ending.length);
  return [
    signal === '(none)' && code !== '(none)' ? exited(code, output) : { status: 'failed', exitCode: null, output },
  ];
}

export const vocabulary: Vocabulary = {
  tools: {
    shell: ['run_shell_command'],
    edit: ['replace', 'write_file'],
    read: ['read_file', 'read_many_files', 'list_directory', 'glob', 'grep_search', 'search_file_content'],
    subagent: ['invoke_agent'],
    skill: ['activate_skill'],
  },
  questionTools: ['ask_user', 'exit_plan_mode'],
  planTools: {
    write_todos: ({ todos }) => ({
      list: asArray(todos)
        .map(asObject)
        .map(({ description, status }) => ({ text: asString(description), status: asString(status) })),
    }),
  },
  unwrapResult,
  declined: /^(?:\[Operation Cancelled\]|Command was cancelled by user)/,
  addedTags: ['session_context', 'hook_context'],
  shellCommand: /^I ran the following shell command:\n.*/s,
};
