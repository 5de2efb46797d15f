// A scripted stand-in for the model APIs that Claude Code, Codex and Grok talk to.
// It listens on loopback, accepts any key and any path prefix, and never calls out.
//
//   const { url, port, requests, close } = await startProvider({ script: 'edit' })
//
// A script is a name from SCRIPTS, an array of steps, or a function (turn) => step.
// A step is one model reply:
//   { text }                      words; alone they end the turn, beside a call they precede it
//   { shell: 'command' }          a call to whichever shell tool the agent offers
//   { subagent: 'task' }          start a subagent, which then follows SCRIPTS.child
//   { tool: { name, input, namespace? } }   any other call; a string input makes a custom tool call
//   { status, headers?, body? }   an HTTP error instead of a reply
// and may add: thinking (text), headers, delayMs (pause between stream events), and
// usage: { input, cacheRead, cacheWrite5m, cacheWrite1h, output, reasoning }, where input is
// the uncached part and output includes reasoning.
//
// The step is picked from the conversation in the request (tool calls since the last final
// answer), so retries, forks and parallel sessions work and each new prompt restarts the script.
// A function also sees side calls such as titles (turn.kind 'side'); return nothing for the default.

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { decompress } from 'fzstd';
import { WebSocketServer } from 'ws';

export const SCRIPTS = {
  hello: [{ text: 'Hello from the stand-in provider.' }],
  edit: [
    { thinking: 'The file comes first.', text: 'Writing the file.', shell: 'echo hello > hello.txt' },
    { shell: "sh -c 'echo boom >&2; exit 3'" },
    { text: 'Done: wrote hello.txt, and the check failed with exit code 3.' },
  ],
  subagent: [{ subagent: 'Write child.txt.' }, { text: 'Done: the subagent wrote child.txt.' }],
  child: [{ shell: 'echo child > child.txt' }, { text: 'Wrote child.txt.' }],
};

const CHILD_MARK = '[stand-in child task]';
const TITLE = 'Stand-in session';
// Claude wants the tags, and Grok rejects a short summary.
const SUMMARY = `<summary>${'The stand-in provider summarised the conversation so far. '.repeat(12)}</summary>`;
const SHELL_TOOLS = ['Bash', 'exec', 'exec_command', 'run_terminal_command'];

const newId = (prefix) => prefix + randomBytes(12).toString('hex');
const tokens = (value) => Math.ceil(JSON.stringify(value ?? '').length / 4);
const pieces = (text) => text.match(/.{1,24}/gsu) ?? [];
const seconds = () => Math.floor(Date.now() / 1000);

// ---- Reading a request ----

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

