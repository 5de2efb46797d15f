import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { execaSync } from 'execa';
import { expect, onTestFinished, vi } from 'vitest';
import { describeEvent } from '#server/model/event.ts';
import { decompress } from '#server/store/compression.ts';
import { readExchange, readRequest, readResponseOf } from '#server/store/content.ts';
import { readEvents } from '#server/store/events.ts';
import { originalPieces } from '#server/store/pieces.ts';
import { getRun } from '#server/store/runs.ts';
import { turnsOfRun } from '#server/store/turns.ts';
import { loadKeys, unseal } from '#server/store/vault.ts';
import { attach } from '#src/record/attach/attach.ts';
import { scratchStore } from './scratch.ts';

/** Says the user's last words back, and passes them to a tool, three characters an event. */
function echo(words, id) {
  const deltas = (index, type, key, text) =>
    text.match(/.{1,3}/gsu).map((part) => ({ type: 'content_block_delta', index, delta: { type, [key]: part } }));
  const events = [
    {
      type: 'message_start',
      message: { id, model: 'claude-haiku-4-5', usage: { input_tokens: 100, output_tokens: 1 } },
    },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    ...deltas(0, 'text_delta', 'text', `You said ${words}`),
    {
      type: 'content_block_start',
      index: 1,
      content_block: { type: 'tool_use', id: `toolu_${id}`, name: 'Bash', input: {} },
    },
    ...deltas(1, 'input_json_delta', 'partial_json', JSON.stringify({ command: `echo ${words}` })),
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 10 } },
    { type: 'message_stop' },
  ];
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
}

/** A real recorder before a model that repeats what it is told. `say` sends the whole conversation, as agents do. */
export async function echoRun(store, cwd) {
  const upstream = createServer(async (request, response) => {
    const { messages } = await json(request);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(echo(messages.at(-1).content, `msg_${runId}_${messages.length}`));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => upstream.close().closeAllConnections());
  await once(upstream, 'listening');
  const env = { HOME: cwd, HERDLENS_UPSTREAM_ANTHROPIC: `http://127.0.0.1:${upstream.address().port}` };
  const { runId, baseUrl, close } = await attach({ agent: 'claude', cwd, env, home: store.home });
  onTestFinished(close);
  await vi.waitFor(() => expect(getRun(store, runId)).toBeDefined(), 20_000);
  const messages = [];
  const sent = [];

  async function say(words) {
    messages.push({ role: 'user', content: words });
    const tools = [{ name: 'Bash', input_schema: {} }];
    const body = JSON.stringify({ model: 'claude-haiku-4-5', stream: true, system: 'Repeat.', tools, messages });
    sent.push(body);
    await (await fetch(`${baseUrl}/v1/messages`, { method: 'POST', body })).text();
    messages.push({ role: 'assistant', content: `You said ${words}` });
  }

  const read = (reader) =>
    turnsOfRun(store, runId).map((turn) =>
      String(
        reader(
          store,
          turn,
          originalPieces(store, () => {}),
        )?.body,
      ),
    );
  return {
    id: runId,
    say,
    close,
    sent,
    run: () => getRun(store, runId),
    requests: () => read(readRequest),
    responses: () => read(readResponseOf),
  };
}

export async function finishedEchoRun(store, cwd, ...prompts) {
  const live = await echoRun(store, cwd);
  for (const words of prompts) await live.say(words);
  await live.close();
  return live;
}

/** All that a determined reader could get from a home: its files' bytes, each piece and pack, the vault, and the index's terms. */
export function everythingIn(store) {
  const keys = loadKeys(store.home);
  const files = readdirSync(store.home.dataDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.parentPath.endsWith('locks'))
    .map((entry) => join(entry.parentPath, entry.name))
    // Closing a database's file here would drop this process's locks.
    .map((path) => (/\.db/.test(path) ? execaSync('cat', [path]).stdout : readFileSync(path, 'utf8')));
  const pieces = store.column("SELECT data FROM pieces WHERE typeof(data) = 'blob' UNION ALL SELECT data FROM packs");
  const originals = store
    .all('SELECT sealed FROM vault WHERE sealed IS NOT NULL')
    .map(({ sealed }) => unseal(keys, sealed));
  const bodies = [...pieces, ...originals].map((data) => String(decompress(data)));
  const joinedDeltas = bodies.map((body) =>
    Array.from(body.matchAll(/"(?:text|partial_json)":"(.*)"\}\}/g), ([, part]) => part).join(''),
  );
  // The index's own blocks, where a removed entry's terms linger.
  const index = store.all('SELECT block FROM search_data').map(({ block }) => Buffer.from(block).toString());
  return [...files, ...bodies, ...joinedDeltas, ...index].join('\n');
}

/** Throws unless every turn can be read whole and SQLite finds nothing amiss. */
export function assertSound(store) {
  const dangling = `SELECT count(*) FROM links WHERE piece_id NOT IN (SELECT id FROM pieces)
    OR (parent_id != 0 AND parent_id NOT IN (SELECT id FROM links))`;
  const miscounted = `SELECT count(*) FROM packs
    FULL JOIN (SELECT data AS id, count(*) AS members FROM pieces WHERE typeof(data) = 'integer' GROUP BY 1) USING (id)
    WHERE piece_count IS NOT members`;
  // On an old connection, the check goes by what it remembers of the search index.
  const fresh = scratchStore(store.home);
  expect([fresh.value('PRAGMA integrity_check'), fresh.value(dangling), fresh.value(miscounted)]).toEqual(['ok', 0, 0]);
  for (const { id } of store.all('SELECT id FROM runs')) {
    for (const turn of turnsOfRun(store, id))
      for (const read of [readRequest, readResponseOf, readExchange]) read(store, turn);
    readEvents(store, id).forEach(describeEvent);
  }
}
