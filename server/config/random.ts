import { closeSync, openSync, readSync } from 'node:fs';

/** Secure random bytes for a launch, which would take several milliseconds longer if it loaded node:crypto. */
export function randomHex(byteCount: number): string {
  const bytes = Buffer.alloc(byteCount);
  const source = openSync('/dev/urandom', 'r');
  // Linux and macOS never cut a read of up to 256 bytes short.
  readSync(source, bytes);
  closeSync(source);
  return bytes.toString('hex');
}
