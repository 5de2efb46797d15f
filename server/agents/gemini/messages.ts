// Reads one of Gemini CLI's messages. An answer holds its tool calls, and their results too.
import type { Block, TextBlock, ToolResultBlock } from '#server/model/conversation.ts';
import { asArray, asObject, asString, isObject, type JsonObject } from '#server/model/json.ts';
import { count, inclusiveUsage, type Metering, UNMETERED } from '#server/wire/metering.ts';
import { boundedBlock } from '../transcript/bounded.ts';

export function textsIn(content: unknown): string[] {
  const parts = [content].flat().map((part) => (isObject(part) && !part.thought ? part.text : part));
  return parts.flatMap((text) => asString(text) || []);
}

/** `displayContent` is what was typed, where files were attached to it or a command was expanded. */
export function promptIn({ content, displayContent }: JsonObject): TextBlock[] {
  return textsIn(displayContent ?? content).map((text) => ({ type: 'text', text }));
}

export function callsIn({ toolCalls }: JsonObject): JsonObject[] {
  return asArray(toolCalls).map(asObject);
}

export function withCalls(answer: JsonObject, calls: JsonObject[]): JsonObject {
  const byId = new Map([...callsIn(answer), ...calls].map((call) => [call.id, call]));
  return { ...answer, toolCalls: [...byId.values()] };
}

/** An MCP tool is named `mcp_SERVER_TOOL`. */
function toolName(name: unknown): string {
  return asString(name)?.replace(/^mcp_([^_]+)_/, 'mcp__$1__') ?? '';
}

export function replyIn(answer: JsonObject): Block[] {
  const thoughts = asArray(answer.thoughts).map(asObject);
  const blocks: Block[][] = [
    thoughts.map(({ subject, description }) => ({
      type: 'thinking',
      text: textsIn([subject, description]).join('\n'),
    })),
    textsIn(answer.content).map((text) => ({ type: 'text', text })),
    callsIn(answer).map(({ id, name, args }) => ({
      type: 'tool-call',
      id: asString(id) ?? '',
      name: toolName(name),
      input: args ?? {},
    })),
  ];
  return blocks.flat().map(boundedBlock);
}

function resultOf({ id, name, status, result }: JsonObject): ToolResultBlock[] {
  if (status !== 'success' && status !== 'error' && status !== 'cancelled') return [];
  const responses = [result].flat().map((part) => asObject(asObject(part).functionResponse));
  const { output, error } = asObject((responses.find((each) => each.id === id) ?? responses[0])?.response);
  const content: TextBlock[] = [{ type: 'text', text: asString(error ?? output) ?? '' }];
  // A command that fails is a success to Gemini CLI. Only its text tells.
  const isUnflagged = status === 'success' && name === 'run_shell_command';
  return [
    {
      type: 'tool-result',
      callId: asString(id) ?? '',
      content,
      ...(!isUnflagged && { isError: status !== 'success' }),
    },
  ];
}

export function resultsIn(answer: JsonObject): ToolResultBlock[] {
  return callsIn(answer).flatMap(resultOf);
}

/** `input` includes `cached`. What tools added to the prompt, and the thoughts, are counted beside it and `output`. */
export function meteringOf({ tokens }: JsonObject): Metering {
  const { input, cached, tool, output, thoughts } = asObject(tokens);
  const counts = { prompt: count(input) + count(tool), output: count(output) + count(thoughts) };
  if (counts.prompt + counts.output === 0) return UNMETERED;
  const usage = inclusiveUsage({ ...counts, cached, written: 0, reasoning: thoughts });
  return { usage, billing: null, contextTokens: count(input) };
}

export function hasKnownTokens({ tokens }: JsonObject): boolean {
  const counts = asObject(tokens);
  const required = [counts.input, counts.output, counts.cached, ...Object.values(counts)];
  return !tokens || required.every((each) => typeof each === 'number');
}
