// The agent's side of TLS interception. It is all in the environment: no trust store changes.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import tls from 'node:tls';
import type { Env } from '../../../server/config/home.ts';
import type { Invocation } from '../../agents/adapter.ts';
import type { Change } from '../layers/change.ts';
import type { Interception } from '../layers/layers.ts';
import type { Authority } from './authority.ts';

export const CA_VARIABLES = [
  'SSL_CERT_FILE',
  'NODE_EXTRA_CA_CERTS',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'AWS_CA_BUNDLE',
  'DENO_CERT',
  'CODEX_CA_CERTIFICATE',
  'GROK_EXTRA_CA_BUNDLE',
];
const LOOPBACK = ['127.0.0.1', 'localhost'];
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem'];

/** What the agent would have trusted, which the recorder must now trust in its place. */
export function usersCaFiles({ env, cwd }: { env: Env; cwd: string }): string[] {
  return [
    ...new Set([...CA_VARIABLES.flatMap((name) => (env[name] ? resolve(cwd, env[name]) : [])), ...SYSTEM_BUNDLES]),
  ];
}

/** Most of those variables replace a client's roots, and tunnelled hosts still need them. */
export function bundleOf({ certificate }: Authority, caFiles: readonly string[]): string {
  const pems = [
    certificate,
    ...caFiles.filter(existsSync).map((file) => readFileSync(file, 'utf8')),
    ...tls.rootCertificates,
  ];
  const certificates = pems.join('\n').match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return `${[...new Map(certificates.map((pem) => [pem.replace(/\s/g, ''), pem])).values()].join('\n')}\n`;
}

/** Some clients send plain HTTP to `HTTPS_PROXY` too, which would cut them off from servers on this machine. */
function loopbackExemption(hosts: readonly string[], env: Env): Env {
  if (hosts.some((host) => LOOPBACK.includes(host.replace(/:.*/, '')))) return {};
  const usual = env.no_proxy || env.NO_PROXY;
  const exempt = [usual !== '*' && usual, ...LOOPBACK].filter(Boolean).join(',');
  return { NO_PROXY: exempt, no_proxy: exempt };
}

export function trustAuthority({ authority, hosts }: Interception, caFiles: string[], invocation: Invocation): Change {
  const { baseUrl, scratchDir, env } = invocation;
  const bundle = join(scratchDir, 'ca.pem');
  mkdirSync(scratchDir, { recursive: true, mode: 0o700 });
  writeFileSync(bundle, bundleOf(authority, caFiles));
  const { host, pathname } = new URL(baseUrl);
  const proxy = `http://herdlens:${pathname.slice(1)}@${host}`;
  const trust = Object.fromEntries(CA_VARIABLES.map((name) => [name, bundle]));
  return { env: { HTTPS_PROXY: proxy, https_proxy: proxy, ...loopbackExemption(hosts, env), ...trust } };
}
