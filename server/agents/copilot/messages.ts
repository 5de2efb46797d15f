// The words in Copilot's events.
import type { Block, ToolResultBlock } from '#server/model/conversation.ts';
import { asArray, asObject, asString, type JsonObject } from '#server/model/json.ts';
import { SHELL_TOOLS } from './vocabulary.ts';

/** Copilot also sends skills, reminders and other agents' words as messages of the user's. */
export function promptBlock({ content, source, isAutopilotContinuation }: JsonObject, isSubagent: boolean): Block {
  const text = asString(content) ?? '';
  const origin = isAutopilotContinuation ? 'autopilot' : (asString(source) ?? 'user');
  return origin === 'user' || isSubagent ? { type: 'text', text } : { type: 'text', text, label: origin };
}

function callBlock({ toolCallId, name, arguments: input, mcpServerName, mcpToolName }: JsonObject): Block {
  const fullName = mcpServerName ? `mcp__${mcpServerName}__${mcpToolName ?? name}` : (asString(name) ?? '');
  return { type: 'tool-call', id: asString(toolCallId) ?? '', name: fullName, input: input ?? {} };
}

export function replyBlocks({ reasoningText, content, toolRequests }: JsonObject): Block[] {
  const [thinking, text] = [asString(reasoningText), asString(content)];
  return [
    ...(thinking ? [{ type: 'thinking', text: thinking } as const] : []),
    ...(text ? [{ type: 'text', text } as const] : []),
    ...asArray(toolRequests).map(asObject).map(callBlock),
  ];
}

/** A command that failed, or is still running, is a `success` too. Only its text tells. */
export function resultBlock({ toolCallId, success, result, error }: JsonObject, tool: string): ToolResultBlock {
  const text = asString(success ? asObject(result).content : asObject(error).message) ?? '';
  const isError = success && SHELL_TOOLS.includes(tool) ? undefined : !success;
  return { type: 'tool-result', callId: asString(toolCallId) ?? '', content: [{ type: 'text', text }], isError };
}

/** Copilot writes no result for a call that the user stopped, and shows these words. */
export function abortedResult(toolCallId: string): ToolResultBlock {
  return resultBlock({ toolCallId, error: { message: 'Operation aborted by user' } }, '');
}
