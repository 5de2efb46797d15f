#!/usr/bin/env node
// Load and fidelity test for any Anthropic Messages proxy.
//
// Start the proxy with http://127.0.0.1:8800 as its upstream, then:
//
//   node load.mjs --mock-port 8800 --base http://127.0.0.1:8801 --sessions 16 --turns 100
//
// This process plays both ends, the agent and the API, so it knows every byte that should
// arrive on either side. It prints one JSON object. The same seed gives the same bytes and
// the same ids: use a new seed for a second run against a ledger that deduplicates.
// Exit status: 0 all turns intact, 1 a mismatch, error or timeout, 2 could not run.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import http from 'node:http';
import { setImmediate as nextLoop, setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const HELP = `usage: load.mjs [options]
  --base URL       proxy under test, loopback only; {n} becomes the session number, from 1
                   (default: the mock itself, which measures this tool's own overhead)
  --mock-port N    port of the upstream mock; required with --base
  --sessions N     concurrent conversations (default 1, at most 256)
  --turns N        requests per conversation (default 50, at most 1000; 100000 in all)
  --from N         the first turn to send, as a resumed conversation would (default 1)
  --seed TEXT      default 1
  --pace MS        pause between the turns of a conversation (default 0)
  --chunk-gap MS   pause between response chunks; exposes a proxy that buffers (default 0)
  --max-seconds N  stop and report what was done by then (default 300, at most 3600)`;

const MODEL = 'claude-sonnet-4-6';
const MAX_REQUESTS = 100_000;
const IDLE_TIMEOUT_MS = 30_000;
const LOOPBACK = /^(localhost|\[::1\]|127(\.\d{1,3}){3})$/;

// ---- Seeded content ----

const ALPHANUMERIC = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';
const WORDS = `account adapter address archive attempt balance batch branch bucket buffer cache channel client column
  commit config content cursor customer deadline delta digest draft driver entry error event expiry field filter
  format frame handle header index invoice item journal label layout ledger length limit locale lock manifest member
  message metric module offset option order origin owner packet page parent parser payload period policy price
  profile query queue range reader record region report request result retry route schema scope segment sender
  session shard signal snapshot socket source state status stream summary table target task tenant ticket timer
  token total update value vendor version widget window worker writer`.split(/\s+/);
const VERBS =
  'add apply build check close decode emit fetch find flush load merge open parse read save send sort'.split(' ');
const LINKS = 'the the a each of for with before after unless when from and then'.split(' ');
const NOTES = [
  '設定を読み込んでから検証する',
  '再試行は三回まで',
  '空の配列は先に返す',
  '請求額は税込みで計算する',
  '順序が変わると結果も変わる',
  '期限切れの項目を取り除く',
  '𠮷野家の表記ゆれに対応',
  'ﾃｽﾄ用の値を入れる',
];
const EMOJI = ['✅', '🚀', '🐛', '🔧', '⚠️', '🧪', '👩‍💻', '🇯🇵'];

/** A repeatable random source. Equal labels give equal sequences. */
export function random(...labels) {
  const digest = createHash('sha256').update(JSON.stringify(labels)).digest();
  let [a, b, c, d] = [0, 4, 8, 12].map((offset) => digest.readInt32LE(offset));
  const next = () => {
    const t = a ^ (a << 11); // xorshift128
    a = b;
    b = c;
    c = d;
    d ^= (d >>> 19) ^ t ^ (t >>> 8);
    return (d >>> 0) / 2 ** 32;
  };
  const int = (low, high) => low + Math.floor(next() * (high - low + 1));
  const pick = (items) => items[int(0, items.length - 1)];
  const chars = (count, alphabet = ALPHANUMERIC) => Array.from({ length: count }, () => pick(alphabet)).join('');
  const hex = (count) => chars(count, '0123456789abcdef');
  const uuid = () => `${hex(8)}-${hex(4)}-4${hex(3)}-${pick('89ab')}${hex(3)}-${hex(12)}`;
  return { int, pick, chars, hex, uuid, chance: (p) => next() < p, id: (prefix) => `${prefix}_01${chars(22)}` };
}

const capital = (word) => word[0].toUpperCase() + word.slice(1);
const variable = (r) => r.pick(WORDS) + (r.chance(0.5) ? capital(r.pick(WORDS)) : '');
const method = (r) => r.pick(VERBS) + capital(r.pick(WORDS));
const note = (r) => `${r.pick(NOTES)} ${r.pick(EMOJI)}`;
const phrase = (r) => `${r.pick(VERBS)} ${r.pick(LINKS)} ${r.pick(WORDS)}`;
const sentence = (r) => `${capital(phrase(r))} ${r.pick(LINKS)} ${r.pick(WORDS)} and ${phrase(r)}.`;

const CODE_LINES = [
  (r) => `export async function ${method(r)}(${variable(r)}: ${capital(variable(r))}) {`,
  (r) => `  const ${variable(r)} = await ${variable(r)}.${method(r)}(${variable(r)}, ${r.int(0, 999)});`,
  (r) => `  if (!${variable(r)}?.${variable(r)}) throw new Error("cannot ${phrase(r)}");`,
  (r) => `  for (const ${r.pick(WORDS)} of ${variable(r)}s) ${method(r)}(${variable(r)});`,
  (r) => `  return { ...${variable(r)}, ${variable(r)}: '${r.hex(6)}' };\n}`,
  (r) => `\t// ${r.chance(0.5) ? note(r) : sentence(r)}`,
];

function fill(bytes, separator, piece) {
  const pieces = [];
  for (let size = 0; size < bytes; size += Buffer.byteLength(pieces.at(-1)) + 1) pieces.push(piece());
  return pieces.join(separator);
}

/** About `bytes` of English-like text. */
export const prose = (r, bytes) => fill(bytes, ' ', () => sentence(r));

/** About `bytes` of text as a person or a model writes it; always has Japanese and an emoji. */
export const remark = (r, bytes) => `${prose(r, bytes)} ${note(r)}`;

/** About `bytes` of code-like text; always has Japanese and an emoji. */
export const code = (r, bytes) => `// ${note(r)}\n${fill(bytes, '\n', () => r.pick(CODE_LINES)(r))}`;

/** A rough token count: four bytes of JSON each. */
export const tokens = (value) => Math.ceil(jsonBytes(value) / 4);

const jsonBytes = (value) => Buffer.byteLength(JSON.stringify(value));

/** A tool_use block and the tool_result that answers it, the result about `bytes` long. */
export function toolExchange(r, cwd, bytes) {
  const file_path = `${cwd}/src/${r.pick(WORDS)}/${variable(r)}.ts`;
  const [name, input] = r.pick([
    () => ['Read', { file_path }],
    () => ['Read', { file_path, offset: r.int(1, 400), limit: 80 }],
    () => ['Grep', { pattern: method(r), path: cwd, output_mode: 'content' }],
    () => ['Edit', { file_path, old_string: code(r, 80), new_string: code(r, 160) }],
    () => ['Bash', { command: `npm test -- ${r.pick(WORDS)}`, description: capital(phrase(r)) }],
    () => ['mcp__tracker__find_ticket', { query: note(r) }],
  ])();
  const use = { type: 'tool_use', id: r.id('toolu'), name, input };
  const result = { tool_use_id: use.id, type: 'tool_result', content: code(r, bytes) };
  if (name === 'Bash') {
    result.is_error = r.chance(0.15);
    if (result.is_error) result.content = `Exit code 1\n${result.content}`;
  }
  return { use, result };
}

/** A usage object as the API reports it. `ttl` is the cache tier written to, '5m' or '1h'. */
export function usageOf({ input, read, written, output, ttl = '5m' }) {
  return {
    input_tokens: input,
    cache_creation_input_tokens: written,
    cache_read_input_tokens: read,
    cache_creation: {
      ephemeral_5m_input_tokens: ttl === '5m' ? written : 0,
      ephemeral_1h_input_tokens: ttl === '1h' ? written : 0,
    },
    output_tokens: output,
    service_tier: 'standard',
  };
}

/** Zeroed totals, to be filled by `addUsage`. */
export const emptyTotals = () => ({
  turns: 0,
  input_tokens: 0,
  cache_creation_input_tokens: 0,
  cache_read_input_tokens: 0,
  output_tokens: 0,
  ephemeral_5m_input_tokens: 0,
  ephemeral_1h_input_tokens: 0,
});

export function addUsage(totals, usage) {
  const flat = { turns: 1, ...usage, ...usage.cache_creation };
  for (const key of Object.keys(emptyTotals())) totals[key] += flat[key];
}

// ---- Conversations ----

const cached = (block) => ({ ...block, cache_control: { type: 'ephemeral' } });

/** The part of every request that all sessions of a seed share: 25 KB of system text, 60 KB of tools. */
function preamble(seed) {
  const r = random('preamble', seed);
  const property = () => [variable(r), { type: 'string', description: prose(r, 100) }];
  const builtIn = 'Agent Bash Edit Glob Grep NotebookEdit Read Skill TodoWrite WebFetch WebSearch Write'.split(' ');
  const mcp = VERBS.flatMap((verb) => [`mcp__tracker__${verb}_ticket`, `mcp__docs__${verb}_page`]);
  return {
    system: [
      { type: 'text', text: 'A stand-in coding agent, made up for load tests.' },
      cached({ type: 'text', text: `Its instructions follow.\n${prose(r, 24_500)}` }),
    ],
    tools: [...builtIn, ...mcp].map((name) => ({
      name,
      description: prose(r, builtIn.includes(name) ? 2400 : 350),
      input_schema: { type: 'object', properties: Object.fromEntries([property(), property()]) },
    })),
  };
}

/**
 * Yields the turns of one Claude-Code-shaped conversation, each as
 * { turn, sessionId, cwd, path, headers, body, message, chunks, uniqueBytes }.
 * `body` is the request, `message` the reply and `chunks` its event stream. Every reply calls a tool
 * but the last, which ends the turn. `uniqueBytes` is the JSON size of what the turn adds: the new
 * user message and the reply, and on turn 1 the session's own system block.
 */
export function* conversation({ seed = 1, session = 1, turns = 50, model = MODEL } = {}) {
  const r = random('conversation', String(seed), session);
  const sessionId = r.uuid();
  const cwd = `/home/dev/project-${session}`;
  const shared = preamble(String(seed));
  const environment = cached({
    type: 'text',
    text: `# Environment\n - Primary working directory: ${cwd}\n - Platform: linux`,
  });
  const settings = {
    system: [...shared.system, environment],
    tools: shared.tools,
    metadata: { user_id: JSON.stringify({ device_id: r.hex(64), account_uuid: '', session_id: sessionId }) },
    max_tokens: 32_000,
    stream: true,
  };
  const headers = {
    accept: 'application/json',
    'content-type': 'application/json',
    'user-agent': 'claude-cli/2.1.0 (external, cli)',
    'anthropic-version': '2023-06-01',
    // Past 200 turns the context outgrows 200K tokens, so the session asks for the larger window.
    'anthropic-beta': `claude-code-20250219${turns > 200 ? ',context-1m-2025-08-07' : ''}`,
    'x-api-key': 'load-test-not-a-key',
    'x-app': 'cli',
    'x-claude-code-session-id': sessionId,
  };

  // The history is serialised once and reused, so that building requests stays cheap.
  const history = [Buffer.from(`{"model":${JSON.stringify(model)},"messages":[`)];
  const tail = Buffer.from(`],${JSON.stringify(settings).slice(1)}`);
  let block = { type: 'text', text: remark(r, 300) };
  let read = 0;
  let pending = tokens(settings);

  for (let turn = 1; turn <= turns; turn++) {
    const user = { role: 'user', content: [block] };
    const marked = Buffer.from(JSON.stringify({ ...user, content: [cached(block)] }));
    const last = turn === turns;
    const { use, result } = toolExchange(r, cwd, r.int(600, 4200));
    const content = [{ type: 'text', text: remark(r, last ? 600 : 80) }, ...(last ? [] : [use])];
    const assistant = { role: 'assistant', content };
    const written = pending + tokens(user);
    const message = {
      id: r.id('msg'),
      type: 'message',
      role: 'assistant',
      model,
      content,
      stop_reason: last ? 'end_turn' : 'tool_use',
      stop_sequence: null,
      usage: usageOf({ input: r.int(1, 9), read, written, output: tokens(content) }),
    };
    yield {
      turn,
      sessionId,
      cwd,
      path: '/v1/messages?beta=true',
      headers,
      body: Buffer.concat([...history, marked, tail]),
      message,
      chunks: cut(sse(message), r),
      uniqueBytes: jsonBytes(user) + jsonBytes(assistant) + (turn === 1 ? jsonBytes(environment) : 0),
    };
    history.push(Buffer.from(`${JSON.stringify(user)},${JSON.stringify(assistant)},`));
    block = result;
    read += written;
    pending = tokens(assistant);
  }
}

// ---- Responses ----

/** The event stream of a finished message (text and tool_use blocks), as one Buffer. */
export function sse(message) {
  const { content, stop_reason, stop_sequence, usage } = message;
  const opening = { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
  const events = [{ type: 'message_start', message: opening }, { type: 'ping' }];
  content.forEach((block, index) => {
    const isText = block.type === 'text';
    const content_block = isText ? { ...block, text: '' } : { ...block, input: {} };
    events.push({ type: 'content_block_start', index, content_block });
    for (const piece of (isText ? block.text : JSON.stringify(block.input)).match(/.{1,24}/gsu) ?? []) {
      const delta = isText ? { type: 'text_delta', text: piece } : { type: 'input_json_delta', partial_json: piece };
      events.push({ type: 'content_block_delta', index, delta });
    }
    events.push({ type: 'content_block_stop', index });
  });
  // The closing usage is cumulative: adding it to the opening one counts the input twice.
  const { cache_creation, service_tier, ...closing } = usage;
  events.push(
    { type: 'message_delta', delta: { stop_reason, stop_sequence }, usage: closing },
    { type: 'message_stop' },
  );
  return Buffer.from(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
}

/** Splits bytes at arbitrary offsets, and always inside the first multi-byte character. */
export function cut(bytes, r) {
  const offsets = new Set([0, bytes.length]);
  for (let at = r.int(1, 600); at < bytes.length; at += r.int(1, 600)) offsets.add(at);
  const continuation = bytes.findIndex((byte) => (byte & 0xc0) === 0x80);
  if (continuation > 0) offsets.add(continuation);
  const sorted = [...offsets].sort((x, y) => x - y);
  return sorted.slice(1).map((end, i) => bytes.subarray(sorted[i], end));
}

async function collect(stream, onChunk) {
  const chunks = [];
  for await (const chunk of stream) {
    onChunk?.();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/**
 * Starts the upstream mock on loopback. Resolves to { port, url, expect, unexpected, close }.
 * `expect(turn)` arms the reply to that session's next request and returns a record whose `received`
 * becomes the request body that arrived. Any other request gets a 404 and counts as `unexpected`.
 */
export async function startMock({ port = 0, chunkGap = 0 } = {}) {
  const armed = new Map();
  let unexpected = 0;

  async function answer(req, res) {
    const body = await collect(req);
    const sessionId = req.headers['x-claude-code-session-id'] ?? [...armed.keys()].find((id) => body.includes(id));
    const record = req.method === 'POST' && /\/v1\/messages(\?|$)/.test(req.url) && armed.get(sessionId);
    if (!record) {
      unexpected++;
      res.writeHead(404, { 'content-type': 'application/json' });
      res.end(JSON.stringify({ type: 'error', error: { type: 'not_found_error', message: 'no turn is armed' } }));
      return;
    }
    armed.delete(sessionId);
    record.received = body;
    res.writeHead(200, {
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-cache',
      'request-id': record.turn.message.id.replace('msg', 'req'),
    });
    for (const chunk of record.turn.chunks) {
      if (res.destroyed) return;
      res.write(chunk);
      await (chunkGap ? sleep(chunkGap) : nextLoop());
    }
    res.end();
  }

  const server = http.createServer({ keepAliveTimeout: 120_000 }, (req, res) =>
    answer(req, res).catch(() => res.destroy()),
  );
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const bound = server.address().port;
  return {
    port: bound,
    url: `http://127.0.0.1:${bound}`,
    get unexpected() {
      return unexpected;
    },
    expect(turn) {
      const record = { turn, received: null };
      armed.set(turn.sessionId, record);
      return record;
    },
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

// ---- The run ----

/** Returns `value` as a whole number from `low` to `high`, or throws. */
export function bounded(name, value, low, high) {
  const number = value === '' ? NaN : Number(value);
  if (Number.isInteger(number) && number >= low && number <= high) return number;
  throw new RangeError(`${name} must be a whole number from ${low} to ${high}, got ${value}`);
}

function sessionBase(template, session) {
  const text = template.replaceAll('{n}', session);
  const url = URL.canParse(text) ? new URL(text) : null;
  if (url?.protocol !== 'http:' || !LOOPBACK.test(url.hostname)) {
    throw new RangeError(`base must be an http:// loopback URL, got ${text}`);
  }
  return url.origin + url.pathname.replace(/\/$/, '');
}

function send(base, turn, agent) {
  return new Promise((resolve, reject) => {
    const headers = { ...turn.headers, 'content-length': turn.body.length };
    const started = performance.now();
    const req = http.request(base + turn.path, { method: 'POST', headers, agent, timeout: IDLE_TIMEOUT_MS }, (res) => {
      let firstByte;
      collect(res, () => (firstByte ??= performance.now() - started)).then((body) => {
        const total = performance.now() - started;
        resolve({ status: res.statusCode, body, firstByte: firstByte ?? total, total });
      }, reject);
    });
    req.on('timeout', () => req.destroy(new Error(`silent for ${IDLE_TIMEOUT_MS} ms`)));
    req.on('error', reject).end(turn.body);
  });
}

function difference(sent, received) {
  if (!received) return 'never reached the mock';
  if (sent.equals(received)) return null;
  const at = sent.findIndex((byte, i) => byte !== received[i]);
  return `sent ${sent.length} bytes, received ${received.length}, first difference at ${at < 0 ? sent.length : at}`;
}

function percentiles(samples) {
  const sorted = samples.toSorted((x, y) => x - y);
  const at = (share) => (sorted.length ? Number(sorted[Math.ceil(share * sorted.length) - 1].toFixed(2)) : null);
  return { p50: at(0.5), p95: at(0.95), p99: at(0.99) };
}

/**
 * Drives the conversations and resolves to the report. Takes the command-line options in camel case,
 * or a running `mock` in place of `mockPort`, which is then left open. First byte means the first byte
 * of the response body. A session stops at its first error; `expected` covers the completed turns.
 */
export async function run(options = {}) {
  const sessions = bounded('sessions', options.sessions ?? 1, 1, 256);
  const turns = bounded('turns', options.turns ?? 50, 1, 1000);
  bounded('sessions x turns', sessions * turns, 1, MAX_REQUESTS);
  const from = bounded('from', options.from ?? 1, 1, turns);
  const pace = bounded('pace', options.pace ?? 0, 0, 60_000);
  const chunkGap = bounded('chunk-gap', options.chunkGap ?? 0, 0, 1000);
  const maxSeconds = bounded('max-seconds', options.maxSeconds ?? 300, 1, 3600);
  const port = bounded('mock-port', options.mockPort ?? 0, 0, 65_535);
  const seed = String(options.seed ?? 1);
  const numbers = Array.from({ length: sessions }, (_, i) => i + 1);
  const bases = options.base === undefined ? null : numbers.map((n) => sessionBase(options.base, n));
  if (bases && !port && !options.mock) throw new RangeError('base needs mock-port: the port the proxy forwards to');

  const mock = options.mock ?? (await startMock({ port, chunkGap }));
  const unexpectedBefore = mock.unexpected;
  // The timeout makes the agent drop an idle socket before the server's advertised keep-alive ends.
  const agent = new http.Agent({ keepAlive: true, timeout: IDLE_TIMEOUT_MS });
  const { system, tools } = preamble(seed);
  const bytes = { bytesSent: 0, bytesReceived: 0, uniqueContentBytes: jsonBytes(system) + jsonBytes(tools) };
  const mismatches = { request: 0, response: 0 };
  const timings = [];
  const problems = [];
  const total = emptyTotals();
  let errors = 0;
  let timedOut = false;
  const started = performance.now();
  const deadline = setTimeout(() => {
    timedOut = true;
    agent.destroy();
  }, maxSeconds * 1000);

  async function drive(session) {
    const expected = { session, sessionId: null, cwd: null, model: MODEL, ...emptyTotals() };
    for (const turn of conversation({ seed, session, turns })) {
      Object.assign(expected, { sessionId: turn.sessionId, cwd: turn.cwd });
      if (timedOut) break;
      if (turn.turn < from) continue;
      const report = (kind, detail) =>
        problems.length < 10 && problems.push({ session, turn: turn.turn, kind, detail });
      const record = mock.expect(turn);
      const reply = await send(bases?.[session - 1] ?? mock.url, turn, agent).catch((error) => ({ error }));
      if (reply.error && timedOut) break;
      if (reply.status !== 200) {
        errors++;
        report('error', reply.error ? reply.error.message || reply.error.code : `status ${reply.status}`);
        break;
      }
      const found = {
        request: difference(turn.body, record.received),
        response: difference(Buffer.concat(turn.chunks), reply.body),
      };
      for (const [side, detail] of Object.entries(found)) {
        if (!detail) continue;
        mismatches[side]++;
        report(side, detail);
      }
      timings.push({ firstByte: reply.firstByte, total: reply.total });
      bytes.bytesSent += turn.body.length;
      bytes.bytesReceived += reply.body.length;
      bytes.uniqueContentBytes += turn.uniqueBytes;
      addUsage(expected, turn.message.usage);
      addUsage(total, turn.message.usage);
      const timeLeft = started + maxSeconds * 1000 - performance.now();
      if (pace && turn.turn < turns) await sleep(Math.max(0, Math.min(pace, timeLeft + 5)));
    }
    return expected;
  }

  try {
    const perSession = await Promise.all(numbers.map(drive));
    return {
      ok: timings.length === sessions * (turns - from + 1) && mismatches.request + mismatches.response === 0,
      seed,
      sessions,
      turns,
      requests: timings.length,
      seconds: Number(((performance.now() - started) / 1000).toFixed(3)),
      firstByteMs: percentiles(timings.map((t) => t.firstByte)),
      totalMs: percentiles(timings.map((t) => t.total)),
      ...bytes,
      mismatches,
      errors,
      unexpected: mock.unexpected - unexpectedBefore,
      timedOut,
      problems,
      expected: { total, sessions: perSession },
    };
  } finally {
    clearTimeout(deadline);
    agent.destroy();
    if (!options.mock) await mock.close();
  }
}

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  try {
    const flags = ['base', 'mock-port', 'sessions', 'turns', 'from', 'seed', 'pace', 'chunk-gap', 'max-seconds'];
    const options = Object.fromEntries(flags.map((flag) => [flag, { type: 'string' }]));
    const { values } = parseArgs({ options: { ...options, help: { type: 'boolean' } } });
    if (values.help) {
      console.log(HELP);
    } else {
      const { 'mock-port': mockPort, 'chunk-gap': chunkGap, 'max-seconds': maxSeconds } = values;
      const report = await run({ ...values, mockPort, chunkGap, maxSeconds });
      console.log(JSON.stringify(report, null, 2));
      process.exitCode = report.ok ? 0 : 1;
    }
  } catch (error) {
    console.error(`${error.message}\n${HELP}`);
    process.exitCode = 2;
  }
}
