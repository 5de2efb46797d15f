// The client for calls that leave this machine. It is Node's own, which a recorder has loaded anyway.
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIPv6, type Socket } from 'node:net';
import { Readable } from 'node:stream';
import { codeOf, messageOf } from '#server/model/error.ts';
import { type Header, headerValue } from '#server/model/http.ts';
import { lazyTrust } from './system-roots.ts';
import { connectTo, established, type Way } from './tunnel.ts';

/** How the user's machine reaches the internet. An empty proxy means none. */
export interface Network {
  httpProxy: string;
  httpsProxy: string;
  noProxy: string;
  /** PEM files to trust besides Node's roots and the system's. */
  caFiles: string[];
  /** Where to ask which region a ChatGPT login's calls must go to. */
  chatGptBackend?: string;
}

export interface UpstreamRequest {
  url: URL;
  method: string;
  /** They are sent as they are, and in this order. */
  headers: readonly Header[];
  body?: Readable | Uint8Array;
  signal?: AbortSignal;
  /** How long the other side may stay silent. Without it there is no limit, since a model may think for long. */
  timeoutMs?: number;
}

export interface Upstream {
  /** Resolves at the answer's head. After an upgrade, the answer's `socket` is the caller's. */
  send(request: UpstreamRequest): Promise<IncomingMessage>;
  destroy(): void;
}

const UNTRUSTED = /SELF_SIGNED|UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)/;
/** An idle connection is closed before most servers would close it, which could be just as a call is sent on it. */
const IDLE_MS = 4000;
/** Keeps a router from forgetting a connection on which a model is thinking. */
const PROBE_AFTER_MS = 60_000;
const POOL = { keepAlive: true, keepAliveMsecs: PROBE_AFTER_MS, timeout: IDLE_MS };

type Connector = (options: { host: string; port: number }) => Promise<Socket>;

function poolOf(agent: http.Agent, connect: Connector): http.Agent {
  const createConnection = (options: Parameters<Connector>[0], done: (error: unknown, socket?: Socket) => void): void =>
    void connect(options).then((socket) => done(null, socket), done);
  return Object.assign(agent, { createConnection });
}

function plainConnector(way: Way): Connector {
  return async ({ host, port }) => {
    const socket = await connectTo({ host: isIPv6(host) ? `[${host}]` : host, port: Number(port) }, way);
    return socket.setKeepAlive(true, PROBE_AFTER_MS);
  };
}

function securePool(way: Way): http.Agent {
  const agent = new https.Agent({ ...POOL, ALPNProtocols: ['http/1.1'] });
  // The agent's own method resumes TLS sessions.
  const startTls = (agent as unknown as { createConnection(options: object): Socket }).createConnection.bind(agent);
  const connect = plainConnector(way);
  return poolOf(agent, async (options) => {
    const secureContext = way.trust();
    const socket = startTls({ ...options, secureContext, socket: await connect(options) });
    await established(socket, 'secureConnect');
    return socket;
  });
}

/** Node adds none of these to headers that it is given as a list. */
function withFraming({ url, method, headers, body }: UpstreamRequest): string[] {
  const list = [...(headerValue(headers, 'host') ? [] : ['host', url.host]), ...headers.flat()];
  if (headerValue(headers, 'content-length') !== undefined) return list;
  if (body instanceof Readable) list.push('transfer-encoding', 'chunked');
  else if (body || !['GET', 'HEAD', 'DELETE', 'OPTIONS'].includes(method))
    list.push('content-length', String(body?.length ?? 0));
  return list;
}

/** Whoever is sending the body can always finish, even when the upstream has failed or has answered already. */
function upload(body: Readable, request: http.ClientRequest): void {
  body.pipe(request).on('close', () => body.resume());
  // Once it has the whole answer, Node never asks for more of the body.
  request.on('response', (answer) => answer.on('end', () => request.writableEnded || request.destroy()));
}

function limitSilence(request: http.ClientRequest, ms: number): void {
  let waiting: http.ClientRequest | IncomingMessage = request;
  request.on('response', (answer) => {
    waiting = answer;
  });
  request.setTimeout(ms, () => waiting.destroy(new Error(`it was silent for ${ms / 1000} seconds`)));
}

/** Uses the agent's own proxy and certificate settings. */
export function createUpstream({ caFiles, httpProxy, httpsProxy, noProxy }: Network): Upstream {
  const trust = lazyTrust(caFiles);
  const plain = poolOf(new http.Agent(POOL), plainConnector({ proxy: httpProxy, noProxy, trust }));
  const secure = securePool({ proxy: httpsProxy || httpProxy, noProxy, trust });

  function send(outgoing: UpstreamRequest): Promise<IncomingMessage> {
    const { url, method, body, signal, timeoutMs } = outgoing;
    return new Promise((resolve, reject) => {
      const [client, agent] = url.protocol === 'https:' ? [https, secure] : [http, plain];
      const request = client.request(url, { agent, method, headers: withFraming(outgoing), signal });
      request.on('error', reject).on('response', resolve);
      request.on('upgrade', (answer, socket, early) => {
        socket.setTimeout(0).unshift(early);
        resolve(answer);
      });
      if (timeoutMs) limitSilence(request, timeoutMs);
      if (body instanceof Readable) upload(body, request);
      else request.end(body);
    });
  }

  return {
    send,
    destroy() {
      plain.destroy();
      secure.destroy();
    },
  };
}

/** Whether the upstream was reached and then dropped the connection, as opposed to never being reached. */
export function isReset(error: unknown): boolean {
  return ['ECONNRESET', 'EPIPE'].includes(codeOf(error) ?? '');
}

export function describeFailure(url: URL, error: unknown): string {
  if (isReset(error)) return `${url.origin}: the other side closed the connection`;
  const remedy = UNTRUSTED.test(codeOf(error) ?? '') ? '. If you trust it, name its root in NODE_EXTRA_CA_CERTS' : '';
  return `${url.origin}: ${messageOf(error) || codeOf(error)}${remedy}`;
}
