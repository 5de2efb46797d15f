import { existsSync, readFileSync } from 'node:fs';
import tls from 'node:tls';
import type { Dispatcher } from 'undici';
import connect from 'undici/lib/api/api-connect.js';
import BaseDispatcher from 'undici/lib/dispatcher/dispatcher.js';
import EnvHttpProxyAgent from 'undici/lib/dispatcher/env-http-proxy-agent.js';
import { codeOf, messageOf } from '../model/error.ts';

// undici's main entry would do this, and tunnelling through a proxy needs it.
Object.assign(BaseDispatcher.prototype, { connect });

/** The user's way out. An empty proxy means none. */
export interface Network {
  httpProxy: string;
  httpsProxy: string;
  noProxy: string;
  /** PEM files to trust besides the usual roots. */
  caFiles: string[];
}

/** Calls out as the agent would have, and never gives up first. */
export function createUpstream({ caFiles, ...proxies }: Network): Dispatcher {
  const extraRoots = caFiles.filter((file) => existsSync(file)).map((file) => readFileSync(file, 'utf8'));
  const trust = extraRoots.length > 0 ? { ca: [...tls.rootCertificates, ...extraRoots] } : undefined;
  // Both time-outs default to five minutes, which a thinking model can outlast.
  return new EnvHttpProxyAgent({
    ...proxies,
    requestTls: trust,
    proxyTls: trust,
    headersTimeout: 0,
    bodyTimeout: 0,
    allowH2: false,
  });
}

/** Whether the upstream was reached and then dropped the connection, as opposed to never being reached. */
export function isReset(error: unknown): boolean {
  return ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'].includes(codeOf(error) ?? '');
}

export function describeFailure(url: URL, error: unknown): string {
  return `${url.origin}: ${messageOf(error) || codeOf(error)}`;
}