function readTurn(api, body, headers) {
  const raw = body.messages ?? body.input ?? [];
  const history = Array.isArray(raw) ? raw : [{ role: 'user', content: raw }];
  const kinds = history.map((entry, i) => entryKind(entry, history[i + 1]));
  // Codex declares its tools inside the input rather than in body.tools.
  const tools = toolNames([...(body.tools ?? []), ...history.flatMap((entry) => entry.tools ?? [])]);
  const isChild = history.some((entry, i) => kinds[i] === 'input' && JSON.stringify(entry).includes(CHILD_MARK));
  const isSide = forcedTool(body) || outputSchema(body) || asksForCompaction(history) || labelledSide(headers);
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

const forcedTool = (body) => body.tool_choice?.name ?? body.tool_choice?.function?.name;
const outputSchema = (body) => body.output_config?.format?.schema ?? body.text?.format?.schema;
const asksForCompaction = (history) => history.at(-1)?.type === 'compaction_trigger';
const labelledSide = (headers) =>
  ['auxiliary', 'compaction'].includes(headers['x-claude-code-request-class']) ||
  headers['x-grok-req-id']?.startsWith('xai-');

// ---- Choosing a reply ----

function sampleOf(schema = {}) {
  if (schema.enum) return schema.enum[0];
  if (schema.type !== 'object') return { array: [], boolean: false, integer: 0, number: 0 }[schema.type] ?? TITLE;
  return Object.fromEntries(Object.entries(schema.properties ?? {}).map(([key, value]) => [key, sampleOf(value)]));
}

function sideStep({ body, history, headers }) {
  const name = forcedTool(body);
  if (name) {
    const tool = body.tools?.find((each) => (each.name ?? each.function?.name) === name) ?? {};
    return { tool: { name, input: sampleOf(tool.input_schema ?? tool.parameters ?? tool.function?.parameters) } };
  }
  if (asksForCompaction(history)) return { compaction: true };
  if (/compact/.test(headers['x-claude-code-request-class'] ?? headers['x-grok-req-id'])) return { text: SUMMARY };
  return { text: outputSchema(body) ? JSON.stringify(sampleOf(outputSchema(body))) : TITLE };
}

function chooseStep(script, turn) {
  const chosen = typeof script === 'function' && script(turn);
  if (chosen) return chosen;
  if (turn.kind === 'side') return sideStep(turn);
  const steps = turn.kind === 'child' ? SCRIPTS.child : Array.isArray(script) ? script : SCRIPTS.hello;
  const step = steps[turn.index] ?? { text: 'Done.' };
  const cannotRun = (step.shell || step.subagent) && !turn.tools.some((name) => SHELL_TOOLS.includes(name));
  return cannotRun ? sideStep(turn) : step;
}

function toolCall(step, tools) {
  if (step.shell) {
    const cmd = step.shell;
    if (tools.includes('exec'))
      return { name: 'exec', input: `text(await tools.exec_command(${JSON.stringify({ cmd })}));` };
    if (tools.includes('exec_command')) return { name: 'exec_command', input: { cmd } };
    return {
      name: tools.includes('Bash') ? 'Bash' : 'run_terminal_command',
      input: { command: cmd, description: 'Run a command' },
    };
  }
  if (step.subagent) {
    const task = { description: 'Child task', prompt: `${CHILD_MARK} ${step.subagent}` };
    if (tools.includes('spawn_subagent')) return { name: 'spawn_subagent', input: { ...task, background: false } };
    if (tools.includes('spawn_agent')) {
      // Codex does not wait for its child: follow this step with a wait_agent call.
      return {
        name: 'spawn_agent',
        namespace: 'collaboration',
        input: { task_name: 'child', message: task.prompt, fork_turns: 'none' },
      };
    }
    return { name: 'Agent', input: { ...task, subagent_type: 'general-purpose', run_in_background: false } };
  }
  return step.tool;
}

function usageOf(step, turn, call) {
  const none = { input: 0, cacheRead: 0, cacheWrite5m: 0, cacheWrite1h: 0, output: 0, reasoning: 0 };
  if (step.usage) return { ...none, ...step.usage };
  const reasoning = step.thinking ? tokens(step.thinking) : 0;
  const fresh = turn.promptTokens - turn.cachedTokens;
  const written = turn.api === 'messages' ? Math.max(0, fresh - 4) : 0;
  const output = reasoning + tokens([step.text, call]);
  return { ...none, input: fresh - written, cacheRead: turn.cachedTokens, cacheWrite5m: written, output, reasoning };
}

// ---- Writing a reply: each API returns the whole JSON answer and the same thing as stream events ----

function messagesReply({ model, thinking, text, call, usage: u }) {
  const content = [];
  const events = [];
  const add = (block, blank, deltas) => {
    const index = content.push(block) - 1;
    events.push({ type: 'content_block_start', index, content_block: { ...block, ...blank } });
    events.push(...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })));
    events.push({ type: 'content_block_stop', index });
  };
  if (thinking) {
    const signature = newId('sig');
    add({ type: 'thinking', thinking, signature }, { thinking: '', signature: '' }, [
      { type: 'thinking_delta', thinking },
      { type: 'signature_delta', signature },
    ]);
  }
  if (text)
    add(
      { type: 'text', text },
      { text: '' },
      pieces(text).map((part) => ({ type: 'text_delta', text: part })),
    );
  if (call) {
    add(
      { type: 'tool_use', id: newId('toolu_'), name: call.name, input: call.input },
      { input: {} },
      pieces(JSON.stringify(call.input)).map((part) => ({ type: 'input_json_delta', partial_json: part })),
    );
  }
  const counts = {
    input_tokens: u.input,
    cache_creation_input_tokens: u.cacheWrite5m + u.cacheWrite1h,
    cache_read_input_tokens: u.cacheRead,
    output_tokens: u.output,
  };
  const cache_creation = { ephemeral_5m_input_tokens: u.cacheWrite5m, ephemeral_1h_input_tokens: u.cacheWrite1h };
  const usage = { ...counts, cache_creation, service_tier: 'standard' };
  const stop = { stop_reason: call ? 'tool_use' : 'end_turn', stop_sequence: null };
  const json = { id: newId('msg_'), type: 'message', role: 'assistant', model, content, ...stop, usage };
  const start = { ...json, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
  events.unshift({ type: 'message_start', message: start }, { type: 'ping' });
  events.push({ type: 'message_delta', delta: stop, usage: counts }, { type: 'message_stop' });
  return { json, events };
}

