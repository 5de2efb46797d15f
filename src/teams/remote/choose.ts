// Which remote is meant, and which key belongs to it. There is no default, and nothing goes without a key.
import type { Env, Home } from '#server/config/home.ts';
import { BUCKET, BUCKET_RULE, REGION, remoteSettings, serviceUrl, URL_RULE } from '#server/config/team-settings.ts';
import { HerdlensError } from '#server/model/error.ts';
import { endpointOf, readGateway } from '#src/replay/gateway/gateway.ts';
import { type Bucket, bucketRemote } from './bucket.ts';
import { gatewayRemote } from './gateway.ts';
import type { Remote } from './remote.ts';

export interface RemoteOptions {
  env: Env;
  gateway?: string;
  /** `s3://NAME/FOLDER`. */
  bucket?: string;
}

/** Each has a `_URL` and a `_KEY`. */
const GATEWAY_VARIABLES = ['HERDLENS_GATEWAY', 'ORCA_GATEWAY'];

/** The text is not repeated in the error: it may hold a key. */
function urlFrom(where: string, text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
  const { data } = serviceUrl.safeParse(text);
  if (data) return data;
  throw new HerdlensError('usage', `${where} is not a usable address. ${URL_RULE}`);
}

function variable(env: Env, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

function urlIn(env: Env, name: string): string | undefined {
  return urlFrom(name, variable(env, name));
}

function keyIn(env: Env, name: string): string | undefined {
  const key = variable(env, name);
  if (key === undefined || /^[!-~]+$/.test(key)) return key;
  throw new HerdlensError('no-key', `${name} has a space or a character that no header can carry. Copy it again.`);
}

function isSameOrigin(url: string, other: string | undefined): boolean {
  return other !== undefined && new URL(url).origin === new URL(other).origin;
}

function openGateway(home: Home, env: Env, url: string, { isTyped = false } = {}): Remote {
  const belongs = (name: string): boolean =>
    isSameOrigin(url, urlIn(env, `${name}_URL`) ?? (isTyped ? url : undefined));
  const [given] = GATEWAY_VARIABLES.filter(belongs).flatMap((name) => keyIn(env, `${name}_KEY`) ?? []);
  const stored = given ? undefined : readGateway(home);
  const key = stored && isSameOrigin(url, stored.url) ? endpointOf(stored, env).key : given;
  if (key) return gatewayRemote(url.replace(/\/v1$/, ''), key, env);
  throw new HerdlensError(
    'no-key',
    `No key belongs to ${new URL(url).origin}, so nothing was sent. Set HERDLENS_GATEWAY_URL to it and ` +
      'HERDLENS_GATEWAY_KEY to its key, or store both with `herdlens gateway`.',
  );
}

function keysIn(env: Env, family: string): Bucket['keys'] | undefined {
  const [accessKeyId, secretAccessKey, sessionToken] = ['ACCESS_KEY_ID', 'SECRET_ACCESS_KEY', 'SESSION_TOKEN'].map(
    (name) => keyIn(env, `${family}_${name}`),
  );
  return accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined;
}

/** `AWS_*` keys belong where AWS's own tools would send them, and `HERDLENS_S3_*` keys to the configured endpoint. */
function openBucket(home: Home, env: Env, address: string): Remote {
  const [, bucket, folder = ''] = BUCKET.exec(address.trim()) ?? [];
  if (!bucket) throw new HerdlensError('usage', `--bucket is not a bucket's address. ${BUCKET_RULE}`);
  const settings = remoteSettings(home);
  const region = settings.region ?? variable(env, 'AWS_REGION') ?? variable(env, 'AWS_DEFAULT_REGION') ?? 'us-east-1';
  if (!REGION.test(region)) throw new HerdlensError('usage', 'AWS_REGION must be a region, such as eu-west-1.');
  const aws =
    urlIn(env, 'AWS_ENDPOINT_URL_S3') ?? urlIn(env, 'AWS_ENDPOINT_URL') ?? `https://s3.${region}.amazonaws.com`;
  const endpoint = settings.endpoint ?? aws;
  const families = [...(settings.endpoint ? ['HERDLENS_S3'] : []), ...(isSameOrigin(endpoint, aws) ? ['AWS'] : [])];
  const [keys] = families.flatMap((family) => keysIn(env, family) ?? []);
  if (keys) return bucketRemote({ endpoint, bucket, prefix: folder && `${folder.slice(1)}/`, region, keys }, env);
  throw new HerdlensError(
    'no-key',
    `No key belongs to ${endpoint}, so nothing was sent. Set ${families[0]}_ACCESS_KEY_ID and ${families[0]}_SECRET_ACCESS_KEY.`,
  );
}

export function chooseRemote(home: Home, { env, gateway, bucket }: RemoteOptions): Remote {
  const typed = urlFrom('--gateway', gateway);
  if (typed) return openGateway(home, env, typed, { isTyped: true });
  if (bucket !== undefined) return openBucket(home, env, bucket);
  const [fromEnv] = GATEWAY_VARIABLES.flatMap((name) => urlIn(env, `${name}_URL`) ?? []);
  if (fromEnv) return openGateway(home, env, fromEnv);
  const configured = remoteSettings(home).bucket;
  if (configured) return openBucket(home, env, configured);
  const stored = readGateway(home);
  if (stored) return openGateway(home, env, stored.url);
  throw new HerdlensError(
    'no-remote',
    'No destination is named, and there is no default. Add --bucket s3://NAME or --gateway URL, or set bucket under [remote] in config.toml.',
  );
}
