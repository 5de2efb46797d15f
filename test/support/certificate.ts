import 'reflect-metadata';
import { KeyObject, webcrypto } from 'node:crypto';
import { SubjectAlternativeNameExtension, X509CertificateGenerator } from '@peculiar/x509';

/** A self-signed certificate, which is therefore its own CA. */
export async function selfSigned(...hosts: string[]) {
  const signingAlgorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await webcrypto.subtle.generateKey(signingAlgorithm, true, ['sign', 'verify']);
  const names = hosts.map((value) => ({ type: /^[\d.]+$/.test(value) ? 'ip' : 'dns', value }));
  const extensions = [new SubjectAlternativeNameExtension(names)];
  const notBefore = new Date(Date.now() - 60_000);
  const made = await X509CertificateGenerator.createSelfSigned(
    { name: 'CN=test', keys, signingAlgorithm, notBefore, extensions },
    webcrypto,
  );
  return { cert: made.toString('pem'), key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }) };
}
