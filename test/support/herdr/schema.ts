// Checks traffic against Herdr's own JSON schema, which is not part of this repository.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv/dist/2020.js';

const shared = process.env.HERDLENS_TEST_SHARED;
const schema = shared && JSON.parse(readFileSync(join(shared, 'herdr/herdr-api.schema.json'), 'utf8'));
const ajv =
  shared && new Ajv({ strict: false, validateSchema: false, validateFormats: false }).addSchema(schema, 'herdr');

/** The one case of a union that a tag names: to compile them all takes a second. */
function caseOf(union: string, tag: string, value: string) {
  const { oneOf } = union.split('/').reduce((node, key) => node[key], schema.schemas);
  const index = oneOf.findIndex(({ properties }) => properties[tag].const === value);
  return `${union}/oneOf/${index}`;
}

const PARTS = {
  request: (message) => [caseOf('request', 'method', message.method), message],
  success_response: ({ result }) => [caseOf('success_response/$defs/ResponseResult', 'type', result.type), result],
  error_response: (message) => ['error_response', message],
  event: ({ data }) => [caseOf('event/$defs/EventData', 'type', data.type), data],
};

/** What is wrong with a message, or nothing. Without HERDLENS_TEST_SHARED there is no schema to ask. */
export function schemaFault(kind: keyof typeof PARTS, message: object) {
  if (!shared) return undefined;
  const [pointer, part] = PARTS[kind](message);
  return ajv.validate(`herdr#/schemas/${pointer}`, part) ? undefined : `${pointer}: ${ajv.errorsText()}`;
}
