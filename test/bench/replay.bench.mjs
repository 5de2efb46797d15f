// A replay's time must follow its turns. The agent sends its whole history each time, as real ones do.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { figure, HERDLENS, median, scratch } from './measure.mjs';

const RUNS = 3;
const AGENT = `
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
const post = (body) => new Promise((resolve) =>
  request(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST' }, (answer) => resolve(json(answer))).end(body));
const messages = [{ role: 'user', content: 'Read every file.' }];
for (let turn = 0; turn < Number(process.argv[2]); turn++) {
  const [{ message }] = (await post(JSON.stringify({ model: 'm', messages }))).choices;
  messages.push(message, { role: 'tool', tool_call_id: message.tool_calls[0].id, content: ('line of file ' + turn + '\\n').repeat(120) });
}`;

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
writeFileSync(join(cwd, 'agent.mjs'), AGENT);
const upstream = `http://127.0.0.1:${provider.address().port}`;
const env = { PATH: process.env.PATH, HERDLENS_HOME: join(root, 'lens'), HERDLENS_UPSTREAM_OPENAI: upstream };
const herdlens = async (...args) =>
  JSON.parse((await promisify(execFile)(process.execPath, [HERDLENS, ...args], { cwd, env })).stdout);

async function replayMs(turns) {
  const { runId } = await herdlens('record', 'exec', '--json', '--', 'node', 'agent.mjs', String(turns));
  const times = [];
  for (let run = 0; run < RUNS; run++) {
    const started = performance.now();
    const { matchedExact } = await herdlens('replay', runId, '--json', '--strict');
    if (matchedExact !== turns) throw new Error(`${matchedExact} of ${turns} turns matched.`);
    times.push(performance.now() - started);
  }
  return median(times);
}

const [one, half, whole] = [await replayMs(1), await replayMs(100), await replayMs(200)];
provider.close();
figure('replay of 1 turn', one, ' ms');
figure('replay of 200 turns', whole, ' ms', undefined, `${((whole - one) / 199).toFixed(1)} ms a turn`);
figure('200 turns over 100, less start-up', (whole - one) / (half - one), 'x', 2.5, 'linear is 2, quadratic 4');
