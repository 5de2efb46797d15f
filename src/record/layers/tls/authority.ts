import { DAY_MS } from '#server/model/time.ts';
import 'reflect-metadata';
import { KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

/** A certificate authority for one run. Its key passes between our processes in memory only. */
export interface Authority {
  /** PEM. */
  certificate: string;
  key: webcrypto.JsonWebKey;
}

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const { subtle } = webcrypto;

/** From yesterday, for a container whose clock is behind. */
function validity(): { notBefore: Date; notAfter: Date } {
  return { notBefore: new Date(Date.now() - DAY_MS), notAfter: new Date(Date.now() + 30 * DAY_MS) };
}

function newKeys(): Promise<webcrypto.CryptoKeyPair> {
  return subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
}

export async function createAuthority(): Promise<Authority> {
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: `CN=herdlens ${webcrypto.randomUUID()}`,
    ...validity(),
    keys,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return { certificate: certificate.toString('pem'), key: await subtle.exportKey('jwk', keys.privateKey) };
}

/** A server's certificate and key, as PEM. */
export async function issue(authority: Authority, host: string): Promise<{ cert: string; key: string }> {
  const [issuer, keys] = [new x509.X509Certificate(authority.certificate), await newKeys()];
  const certificate = await x509.X509CertificateGenerator.create({
    subject: 'CN=herdlens',
    issuer: issuer.subject,
    ...validity(),
    publicKey: keys.publicKey,
    signingKey: await subtle.importKey('jwk', authority.key, ALGORITHM, false, ['sign']),
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? 'ip' : 'dns', value: host }]),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      // Python insists on it from 3.13.
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
    ],
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  return { cert: certificate.toString('pem'), key: key.toString() };
}
