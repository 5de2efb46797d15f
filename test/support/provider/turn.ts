// Reads a request in any of the three APIs.

export const CHILD_MARK = '[stand-in child task]';

export const tokens = (value) => Math.ceil(JSON.stringify(value ?? '').length / 4);

function toolNames(tools = []) {
  return tools.flatMap((tool) =>
    tool.type === 'namespace' ? toolNames(tool.tools) : [tool.name ?? tool.function?.name],
  );
}

/** What a history entry is, in any of the three APIs: 'call', 'answer', 'result' or 'input'. */
function entryKind(entry, next) {
  const isCall = (item) => /^(function|custom_tool)_call$/.test(item?.type);
  const hasBlock = (type) => Array.isArray(entry.content) && entry.content.some((block) => block.type === type);
  if (isCall(entry) || entry.tool_calls?.length || hasBlock('tool_use')) return 'call';
  if (entry.role === 'assistant') return isCall(next) ? 'preamble' : 'answer';
  if (entry.role === 'tool' || /_call_output$/.test(entry.type) || hasBlock('tool_result')) return 'result';
  return 'input';
}

export function readTurn(api, body, headers) {
  const raw = body.messages ?? body.input ?? [];
  const history = Array.isArray(raw) ? raw : [{ role: 'user', content: raw }];
  const kinds = history.map((entry, i) => entryKind(entry, history[i + 1]));
  // Codex declares its tools inside the input rather than in body.tools.
  const tools = toolNames([...(body.tools ?? []), ...history.flatMap((entry) => entry.tools ?? [])]);
  const isChild = history.some((entry, i) => kinds[i] === 'input' && JSON.stringify(entry).includes(CHILD_MARK));
  const isTitle = JSON.stringify(history.slice(0, 2)).includes('Generate a title for this conversation');
  const isSide =
    isTitle || forcedTool(body) || outputSchema(body) || asksForCompaction(history) || labelledSide(headers);
  const lastReply = Math.max(kinds.lastIndexOf('call'), kinds.lastIndexOf('answer'));
  return {
    api,
    body,
    headers,
    history,
    tools,
    kind: isSide ? 'side' : isChild ? 'child' : 'main',
    index: kinds.slice(kinds.lastIndexOf('answer') + 1).filter((kind) => kind === 'call').length,
    promptTokens: tokens([body.tools, body.system, body.instructions, history]),
    cachedTokens: lastReply < 0 ? 0 : tokens([body.tools, body.system, body.instructions, history.slice(0, lastReply)]),
  };
}

export const forcedTool = (body) => body.tool_choice?.name ?? body.tool_choice?.function?.name;
export const outputSchema = (body) => body.output_config?.format?.schema ?? body.text?.format?.schema;
export const asksForCompaction = (history) => history.at(-1)?.type === 'compaction_trigger';
const labelledSide = (headers) =>
  ['auxiliary', 'compaction'].includes(headers['x-claude-code-request-class']) ||
  headers['x-grok-req-id']?.startsWith('xai-');
