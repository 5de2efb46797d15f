import { createRedactor, literalFinder, secretsInEnv } from '../redact/redactor.ts';
import { createEraser } from '../retention/erasure.ts';
import type { Store } from '../store/store.ts';
import { loadKeys } from '../store/vault.ts';
import { createPacker, type Packer } from './packer.ts';
import { recordingSettings } from './settings.ts';

/** The packer for a writer that has the store open, such as an importer. */
export function openPacker(store: Store): Packer {
  const keys = loadKeys(store.home);
  return createPacker({
    keys,
    redactor: createRedactor(keys.digest, [literalFinder(new Set(secretsInEnv(process.env)))]),
    keepsOriginals: recordingSettings(store.home).vault,
    erase: createEraser(store.home, keys),
  });
}
