// Writes a reply, as whole JSON and as stream events. It shares no code with server/wire, so that it can check it.
import { randomBytes } from 'node:crypto';

export const newId = (prefix) => prefix + randomBytes(12).toString('hex');
const pieces = (text) => text.match(/.{1,24}/gsu) ?? [];
const seconds = () => Math.floor(Date.now() / 1000);

/** Only Responses has free-form tools. Elsewhere a model is offered one as a function of `input`. */
const argumentsOf = ({ input }) => (typeof input === 'string' ? { input } : input);

function messagesReply({ model, thinking, signature = newId('sig'), text, call, usage: u }) {
  const content = [];
  const events = [];
  const add = (block, blank, deltas) => {
    const index = content.push(block) - 1;
    events.push({ type: 'content_block_start', index, content_block: { ...block, ...blank } });
    events.push(...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })));
    events.push({ type: 'content_block_stop', index });
  };
  if (thinking) {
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
      { type: 'tool_use', id: newId('toolu_'), name: call.name, input: argumentsOf(call) },
      { input: {} },
      pieces(JSON.stringify(argumentsOf(call))).map((part) => ({ type: 'input_json_delta', partial_json: part })),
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

function responsesReply({ model, thinking, text, call, compaction, encrypted = newId('enc_'), usage: u }) {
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
  if (compaction) add({ id: newId('cmp_'), type: 'compaction', encrypted_content: encrypted });
  if (thinking) {
    const summary = [{ type: 'summary_text', text: thinking }];
    add({ id: newId('rs_'), type: 'reasoning', summary, encrypted_content: encrypted }, { summary: [] });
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
    function: { name: call.name, arguments: JSON.stringify(argumentsOf(call)) },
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

export const WRITERS = { messages: messagesReply, responses: responsesReply, 'chat/completions': chatReply };

export function errorBody(status, message = `Stand-in error ${status}`) {
  const type = {
    401: 'authentication_error',
    404: 'not_found_error',
    429: 'rate_limit_error',
    529: 'overloaded_error',
  }[status];
  return { type: 'error', error: { type: type ?? (status < 500 ? 'invalid_request_error' : 'api_error'), message } };
}
