import { readFileSync, statSync } from 'node:fs';
import { asObject, type JsonObject, parseJson } from '#server/model/json.ts';

const MAX_BYTES = 1024 * 1024;

/** A small JSON file that an agent may keep beside a transcript. One that is missing or damaged says nothing. */
export function sidecar(path: string): JsonObject {
  try {
    const size = statSync(path, { throwIfNoEntry: false })?.size;
    return !size || size > MAX_BYTES ? {} : asObject(parseJson(new TextDecoder().decode(readFileSync(path))));
  } catch {
    return {};
  }
}
