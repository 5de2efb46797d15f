import { readFileSync } from 'node:fs';
import { codeOf, HerdlensError, messageOf } from '#server/model/error.ts';

/** A missing file reads as an empty one, and a byte-order mark is dropped. */
export function readText(path: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '')) return '';
    const remedy = error instanceof TypeError ? 'Save it as UTF-8 text.' : 'Make it a file that you may read.';
    throw new HerdlensError('bad-config', `${path} cannot be read (${messageOf(error)}). ${remedy}`);
  }
}
