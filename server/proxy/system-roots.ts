// The roots that this machine trusts. The agents read them, and a company's TLS-inspecting proxy is often only there.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import tls from 'node:tls';

/** Debian's, Red Hat's, openSUSE's, and that of Alpine and macOS. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
/** Only an administrator or a device profile can add to it. */
const SYSTEM_KEYCHAIN = '/Library/Keychains/System.keychain';

function keychainRoots(): string[] {
  // From Node 22.15 on. Unlike `security`, it follows each certificate's trust settings.
  const { getCACertificates } = tls as { getCACertificates?(store: 'system'): string[] };
  if (getCACertificates) return getCACertificates('system');
  return [spawnSync('security', ['find-certificate', '-a', '-p', SYSTEM_KEYCHAIN], { encoding: 'utf8' }).stdout ?? ''];
}

/** Node's roots, the system's, and those in `caFiles`, each once and in PEM form. */
export function trustedRoots(caFiles: readonly string[]): string[] {
  const pems = [
    ...[...caFiles, ...BUNDLES].filter(existsSync).map((file) => readFileSync(file, 'utf8')),
    ...(process.platform === 'darwin' ? keychainRoots() : []),
    ...tls.rootCertificates,
  ];
  const certificates = pems.join('\n').match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return [...new Map(certificates.map((pem) => [pem.replace(/\s/g, ''), pem])).values()];
}

/** Gives the same context each time, and makes it at the first TLS connection: that takes tens of milliseconds. */
export function lazyTrust(caFiles: readonly string[]): () => tls.SecureContext {
  let made: tls.SecureContext | undefined;
  return () => (made ??= tls.createSecureContext({ ca: trustedRoots(caFiles) }));
}