function responsesReply({ model, thinking, text, call, compaction, usage: u }) {
  const output = [];
  const events = [];
  const add = (item, blank, inner = []) => {
    const output_index = output.push(item) - 1;
    events.push({ type: 'response.output_item.added', output_index, item: { ...item, ...blank } });
    events.push(
      ...inner.map(([type, rest]) => ({ type: `response.${type}`, item_id: item.id, output_index, ...rest })),
    );
    events.push({ type: 'response.output_item.done', output_index, item });
  };
  if (compaction) add({ id: newId('cmp_'), type: 'compaction', encrypted_content: newId('enc') });
  if (thinking) {
    const summary = [{ type: 'summary_text', text: thinking }];
    add({ id: newId('rs_'), type: 'reasoning', summary, encrypted_content: newId('enc') }, { summary: [] });
  }
  if (text) {
    const part = { type: 'output_text', text, annotations: [], logprobs: [] };
    add(
      { id: newId('msg_'), type: 'message', role: 'assistant', status: 'completed', content: [part] },
      { status: 'in_progress', content: [] },
      [
        ['content_part.added', { content_index: 0, part: { ...part, text: '' } }],
        ...pieces(text).map((delta) => ['output_text.delta', { content_index: 0, delta, logprobs: [] }]),
        ['output_text.done', { content_index: 0, text, logprobs: [] }],
        ['content_part.done', { content_index: 0, part }],
      ],
    );
  }
  if (call) {
    const [prefix, type, field, value] =
      typeof call.input === 'string'
        ? ['ctc_', 'custom_tool_call', 'input', call.input]
        : ['fc_', 'function_call', 'arguments', JSON.stringify(call.input)];
    const item = {
      id: newId(prefix),
      type,
      status: 'completed',
      call_id: newId('call_'),
      name: call.name,
      namespace: call.namespace,
    };
    add({ ...item, [field]: value }, { status: 'in_progress', [field]: '' }, [
      ...pieces(value).map((delta) => [`${type}_${field}.delta`, { delta }]),
      [`${type}_${field}.done`, { [field]: value }],
    ]);
  }
  const written = u.cacheWrite5m + u.cacheWrite1h;
  const input_tokens = u.input + u.cacheRead + written;
  const usage = {
    input_tokens,
    input_tokens_details: { cached_tokens: u.cacheRead, ...(written > 0 && { cache_write_tokens: written }) },
    output_tokens: u.output,
    output_tokens_details: { reasoning_tokens: u.reasoning },
    total_tokens: input_tokens + u.output,
  };
  const json = {
    id: newId('resp_'),
    object: 'response',
    created_at: seconds(),
    model,
    status: 'completed',
    output,
    usage,
  };
  events.unshift({ type: 'response.created', response: { ...json, status: 'in_progress', output: [], usage: null } });
  events.push({ type: 'response.completed', response: json });
  return { json, events: events.map((event, sequence_number) => ({ ...event, sequence_number })) };
}

function chatReply({ model, text, call, usage: u }) {
  const head = { id: newId('chatcmpl-'), created: seconds(), model };
  const prompt_tokens = u.input + u.cacheRead + u.cacheWrite5m + u.cacheWrite1h;
  const usage = {
    prompt_tokens,
    prompt_tokens_details: { cached_tokens: u.cacheRead },
    completion_tokens: u.output,
    completion_tokens_details: { reasoning_tokens: u.reasoning },
    total_tokens: prompt_tokens + u.output,
  };
  const made = call && {
    id: newId('call_'),
    type: 'function',
    function: { name: call.name, arguments: JSON.stringify(call.input) },
  };
  const finish_reason = call ? 'tool_calls' : 'stop';
  const chunk = (delta, finish = null) => ({
    ...head,
    object: 'chat.completion.chunk',
    choices: [{ index: 0, delta, finish_reason: finish }],
  });
  const events = [
    chunk({ role: 'assistant', content: '' }),
    ...pieces(text ?? '').map((content) => chunk({ content })),
  ];
  if (made) {
    events.push(chunk({ tool_calls: [{ index: 0, ...made, function: { name: call.name, arguments: '' } }] }));
    events.push(
      ...pieces(made.function.arguments).map((part) =>
        chunk({ tool_calls: [{ index: 0, function: { arguments: part } }] }),
      ),
    );
  }
  events.push(chunk({}, finish_reason), { ...chunk(), choices: [], usage });
  const message = { role: 'assistant', content: text ?? null, tool_calls: made ? [made] : undefined };
  return {
    json: { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }], usage },
    events,
  };
}

const WRITERS = { messages: messagesReply, responses: responsesReply, 'chat/completions': chatReply };

function errorBody(status, message = `Stand-in error ${status}`) {
  const type = {
    401: 'authentication_error',
    404: 'not_found_error',
    429: 'rate_limit_error',
    529: 'overloaded_error',
  }[status];
  return { type: 'error', error: { type: type ?? (status < 500 ? 'invalid_request_error' : 'api_error'), message } };
}

// ---- Serving ----

function decode(bytes, encoding) {
  if (encoding === 'gzip') return gunzipSync(bytes);
  return encoding === 'zstd' ? Buffer.from(decompress(bytes)) : bytes;
}

