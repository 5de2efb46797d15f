import type { Dispatcher } from 'undici';
import EnvHttpProxyAgent from 'undici/lib/dispatcher/env-http-proxy-agent.js';
import { codeOf, messageOf } from '../model/error.ts';

/** Calls out as the agent would have: through `HTTPS_PROXY`, trusting `NODE_EXTRA_CA_CERTS`, and never giving up first. */
export function createUpstream(): Dispatcher {
  // Both default to five minutes, which a thinking model can outlast.
  return new EnvHttpProxyAgent({ headersTimeout: 0, bodyTimeout: 0, allowH2: false });
}

/** Whether the upstream was reached and then dropped the connection, as opposed to never being reached. */
export function isReset(error: unknown): boolean {
  return ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'].includes(codeOf(error) ?? '');
}

export function describeFailure(url: URL, error: unknown): string {
  return `${url.origin}: ${messageOf(error) || codeOf(error)}`;
}
