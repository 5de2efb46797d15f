// Herdr's socket: one request on a connection, and event streams that replay on 0.8.
import { once } from 'node:events';
import { chmodSync, mkdirSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from './rules.ts';
import { schemaFault } from './schema.ts';

const line = (message: object) => `${JSON.stringify(message)}\n`;

export function createSocketServer(herdr) {
  const { profile, switches, violate } = herdr;
  const connections = new Set<Socket>();
  const streams = new Map<Socket, { types: string[]; backlog: object[] }>();
  const waits = new Map<Socket, { paneId: string; resume(): void }>();
  let ring: { name: string; event: object }[] = [];
  let server: ReturnType<typeof createServer>;

  function check(kind, message) {
    const fault = schemaFault(kind, message);
    if (fault) violate(fault);
    return message;
  }

  async function answer(connection: Socket, text: string) {
    const eventOf = (paneId: string) =>
      new Promise<void>((resume) => connection.destroyed || waits.set(connection, { paneId, resume }));
    let request: { id: string; method: string; params: object };
    try {
      request = JSON.parse(text);
      const { params, handle } = herdr.methods[request.method];
      if (typeof request.id !== 'string') throw new Error('the id must be a string');
      params.parse(check('request', request).params);
      if (request.params.source?.startsWith('herdr:')) violate(`${request.params.source} is reserved for Herdr`);
      herdr.requests.push({ ...request, at: performance.now() });
      return [
        request,
        check('success_response', { id: request.id, result: await handle(request.params, { eventOf }) }),
      ];
    } catch (error) {
      if (error instanceof Refusal) {
        return [
          request,
          check('error_response', { id: request.id, error: { code: error.code, message: error.message } }),
        ];
      }
      violate(`invalid request ${text.slice(0, 300)}: ${error.message}`);
      const id = profile.resumeArgv ? (request?.id ?? '') : '';
      return [request, { id, error: { code: 'invalid_request', message: error.message } }];
    }
  }

  async function serve(connection: Socket, text: string) {
    if (switches.delayMs) await sleep(switches.delayMs);
    const [request, reply] = await answer(connection, text);
    waits.delete(connection);
    if (switches.silent) return;
    if (reply.result?.type === 'subscription_started') {
      const types = request.params.subscriptions.map(({ type, pane_id }) => (pane_id ? `${type} ${pane_id}` : type));
      const backlog = profile.replaysEvents
        ? ring.filter(({ name }) => types.includes(name)).map(({ event }) => event)
        : [];
      streams.set(connection, { types, backlog });
      return connection.write(line(reply));
    }
    // In two writes, parted inside a character wherever the reply has one of several bytes.
    const bytes = Buffer.from(line(reply));
    const middle = bytes.findIndex((byte) => byte > 0x7f) + 1;
    if (switches.splitReplies)
      await new Promise((resolve) => connection.write(bytes.subarray(0, middle), () => setTimeout(resolve, 10)));
    connection.end(bytes.subarray(switches.splitReplies ? middle : 0));
  }

  function accept(connection: Socket) {
    let received = '';
    connections.add(connection);
    const tooLate = setTimeout(() => connection.destroy(), 5000);
    connection.setEncoding('utf8').on('error', () => {});
    connection.on('close', () => {
      clearTimeout(tooLate);
      connections.delete(connection);
      streams.delete(connection);
      waits.delete(connection);
    });
    connection.on('data', (text) => {
      const wasComplete = received.includes('\n');
      received += text;
      if (/\n./s.test(received)) violate(`a second line on one connection: ${received.slice(0, 300)}`);
      if (wasComplete || received.length > 1 << 20 || received.startsWith('\n')) return connection.destroy();
      if (!received.includes('\n')) return;
      clearTimeout(tooLate);
      serve(connection, received.split('\n')[0]);
    });
  }

  /** Sends each stream its next event: 0.8 yields one in 100 ms. */
  function drain() {
    for (const [connection, { backlog }] of streams) {
      for (const event of backlog.splice(0, profile.replaysEvents ? 1 : Infinity)) connection.write(line(event));
    }
  }
  let drainer: NodeJS.Timeout;

  return {
    subscribers: () => streams.size,
    awaitedPanes: () => [...waits.values()].map(({ paneId }) => paneId).sort(),

    async listen() {
      mkdirSync(dirname(herdr.socket), { recursive: true });
      rmSync(herdr.socket, { force: true });
      server = createServer(accept).listen(herdr.socket);
      await once(server, 'listening');
      chmodSync(herdr.socket, 0o600);
      drainer = setInterval(drain, 100);
    },

    async close() {
      clearInterval(drainer);
      ring = [];
      for (const connection of connections) connection.destroy();
      if (server.listening) await once(server.close(), 'close');
    },

    broadcast(name: string, event: object) {
      ring = [...ring.slice(-511), { name, event: check('event', event) }];
      for (const { types, backlog } of streams.values()) if (types.includes(name)) backlog.push(event);
      // A subscription for one pane is never replayed, and its events have a dotted name and no `type`.
      const { type: _, ...data } = event.data;
      for (const [connection, { types }] of streams)
        if (types.includes(`${name} ${data.pane_id}`)) connection.write(line({ event: name, data }));
      for (const { paneId, resume } of waits.values())
        if (name !== 'pane.focused' && [data.pane_id, data.previous_pane_id].includes(paneId)) resume();
      if (!profile.replaysEvents) drain();
    },

    /** What 0.9.2 and later do to a slow reader. */
    loseEvents() {
      for (const connection of streams.keys())
        connection.end(line({ id: '', error: { code: 'events_lost', message: 'events lost' } }));
    },
  };
}
