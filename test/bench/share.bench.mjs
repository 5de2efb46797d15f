// A 400-turn run as one file and as a trace. The agent sends its whole history each time, as real ones do.
import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { bytesUnder, figure, HERDLENS } from './measure.mjs';
import { peakMibIn, REPORT_PEAK } from './peak.mjs';
import { readingAgentProject } from './reading-agent.mjs';

const TURNS = 400;
const MIB = 1024 ** 2;
/** Each tool result is the next 7,500 characters of a real source file. */
const SOURCE = ['@types/node', 'undici/lib'].map((name) =>
  fileURLToPath(new URL(`../../node_modules/${name}`, import.meta.url)),
);
const AGENT = `
import { readdirSync, readFileSync } from 'node:fs';
const source = ${JSON.stringify(SOURCE)}.flatMap((dir) => readdirSync(dir, { recursive: true }).map((name) => dir + '/' + name))
  .filter((path) => /[.][jt]s$/.test(path)).map((path) => readFileSync(path, 'utf8')).join('');
const messages = [{ role: 'user', content: 'Read every file.' }];
for (let turn = 0; turn < ${TURNS}; turn++) {
  const body = JSON.stringify({ model: 'm', user: 'somebody', messages });
  const answer = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body });
  const [{ message }] = (await answer.json()).choices;
  const start = turn * 7500;
  messages.push(message, { role: 'tool', tool_call_id: message.tool_calls[0].id, content: source.slice(start, start + 7500) });
}`;

const { provider, upstream, root, cwd } = await readingAgentProject(AGENT);

async function herdlens(user, ...args) {
  const env = { PATH: process.env.PATH, HERDLENS_HOME: join(root, user), HERDLENS_UPSTREAM_OPENAI: upstream };
  const started = performance.now();
  const options = { cwd, env: { ...env, HOME: root, ...REPORT_PEAK } };
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [HERDLENS, ...args], options);
  return { stdout, seconds: (performance.now() - started) / 1000, peakMib: peakMibIn(stderr) };
}

async function send(name, flag, path, peakTarget) {
  const exported = await herdlens('sender', 'export', flag, path);
  const imported = await herdlens(`reader of ${name}`, 'import', path, '--json');
  if (JSON.parse(imported.stdout).turns !== TURNS) throw new Error(`Not all turns arrived: ${imported.stdout}`);
  for (const [step, { peakMib, seconds }] of Object.entries({ export: exported, import: imported })) {
    figure(`${step} of ${name}: peak memory`, peakMib, ' MiB', peakTarget, `${seconds.toFixed(1)} s`);
  }
}

await herdlens('sender', 'record', 'exec', '--', 'node', 'agent.mjs');
provider.close();
const [file, folder] = [join(root, 'bug.herdlens'), join(root, 'bug')];
await send('one file', '-o', file);
await send('a trace', '--trace', folder, 200);

const [sent, stored] = [file, join(root, 'sender/store.db')].map((path) => statSync(path).size / MIB);
figure('the file, against the store', sent / stored, 'x', 2, `${sent.toFixed(2)} of ${stored.toFixed(2)} MiB`);
figure('the trace on disk', bytesUnder(folder) / MIB, ' MiB');
