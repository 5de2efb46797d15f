// A scripted stand-in for the model APIs that Claude Code, Codex and Grok talk to.
// It listens on loopback, accepts any key and any path prefix, and never calls out.
// It refuses what the vendors refuse: see provider/rules.ts.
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
// and may add: thinking (text), model (who answers), headers, delayMs (pause between stream events), and
// usage: { input, cacheRead, cacheWrite5m, cacheWrite1h, output, reasoning }, where input is
// the uncached part and output includes reasoning.
//
// With `cache: 'prefix'`, cached tokens follow the vendors' rules: see provider/cache.ts. By default the cache never misses.
//
// The step is picked from the conversation in the request (tool calls since the last final
// answer), so retries, forks and parallel sessions work and each new prompt restarts the script.
// A function also sees side calls such as titles (turn.kind 'side'); return nothing for the default.

import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { decompress } from 'fzstd';
import { WebSocketServer } from 'ws';
import { createPrefixCache, useUnfailingCache } from './provider/cache.ts';
import { errorBody, newId, WRITERS } from './provider/replies.ts';
import { brokenRule } from './provider/rules.ts';
import { encrypt, sign } from './provider/signatures.ts';
import { chooseStep, SCRIPTS, toolCall, usageOf } from './provider/steps.ts';
import { readTurn } from './provider/turn.ts';

export { SCRIPTS };

function decode(bytes, encoding) {
  if (encoding === 'gzip') return gunzipSync(bytes);
  return encoding === 'zstd' ? Buffer.from(decompress(bytes)) : bytes;
}

/**
 * Each entry of `requests` (and each line of `log`) is { transport, method, path, headers, body, status },
 * plus { api, kind, index, response } for model calls, and `broke` for one that a rule refused.
 * Headers are kept as sent: use fake keys only.
 */
export async function startProvider({ port = 0, script = 'edit', log, websocket = true, cache = 'unfailing' } = {}) {
  const steps = typeof script === 'string' ? SCRIPTS[script] : script;
  if (!steps) throw new Error(`Unknown script "${script}". Known: ${Object.keys(SCRIPTS).join(', ')}.`);
  const requests = [];
  const useCache = { unfailing: useUnfailingCache, prefix: createPrefixCache() }[cache];

  function record(request, transport, details) {
    const entry = { transport, method: request.method, path: request.url, headers: request.headers, ...details };
    requests.push(entry);
    if (log) appendFileSync(log, `${JSON.stringify(entry)}\n`);
  }

  /** `fullBody` differs from `body` only on a WebSocket, where a request carries just the new items. */
  function answer(request, transport, api, body, fullBody = body) {
    const turn = readTurn(api, fullBody, request.headers);
    if (body.generate === false) turn.kind = 'prewarm';
    const broken = brokenRule(turn);
    // An agent may recover from a refusal, or report it in other words.
    if (broken) console.warn(`The stand-in provider refused a request for ${body.model}: ${broken.message}`);
    const refusal = broken && { status: broken.status, body: errorBody(broken.status, broken.message) };
    const step = refusal ?? (turn.kind === 'prewarm' ? { usage: {} } : chooseStep(steps, turn));
    const seal = step.thinking || step.compaction ? { signature: sign(fullBody), encrypted: encrypt(turn) } : {};
    const call = toolCall(step, turn.tools);
    const reply = step.status
      ? { json: step.body ?? errorBody(step.status) }
      : WRITERS[api]({ model: body.model, ...step, ...seal, call, usage: usageOf(step, turn, call, useCache(turn)) });
    const status = step.status ?? 200;
    const { kind, index } = turn;
    record(request, transport, { body, status, api, kind, index, response: reply.json, broke: broken?.message });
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
