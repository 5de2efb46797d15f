// Checks traffic against Herdr's own JSON schema, which is not part of this repository.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv/dist/2020.js';

let ajv: Ajv;

/** What is wrong with a message, or nothing. Without HERDLENS_TEST_SHARED there is no schema to ask. */
export function schemaFault(kind: 'request' | 'success_response' | 'error_response' | 'event', message: object) {
  const shared = process.env.HERDLENS_TEST_SHARED;
  if (!shared) return undefined;
  ajv ??= new Ajv({ strict: false, validateFormats: false, inlineRefs: false, code: { optimize: false } }).addSchema(
    JSON.parse(readFileSync(join(shared, 'herdr/herdr-api.schema.json'), 'utf8')),
    'herdr',
  );
  if (ajv.validate(`herdr#/schemas/${kind}`, message)) return undefined;
  return `not a valid ${kind}: ${JSON.stringify(message).slice(0, 400)}`;
}
