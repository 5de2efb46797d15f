import { isHttpUrl } from '#server/agents/routing/upstreams.ts';
import type { Env, Home } from '#server/config/home.ts';
import { HerdlensError } from '#server/model/error.ts';
import { oneLine } from '#server/model/format.ts';
import { type Gateway, gatewayPath, readGateway, writeGateway } from './gateway.ts';
import { offeredModels } from './models.ts';

export interface SetUpOptions extends Partial<Gateway> {
  home: Home;
  env: Env;
  /** False stores it without asking the gateway. */
  check?: boolean;
}

export interface SetUp extends Omit<Gateway, 'key' | 'keyEnv'> {
  path: string;
  key: 'stored' | 'none' | `$${string}`;
  /** Whether the gateway took the key and lists the models. */
  checked: boolean;
}

function cleanUrl(text: string): string {
  const url = isHttpUrl(text.trim()) ? new URL(text.trim()) : undefined;
  if (url && !url.username && !url.password && !url.search && !url.hash) return url.href.replace(/(\/v1)?\/*$/, '');
  // The text is not repeated: it may hold a key.
  throw new HerdlensError(
    'usage',
    'The gateway must be an http or https URL with no login, query or fragment, such as https://gateway.example.com.',
  );
}

function keyOf({ key, keyEnv }: SetUpOptions): Pick<Gateway, 'key' | 'keyEnv'> | undefined {
  if (keyEnv !== undefined) {
    if (/^[A-Za-z_]\w*$/.test(keyEnv)) return { keyEnv };
    throw new HerdlensError('usage', '--key-env takes the name of a variable, such as GATEWAY_KEY, and not its value.');
  }
  if (key === undefined || /^[!-~]+$/.test(key.trim())) return key === undefined ? undefined : { key: key.trim() };
  throw new HerdlensError(
    'usage',
    'The key is empty, or has a space or a character that no header can carry. Copy it again.',
  );
}

/** What is not given stays as it was, unless the gateway is now at another origin. */
function merged(options: SetUpOptions): Gateway {
  const stored = readGateway(options.home);
  const url = options.url === undefined ? stored?.url : cleanUrl(options.url);
  if (url === undefined)
    throw new HerdlensError('usage', 'Name the gateway, as in `herdlens gateway URL --key-env NAME --models A,B`.');
  const kept = stored && new URL(stored.url).origin === new URL(url).origin ? stored : undefined;
  return {
    url,
    dialect: options.dialect ?? kept?.dialect ?? 'chat',
    ...(keyOf(options) ?? { key: kept?.key, keyEnv: kept?.keyEnv }),
    models: options.models ?? kept?.models ?? [],
  };
}

export async function setUpGateway(options: SetUpOptions): Promise<SetUp> {
  const gateway = merged(options);
  const { url, dialect, models, key, keyEnv } = gateway;
  const offered = options.check === false ? null : await offeredModels(gateway, options.env);
  const unknown = offered && models.find((model) => !offered.includes(model));
  if (unknown) {
    throw new HerdlensError(
      'unknown-model',
      `${url} has no model called "${oneLine(unknown, 80)}", so nothing was stored. It has: ${oneLine(offered.join(', '), 400)}`,
    );
  }
  writeGateway(options.home, gateway);
  const source = keyEnv ? (`$${keyEnv}` as const) : key ? 'stored' : 'none';
  return { path: gatewayPath(options.home), url, dialect, models, key: source, checked: offered !== null };
}
