import tls from 'node:tls';
import type { Dispatcher } from 'undici';
import connect from 'undici/lib/api/api-connect.js';
import BaseDispatcher from 'undici/lib/dispatcher/dispatcher.js';
import EnvHttpProxyAgent from 'undici/lib/dispatcher/env-http-proxy-agent.js';
import { codeOf, messageOf } from '#server/model/error.ts';
import { trustedRoots } from './system-roots.ts';

// undici's main entry would do this, and tunnelling through a proxy needs it.
Object.assign(BaseDispatcher.prototype, { connect });

const UNTRUSTED = /SELF_SIGNED|UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)/;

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

/** Made once, at the first TLS connection: reading the roots takes tens of milliseconds. */
function lazySecureContext(caFiles: string[]): tls.SecureContext {
  let made: tls.SecureContext | undefined;
  function get(): unknown {
    made ??= tls.createSecureContext({ ca: trustedRoots(caFiles) });
    return made.context;
  }
  // Not enumerable, or undici would read it as it copies its options.
  return Object.defineProperty({ context: null }, 'context', { get, enumerable: false });
}

/** Uses the agent's own proxy and certificate settings, and has no time-out of its own. */
export function createUpstream({ caFiles, httpProxy, httpsProxy, noProxy }: Network): Dispatcher {
  const trust = { secureContext: lazySecureContext(caFiles) };
  // Both time-outs default to five minutes, which a thinking model can outlast.
  return new EnvHttpProxyAgent({
    httpProxy,
    httpsProxy,
    noProxy,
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
  const remedy = UNTRUSTED.test(codeOf(error) ?? '') ? '. If you trust it, name its root in NODE_EXTRA_CA_CERTS' : '';
  return `${url.origin}: ${messageOf(error) || codeOf(error)}${remedy}`;
}
