import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { readText } from '#server/config/read-text.ts';
import { combine, sdkVariables, variable } from '../routing/redirect.ts';
import type { LaunchInput, Routing } from '../routing/routing.ts';
import { VENDOR_ORIGINS } from '../routing/upstreams.ts';

export function route({ args, baseUrl, cwd, env }: LaunchInput): Routing {
  // Our variables hide those in its .env, so calls must go on to where those pointed.
  const saved = parseEnv(readText(join(cwd, '.env')));
  const place = { baseUrl, env: { ...saved, ...env } };
  const chat = place.env.OPENAI_BASE_URL || `${VENDOR_ORIGINS.openai}/v1`;
  return {
    args,
    ...combine(sdkVariables(place), variable(place, 'INDEXRAG_EMBEDDING_BASE_URL', chat)),
    alsoCapture: ['cache', 'dataset', 'vector_store'],
  };
}
