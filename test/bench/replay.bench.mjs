// A replay's time must follow its turns. The agent sends its whole history each time, as real ones do.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { figure, HERDLENS, median } from './measure.mjs';
import { readingAgentProject } from './reading-agent.mjs';

const RUNS = 3;
const AGENT = `
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
const post = (body) => new Promise((resolve) =>
  request(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST' }, (answer) => resolve(json(answer))).end(body));
const messages = [{ role: 'user', content: 'Read every file.' }];
const waits = [];
for (let turn = 0; turn < Number(process.argv[2]); turn++) {
  const [body, started] = [JSON.stringify({ model: 'm', messages }), performance.now()];
  const [{ message }] = (await post(body)).choices;
  waits.push(performance.now() - started);
  messages.push(message, { role: 'tool', tool_call_id: message.tool_calls[0].id, content: ('line of file ' + turn + '\\n').repeat(120) });
}
console.log(JSON.stringify(waits));`;

const { provider, upstream, root, cwd } = await readingAgentProject(AGENT);
const env = { PATH: process.env.PATH, HERDLENS_HOME: join(root, 'lens'), HERDLENS_UPSTREAM_OPENAI: upstream };
const herdlens = (...args) => promisify(execFile)(process.execPath, [HERDLENS, ...args], { cwd, env });

async function replays(turns) {
  await herdlens('record', 'exec', '--', 'node', 'agent.mjs', String(turns));
  const runs = [];
  for (let run = 0; run < RUNS; run++) {
    const started = performance.now();
    const { stdout, stderr } = await herdlens('replay', '--json', '--strict');
    if (JSON.parse(stdout).matchedExact !== turns) throw new Error(`Not all ${turns} turns matched: ${stdout}`);
    runs.push({ ms: performance.now() - started, waits: JSON.parse(stderr) });
  }
  const waitMs = (from, to) => median(runs.flatMap(({ waits }) => waits.slice(from, to)));
  return { ms: median(runs.map(({ ms }) => ms)), waitMs };
}

const [half, whole] = [await replays(100), await replays(200)];
provider.close();
const [early, late] = [whole.waitMs(40, 60), whole.waitMs(180, 200)];
figure('replay of 200 turns', whole.ms, ' ms');
figure('replay of 200 turns over one of 100', whole.ms / half.ms, 'x', 2, 'start-up included');
figure('wait at turn 190 over that at turn 50', late / early, 'x', 2, `${late.toFixed(1)} ms; quadratic would be 3.8`);
