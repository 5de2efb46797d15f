// One small conversation in each dialect: a prompt with an image, a call, and its result.

export const IMAGE = 'data:image/png;base64,AAAA';
export const SCHEMA = { type: 'object', properties: { command: { type: 'string' } } };

export const REQUESTS = {
  messages: {
    model: 'm',
    max_tokens: 128_000,
    stream: true,
    system: [{ type: 'text', text: 'Be brief.' }],
    tools: [{ name: 'run', description: 'Runs', input_schema: SCHEMA }],
    messages: [
      {
        role: 'user',
        content: [
          { type: 'text', text: 'Look' },
          { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } },
        ],
      },
      { role: 'assistant', content: [{ type: 'tool_use', id: 'c1', name: 'run', input: { command: 'ls' } }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c1', content: 'a.txt' }] },
    ],
  },
  responses: {
    model: 'm',
    stream: true,
    instructions: 'Be brief.',
    tools: [{ type: 'function', name: 'run', description: 'Runs', parameters: SCHEMA }],
    input: [
      {
        role: 'user',
        content: [
          { type: 'input_text', text: 'Look' },
          { type: 'input_image', image_url: IMAGE },
        ],
      },
      { type: 'function_call', call_id: 'c1', name: 'run', arguments: '{"command":"ls"}' },
      { type: 'function_call_output', call_id: 'c1', output: 'a.txt' },
    ],
  },
  chat: {
    model: 'm',
    stream: true,
    tools: [{ type: 'function', function: { name: 'run', description: 'Runs', parameters: SCHEMA } }],
    messages: [
      { role: 'system', content: 'Be brief.' },
      {
        role: 'user',
        content: [
          { type: 'text', text: 'Look' },
          { type: 'image_url', image_url: { url: IMAGE } },
        ],
      },
      {
        role: 'assistant',
        content: null,
        tool_calls: [{ id: 'c1', type: 'function', function: { name: 'run', arguments: '{"command":"ls"}' } }],
      },
      { role: 'tool', tool_call_id: 'c1', content: 'a.txt' },
    ],
  },
};

export const PROMPT = {
  model: 'm',
  system: [{ type: 'text', text: 'Be brief.' }],
  tools: [{ name: 'run', description: 'Runs', schema: SCHEMA, deferred: false }],
  messages: [
    {
      role: 'user',
      blocks: [
        { type: 'text', text: 'Look' },
        { type: 'image', url: IMAGE },
      ],
    },
    { role: 'assistant', blocks: [{ type: 'tool-call', id: 'c1', name: 'run', input: { command: 'ls' } }] },
    { role: 'user', blocks: [{ type: 'tool-result', callId: 'c1', content: [{ type: 'text', text: 'a.txt' }] }] },
  ],
};

export const CODEX_REQUEST = {
  type: 'response.create',
  model: 'm',
  input: [
    {
      type: 'additional_tools',
      role: 'developer',
      tools: [
        { type: 'namespace', name: 'functions', tools: [{ type: 'custom', name: 'exec', description: 'Runs JS' }] },
        { type: 'namespace', name: 'clock', tools: [{ type: 'function', name: 'sleep', parameters: SCHEMA }] },
        { type: 'web_search' },
      ],
    },
    {
      type: 'message',
      role: 'developer',
      content: [{ type: 'input_text', text: 'Skills' }],
      internal_chat_message_metadata_passthrough: { content_item_kinds: ['host_skills.instructions'] },
    },
    { type: 'message', role: 'user', content: 'Go' },
    { type: 'reasoning', summary: [], encrypted_content: 'gAAAA' },
    { type: 'custom_tool_call', call_id: 'c.1', name: 'exec', input: 'text(1)' },
    { type: 'function_call', call_id: 'c2', name: 'sleep', namespace: 'clock', arguments: '{}' },
    { type: 'custom_tool_call_output', call_id: 'c.1', output: [{ type: 'input_text', text: '1' }] },
    { type: 'message', role: 'developer', content: 'Hurry' },
    { type: 'function_call_output', call_id: 'c2', output: '' },
  ],
};
