import { timingSafeEqual } from 'node:crypto';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';

import { type CallHead, errorAnswer } from './call.ts';
import { endToEnd } from './headers.ts';
import { type RelayContext, relayHttp, sendAnswer } from './http-relay.ts';
import { type Destination, findDestination, type Route } from './routes.ts';
import type { Upgrade } from './socket-relay.ts';

export interface Relay {
  /** For calls of a feature's own, which are not recorded. */
  upstream: RelayContext['upstream'];
  http(destination: Destination, request: IncomingMessage, response: ServerResponse): void;
  socket(destination: Destination, upgrade: Upgrade): void;
}

/** Takes calls past the gates to their destination, and records them. */
export function createRelay(context: RelayContext): Relay {
  let calls = 0;

  function headOf(destination: Destination, request: IncomingMessage, transport: CallHead['transport']): CallHead {
    const { method = 'GET', rawHeaders } = request;
    return { id: ++calls, transport, method, headers: endToEnd(rawHeaders), ...destination };
  }

  return {
    upstream: context.upstream,
    http: (destination: Destination, request: IncomingMessage, response: ServerResponse): void =>
      relayHttp(context, headOf(destination, request, 'http'), response),
    socket(destination: Destination, upgrade: Upgrade): void {
      const { request, connection } = upgrade;
      connection.on('error', () => connection.destroy());
      // Only Codex opens one, so only its recorder pays for loading ws.
      import('./socket-relay.ts')
        .then(({ relaySocket }) => relaySocket(context, () => headOf(destination, request, 'websocket'), upgrade))
        .catch(() => connection.destroy());
    },
  };
}

export type Endpoint = (request: IncomingMessage, response: ServerResponse) => void | Promise<void>;

export interface ProxyOptions {
  token: string;
  routes: readonly Route[];
  relay: Relay;
  /** By their name under `BASE/_herdlens/`. */
  endpoints: ReadonlyMap<string, Endpoint>;
}

export function isToken(given: string, token: string): boolean {
  const [left, right] = [Buffer.from(given), Buffer.from(token)];
  return left.length === right.length && timingSafeEqual(left, right);
}

/** Relays each call to its destination, unless an endpoint of ours takes it. */
export function createRelayServer(
  relay: Relay,
  destinationOf: (request: IncomingMessage) => Destination | undefined,
  endpointOf?: (request: IncomingMessage) => Endpoint | undefined,
): Server {
  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const endpoint = endpointOf?.(request);
    if (endpoint) return endpoint(request, response);
    const destination = destinationOf(request);
    if (destination) return relay.http(destination, request, response);
    const message = 'nothing is served here. Use the whole base URL that this run was given.';
    return sendAnswer(response, errorAnswer(404, message));
  }

  // The agent decides how long a call or an idle connection may last.
  return createServer({ requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: 1024 * 1024 })
    .on('request', (request, response) => serve(request, response).catch(() => response.destroy()))
    .on('upgrade', (request, connection, early) => {
      const destination = destinationOf(request);
      if (destination) relay.socket(destination, { request, connection, early });
      else
        connection.on('error', () => connection.destroy()).end('HTTP/1.1 404 Not Found\r\nConnection: close\r\n\r\n');
    });
}

export function createProxyServer({ token, routes, relay, endpoints }: ProxyOptions): Server {
  /** What follows the token; undefined for a caller that lacks it. */
  function pathOf({ url = '' }: IncomingMessage): string | undefined {
    // A client that also has us as its proxy may send the whole URL.
    const [, given = '', path] = /^(?:http:\/\/[^/]*)?\/([^/?]*)(.*)$/.exec(url) ?? [];
    return isToken(given, token) ? path : undefined;
  }

  function destinationOf(request: IncomingMessage): Destination | undefined {
    const path = pathOf(request);
    if (path === undefined || path.startsWith('/_herdlens/')) return undefined;
    return findDestination(routes, path, endToEnd(request.rawHeaders));
  }

  function endpointOf(request: IncomingMessage): Endpoint | undefined {
    const [, name = ''] = /^\/_herdlens\/([^/?]*)/.exec(pathOf(request) ?? '') ?? [];
    return endpoints.get(name);
  }

  return createRelayServer(relay, destinationOf, endpointOf);
}
