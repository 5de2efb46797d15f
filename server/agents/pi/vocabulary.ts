import type { BareResult } from '#server/model/tool.ts';
import { exited, type Vocabulary } from '../tools/vocabulary.ts';

function failedCommand(text: string): BareResult | undefined {
  const [ending, code] = /(?:^|\n\n)Command exited with code (\d+)$/.exec(text.slice(-60)) ?? [];
  return ending ? exited(code, text.slice(0, -ending.length)) : undefined;
}

export const vocabulary: Vocabulary = {
  tools: {
    shell: ['bash', 'powershell'],
    edit: ['edit', 'write'],
    read: ['read', 'grep', 'find', 'ls'],
    subagent: ['subagent'],
  },
  unwrapError: failedCommand,
  // Only Anthropic's API has a flag for a failure.
  unwrapResult(text) {
    const failure = failedCommand(text);
    return failure && [failure];
  },
  declined: /(?:^|\n\n)(?:Command|Operation) aborted$/,
  shellCommand: /^Ran `.*`\n(?:```\n|\(no output\)).*/s,
  summaryOpening: 'The conversation history before this point was compacted',
  addedOpenings: ['The following is a summary of a branch'],
  // What was typed after a skill or an attached file, or else the skill's name.
  promptWrappers: [/^<(?:skill|file) name=".*<\/(?:skill|file)>\s*(\S.*)/s, /^<skill name="([^"]+)" location="/],
};
