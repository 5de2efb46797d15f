// The recorder as an HTTPS proxy: it reads the listed hosts, and tunnels the rest.

import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { createSecureContext, type SecureContext, TLSSocket } from 'node:tls';
import { findDestination } from '#server/proxy/routes.ts';
import { createRelayServer, isToken } from '#server/proxy/server.ts';
import { lazyTrust } from '#server/proxy/system-roots.ts';
import { connectTo, type Target } from '#server/proxy/tunnel.ts';
import type { Extension, ExtensionContext } from '#server/recording/extension.ts';
import type { Interception } from '../layers.ts';
import { issue } from './authority.ts';
import { isListed } from './hosts.ts';
import { bundleOf } from './trust.ts';

const ESTABLISHED = 'HTTP/1.1 200 Connection Established\r\n\r\n';

function refuse(socket: Duplex, status: number): void {
  const challenge = status === 407 ? 'Proxy-Authenticate: Basic realm="herdlens"\r\n' : '';
  socket.end(
    `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${challenge}Content-Length: 0\r\nConnection: close\r\n\r\n`,
  );
}

function passwordOf({ headers }: IncomingMessage): string {
  const [, encoded = ''] = /^basic (.*)$/i.exec(headers['proxy-authorization'] ?? '') ?? [];
  return Buffer.from(encoded, 'base64').toString().replace(/^.*?:/, '');
}

function targetOf({ url = '' }: IncomingMessage): Target | undefined {
  const address = URL.canParse(`https://${url}`) && new URL(`https://${url}`);
  return address ? { host: address.hostname, port: Number(address.port || 443) } : undefined;
}

export function intercept(
  { spec, relay, record, notify }: ExtensionContext,
  { hosts, authority, vendorRoutes }: Interception,
): Extension {
  const { httpsProxy: proxy, noProxy, caFiles } = spec.network;
  const way = { proxy, noProxy, trust: lazyTrust(caFiles) };
  const contexts = new Map<string, Promise<SecureContext>>();
  const origins = new WeakMap<Duplex, string>();
  const readHosts = new Set<string>();
  const tunnels = new Set<() => void>();
  // The connection says where a call goes, never its Host header.
  const inner = createRelayServer(relay, ({ socket, url = '' }) => {
    const origin = String(origins.get(socket));
    readHosts.add(new URL(origin).hostname);
    return findDestination([vendorRoutes[origin] ?? { prefix: '', upstream: origin, provider: null }], url, []);
  });

  async function read({ host, port }: Target, socket: Duplex): Promise<void> {
    const pending = contexts.get(host) ?? issue(authority, host).then(createSecureContext);
    contexts.set(host, pending);
    const secureContext = await pending;
    socket.write(ESTABLISHED);
    const secure = new TLSSocket(socket, { isServer: true, secureContext, ALPNProtocols: ['http/1.1'] });
    origins.set(secure, new URL(`https://${host}:${port}`).origin);
    secure.on('error', () => secure.destroy()).once('secure', () => inner.emit('connection', secure));
  }

  /** A connection to a host that is not listed passes unread, by the way that the agent would have taken. */
  async function tunnel(target: Target, socket: Duplex): Promise<void> {
    const at = Date.now();
    const note = ({ bytesWritten = 0, bytesRead = 0 }: Partial<Socket>): void =>
      record({ kind: 'net.tunnel', ...target, bytesUp: bytesWritten, bytesDown: bytesRead }, { at });
    const remote = await connectTo(target, way).catch(() => undefined);
    if (!remote) {
      note({});
      return refuse(socket, 502);
    }
    const hangUp = (): void => {
      if (tunnels.delete(hangUp)) note(remote);
      remote.destroy();
    };
    tunnels.add(hangUp);
    remote.on('error', () => socket.destroy()).on('close', hangUp);
    if (socket.destroyed) return hangUp();
    socket.on('close', hangUp).write(ESTABLISHED);
    socket.pipe(remote).pipe(socket);
  }

  return {
    endpoints: { 'ca.pem': (_request, response) => void response.end(bundleOf(authority, caFiles)) },
    connect(request, socket, early) {
      socket.on('error', () => socket.destroy()).unshift(early);
      const target = targetOf(request);
      if (!isToken(passwordOf(request), spec.token)) refuse(socket, 407);
      else if (!target) refuse(socket, 400);
      else (isListed(hosts, target) ? read : tunnel)(target, socket).catch(() => socket.destroy());
    },
    close() {
      for (const hangUp of tunnels) hangUp();
      for (const host of contexts.keys()) {
        if (readHosts.has(host)) continue;
        notify('tls-refused', `A client broke off TLS to ${host}. It may pin certificates, or speak only HTTP/2.`);
      }
      if (contexts.size > 0) return;
      notify(
        'tls-silent',
        'No TLS connection was read. If the agent made one, it ignores HTTPS_PROXY, or its host is missing from --tls-hosts.',
      );
    },
  };
}
