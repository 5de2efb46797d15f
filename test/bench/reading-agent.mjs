import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { scratch } from './measure.mjs';

/** A project that holds `agent.mjs`, and a Chat Completions provider that answers each call by asking for a file. */
export async function readingAgentProject(agentSource) {
  let calls = 0;
  const provider = createServer(async (request, response) => {
    await once(request.resume(), 'end');
    const call = { id: `call_${++calls}`, type: 'function', function: { name: 'read', arguments: '{}' } };
    const choice = { message: { role: 'assistant', content: null, tool_calls: [call] }, finish_reason: 'tool_calls' };
    response.end(
      JSON.stringify({ id: `c${calls}`, choices: [choice], usage: { prompt_tokens: 1, completion_tokens: 1 } }),
    );
  }).listen(0, '127.0.0.1');
  await once(provider, 'listening');

  const root = scratch();
  const cwd = join(root, 'project');
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'agent.mjs'), agentSource);
  return { provider, upstream: `http://127.0.0.1:${provider.address().port}`, root, cwd };
}