/**
 * Each entry of `requests` (and each line of `log`) is { transport, method, path, headers, body, status },
 * plus { api, kind, index, response } for model calls. Headers are kept as sent: use fake keys only.
 */
export async function startProvider({ port = 0, script = 'edit', log, websocket = true } = {}) {
  const steps = typeof script === 'string' ? SCRIPTS[script] : script;
  if (!steps) throw new Error(`Unknown script "${script}". Known: ${Object.keys(SCRIPTS).join(', ')}.`);
  const requests = [];

  function record(request, transport, details) {
    const entry = { transport, method: request.method, path: request.url, headers: request.headers, ...details };
    requests.push(entry);
    if (log) appendFileSync(log, `${JSON.stringify(entry)}\n`);
  }

  /** `fullBody` differs from `body` only on a WebSocket, where a request carries just the new items. */
  function answer(request, transport, api, body, fullBody = body) {
    const turn = readTurn(api, fullBody, request.headers);
    if (body.generate === false) turn.kind = 'prewarm';
    const step = turn.kind === 'prewarm' ? { usage: {} } : chooseStep(steps, turn);
    const call = toolCall(step, turn.tools);
    const reply = step.status
      ? { json: step.body ?? errorBody(step.status) }
      : WRITERS[api]({ ...step, model: body.model, call, usage: usageOf(step, turn, call) });
    const status = step.status ?? 200;
    record(request, transport, { body, status, api, kind: turn.kind, index: turn.index, response: reply.json });
    return { ...reply, status, headers: step.headers, delayMs: step.delayMs };
  }

  async function play({ events, delayMs }, send) {
    for (const event of events) {
      send(event);
      if (delayMs) await sleep(delayMs, undefined, { ref: false });
    }
  }

  async function serve(request, response) {
    const sendJson = (status, json, headers) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(json));
    const path = request.url.split('?')[0];
    let body: unknown;
    const plain = (status, json) => {
      record(request, 'http', { body, status });
      sendJson(status, json);
    };
    try {
      const chunks = [];
      for await (const chunk of request) chunks.push(chunk);
      if (chunks.length) body = JSON.parse(decode(Buffer.concat(chunks), request.headers['content-encoding']));
    } catch (error) {
      return plain(400, errorBody(400, `Unreadable body: ${error.message}`));
    }
    if (request.headers.upgrade) return plain(426, errorBody(426, 'WebSocket is off.'));
    if (body && path.endsWith('/count_tokens'))
      return plain(200, { input_tokens: readTurn('messages', body, {}).promptTokens });
    const api = body && Object.keys(WRITERS).find((name) => path.endsWith(`/${name}`));
    if (!api) return plain(404, errorBody(404));

    const reply = answer(request, 'http', api, body);
    const headers = { [api === 'messages' ? 'request-id' : 'x-request-id']: newId('req_'), ...reply.headers };
    if (!reply.events || !body.stream) return sendJson(reply.status, reply.json, headers);
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache', ...headers });
    await play(reply, (event) =>
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`),
    );
    response.end(api === 'chat/completions' ? 'data: [DONE]\n\n' : undefined);
  }

  function serveSocket(socket, request) {
    const histories = new Map();
    const send = (event) => socket.send(JSON.stringify(event));
    socket.on('error', () => socket.terminate());
    socket.on('message', async (data) => {
      try {
        const body = JSON.parse(data);
        const input = [...(histories.get(body.previous_response_id) ?? []), ...body.input];
        const reply = answer(request, 'websocket', 'responses', body, { ...body, input });
        if (!reply.events) return send({ ...reply.json, type: 'error', status: reply.status, headers: reply.headers });
        histories.set(reply.json.id, [...input, ...reply.json.output]);
        await play(reply, send);
      } catch (error) {
        send({ ...errorBody(400, error.message), status: 400 });
      }
    });
  }

  const server = createServer((request, response) => {
    serve(request, response).catch((error) => {
      if (!response.headersSent) response.writeHead(400, { 'content-type': 'application/json' });
      response.end(JSON.stringify(errorBody(400, error.message)));
    });
  });
  const sockets = websocket && new WebSocketServer({ noServer: true }).on('connection', serveSocket);
  if (sockets) {
    server.on('upgrade', (request, socket, head) =>
      sockets.handleUpgrade(request, socket, head, (client) => sockets.emit('connection', client, request)),
    );
  }
  await once(server.listen(port, '127.0.0.1'), 'listening');

  async function close() {
    if (sockets) for (const client of sockets.clients) client.terminate();
    await new Promise((resolve) => server.close(resolve).closeAllConnections());
  }
  const bound = server.address().port;
  return { url: `http://127.0.0.1:${bound}`, port: bound, requests, close };
}
