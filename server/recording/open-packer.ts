import * as z from 'zod';
import { configSection } from '#server/config/config.ts';
import type { Home } from '#server/config/home.ts';
import { literalFinder, type Secrets } from '#server/redact/known.ts';
import { secretsInEnv } from '#server/redact/names.ts';
import { createRedactor } from '#server/redact/redactor.ts';
import { type Keys, loadKeys } from '#server/store/vault.ts';
import { createEraser } from './erasure.ts';
import { createPacker, type Packer } from './packer.ts';

export const recordingSettings = configSection(
  'recording',
  z
    .strictObject({
      vault: z
        .boolean()
        .default(true)
        .describe('Keep the originals of redacted secrets, encrypted, so that a replay can be exact.'),
    })
    .describe('What a recording keeps.'),
  {
    vault: false,
  },
);

/** A packer that follows the user's vault setting and scrubbed texts. `secrets` may grow while it is in use. */
export function openPacker(
  home: Home,
  keys: Keys = loadKeys(home),
  secrets: ReadonlySet<string> = new Set(secretsInEnv(process.env)),
  restored?: Secrets,
): Packer {
  return createPacker({
    keys,
    redactor: createRedactor(keys.digest, [literalFinder(secrets)], restored),
    keepsOriginals: recordingSettings(home).vault,
    erase: createEraser(home, keys),
  });
}
