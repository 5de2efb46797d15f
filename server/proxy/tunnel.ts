// Connections to a host, by way of the user's proxy where they have one.
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { connect, isIP, type Socket } from 'node:net';
import type { SecureContext } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { messageOf } from '#server/model/error.ts';

export interface Target {
  /** As in a URL, so an IPv6 address has its brackets. */
  host: string;
  port: number;
}

export interface Way {
  /** Empty for none. */
  proxy: string;
  noProxy: string;
  /** For a proxy that is itself reached over TLS. */
  trust(): SecureContext;
}

const CONNECT_SECONDS = 10;
/** A proxy may first have to ask for a login, or try several addresses. */
const TUNNEL_SECONDS = 60;
const SOCKS_PORT = 1080;

/** Waits for the event that says that a connection stands. One that takes too long is destroyed. */
export async function established(
  attempt: Socket | http.ClientRequest,
  event: 'connect' | 'secureConnect',
  seconds = CONNECT_SECONDS,
): Promise<unknown[]> {
  const timer = setTimeout(() => attempt.destroy(new Error(`no connection in ${seconds} seconds`)), seconds * 1000);
  return once(attempt, event).finally(() => clearTimeout(timer));
}

/** An entry of `NO_PROXY` stands for a host and all below it, on any port unless it names one. */
export function isExempt(noProxy: string, { host, port }: Target): boolean {
  return (noProxy.toLowerCase().match(/[^\s,]+/g) ?? []).some((entry) => {
    const [, name, onlyPort = port] = /^(?:\*?\.)?(.*?)(?::(\d+))?$/.exec(entry) ?? [];
    return entry === '*' || (Number(onlyPort) === port && `.${host}`.endsWith(`.${name}`));
  });
}

function withoutBrackets(host: string): string {
  return host.replace(/[[\]]/g, '');
}

async function throughHttp(proxy: URL, { host, port }: Target, trust: Way['trust']): Promise<Socket> {
  const { auth, ...address } = urlToHttpOptions(proxy);
  const path = `${host}:${port}`;
  const login = auth && { 'proxy-authorization': `Basic ${Buffer.from(auth).toString('base64')}` };
  const options = { ...address, agent: false, method: 'CONNECT', path, headers: { host: path, ...login } };
  // Node would ask for the certificate of the Host header's name, which is not the proxy's.
  const servername = isIP(withoutBrackets(proxy.hostname)) ? '' : proxy.hostname;
  const secure = proxy.protocol === 'https:' && { ...options, servername, secureContext: trust() };
  const request = secure ? https.request(secure) : http.request(options);
  const answer = await established(request.end(), 'connect', TUNNEL_SECONDS);
  const [{ statusCode }, socket, early] = answer as [http.IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`it answered ${statusCode}`);
  }
  socket.unshift(early);
  return socket;
}

async function throughSocks({ hostname, port, username, password }: URL, target: Target): Promise<Socket> {
  const { SocksClient } = (await import('socks')).default;
  const login = { userId: decodeURIComponent(username), password: decodeURIComponent(password) };
  const { socket } = await SocksClient.createConnection({
    command: 'connect',
    proxy: { type: 5, host: withoutBrackets(hostname), port: Number(port || SOCKS_PORT), ...login },
    destination: { host: withoutBrackets(target.host), port: target.port },
  });
  return socket;
}

export async function connectTo(target: Target, { proxy, noProxy, trust }: Way): Promise<Socket> {
  if (!proxy || isExempt(noProxy, target)) {
    const socket = connect(target.port, withoutBrackets(target.host));
    await established(socket, 'connect');
    return socket.setNoDelay();
  }
  const url = new URL(proxy);
  const tunnel = url.protocol.startsWith('socks') ? throughSocks(url, target) : throughHttp(url, target, trust);
  return tunnel.then(
    (socket) => socket.setNoDelay(),
    // Without its code, or a proxy that hangs up would pass for a provider that does.
    (error) => Promise.reject(new Error(`the proxy at ${url.host} failed (${messageOf(error) || error.code})`)),
  );
}
