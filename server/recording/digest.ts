// What the store keeps of a turn besides its text. Recorded and imported turns are both read here, so they agree.

import { describeCall, innerCalls } from '#server/agents/tools/call.ts';
import { newestPrompt } from '#server/agents/tools/last-prompt.ts';
import { innerResults, mergeResults, readOutcome } from '#server/agents/tools/outcome.ts';
import { failureLine } from '#server/claims/output.ts';
import { type Block, type Message, type ToolResultBlock, textOf } from '#server/model/conversation.ts';
import { oneLine } from '#server/model/format.ts';
import { parseJson } from '#server/model/json.ts';
import { promptLine } from '#server/model/prompt.ts';
import type { InputDigest, ReplyDigest } from '#server/store/change.ts';
import type { Packer } from './packer.ts';

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

function resultsIn(messages: readonly Message[]): ToolResultBlock[] {
  return messages.flatMap(({ blocks }) => blocks.filter((block) => block.type === 'tool-result'));
}

/** In JSON, the escape for a line break would join the word that follows it. */
function searchable(output: string): string[] {
  return /^[{[]/.test(output) && output.includes('\\') ? [...stringsIn(parseJson(output)), output] : [output];
}

/** The searchable words of a turn's new messages: what the user typed and what tools gave back. */
export function inputText(messages: Message[]): string {
  const outputs = resultsIn(messages)
    .flatMap(innerResults)
    .flatMap(({ output }) => searchable(output));
  return [newestPrompt(messages).text, ...outputs].filter(Boolean).join('\n');
}

/** The searchable words of an answer: its text and its tools' arguments. */
export function replyText(blocks: readonly Block[]): string {
  const calls = blocks.filter((block) => block.type === 'tool-call');
  // A script comes after the arguments that were read from it, since it may hold more.
  const inputs = calls.flatMap((call) => [...innerCalls(call), call]).flatMap(({ input }) => stringsIn(input));
  return [textOf(blocks), ...new Set(inputs)].filter(Boolean).join('\n');
}

function digestResult(block: ToolResultBlock): InputDigest['results'][number] {
  const results = innerResults(block);
  const outcome = { callId: block.callId, ...readOutcome(block, results) };
  const line = outcome.status === 'ok' && failureLine(mergeResults(results).output);
  return line ? { ...outcome, failureLine: oneLine(line) } : outcome;
}

export function digestInput(messages: Message[]): InputDigest {
  const { text, isSummarized } = newestPrompt(messages);
  return {
    prompt: text === null || isSummarized ? null : promptLine(text),
    summarizedPrompt: text !== null && isSummarized ? promptLine(text) : undefined,
    results: resultsIn(messages).map(digestResult),
  };
}

export function digestReply(blocks: readonly Block[], packer: Packer): ReplyDigest {
  const calls = blocks.flatMap((block) => {
    if (block.type !== 'tool-call') return [];
    // The model rewords a shell call's description each time, so the digest leaves it out.
    const call = JSON.stringify([block.name, block.input], (key, value) => (key === 'description' ? undefined : value));
    return { callId: block.id, digest: packer.digest(call), ...describeCall(block) };
  });
  return { calls };
}
