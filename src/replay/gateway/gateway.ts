// The URL and the key are kept in one file, so that neither can be changed without the other.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Env, Home } from '#server/config/home.ts';
import { DIALECT_IDS } from '#server/model/conversation.ts';
import { HerdlensError } from '#server/model/error.ts';
import { parseJson } from '#server/model/json.ts';
import type { Endpoint } from '../player/live/target.ts';

const gatewaySchema = z.object({
  /** Without `/v1`. */
  url: z.url({ protocol: /^https?$/ }),
  dialect: z.enum(DIALECT_IDS).default('chat'),
  key: z.string().optional(),
  keyEnv: z.string().optional(),
  /** What `compare` uses by default. */
  models: z.array(z.string()).default([]),
});

export type Gateway = z.infer<typeof gatewaySchema>;

export function gatewayPath(home: Home): string {
  return join(home.configDir, 'gateway.json');
}

export function readGateway(home: Home): Gateway | undefined {
  const path = gatewayPath(home);
  if (!existsSync(path)) return undefined;
  const { data, error } = gatewaySchema.safeParse(parseJson(new TextDecoder().decode(readFileSync(path))));
  if (data) return data;
  const field = error.issues[0]?.path.join('.');
  throw new HerdlensError(
    'bad-config',
    `${path} ${field ? `has a bad value for ${field}` : 'is not a JSON object'}. Mend it, or run \`herdlens gateway --remove\`.`,
  );
}

export function writeGateway(home: Home, gateway: Gateway): void {
  const draft = `${gatewayPath(home)}.${process.pid}`;
  mkdirSync(home.configDir, { recursive: true, mode: 0o700 });
  writeFileSync(draft, `${JSON.stringify(gateway, null, 2)}\n`, { mode: 0o600 });
  renameSync(draft, gatewayPath(home));
}

export function removeGateway(home: Home): void {
  rmSync(gatewayPath(home), { force: true });
}

export function endpointOf({ url, dialect, key, keyEnv }: Gateway, env: Env): Endpoint {
  if (keyEnv !== undefined && !env[keyEnv]) {
    throw new HerdlensError(
      'no-key',
      `The gateway's key is to be in ${keyEnv}, which is not set. Set it, or run \`herdlens gateway\`.`,
    );
  }
  return { baseUrl: `${url}/v1`, dialect, key: keyEnv === undefined ? key : env[keyEnv] };
}
