import { join, resolve } from 'node:path';
import { captureFile, type Env } from '#server/config/home.ts';
import { readText } from '#server/config/read-text.ts';
import { asArray, asObject, asString, type JsonObject } from '#server/model/json.ts';
import { folderAt } from '../accounts.ts';
import { fetchHook } from '../routing/fetch-hook.ts';
import { flagValue } from '../routing/flags.ts';
import type { LaunchInput, Routing } from '../routing/routing.ts';
import { parseJsoncSettings } from '../routing/settings-file.ts';
import { isHttpUrl } from '../routing/upstreams.ts';
import { configDir } from '../state-files.ts';
import { pi } from './agent.ts';

/** Of Pi's built-in providers that speak an API that herdlens records, beyond the usual model hosts. */
const HOSTS = `ai-gateway.vercel.sh api.cerebras.ai api.individual.githubcopilot.com api.kimi.com api.minimax.io
  api.minimaxi.com api.moonshot.ai api.moonshot.cn api.together.ai api.xiaomimimo.com api.z.ai inference.baseten.co
  integrate.api.nvidia.com open.bigmodel.cn router.huggingface.co`.split(/\s+/);

function settingsIn(dir: string, name: string): JsonObject {
  return parseJsoncSettings(join(dir, name), readText(join(dir, name)));
}

function baseUrlsIn({ providers }: JsonObject): string[] {
  return Object.values(asObject(providers))
    .flatMap((provider) => [provider, ...asArray(asObject(provider).models)])
    .flatMap((each) => asString(asObject(each).baseUrl) ?? [])
    .filter((url) => isHttpUrl(url) && !url.includes('*'));
}

/** Pi takes its own setting only where the environment has none. */
function proxyIn({ httpProxy }: JsonObject, env: Env): Env {
  const proxy = asString(httpProxy)?.trim();
  return proxy ? { HTTP_PROXY: env.HTTP_PROXY ?? proxy, HTTPS_PROXY: env.HTTPS_PROXY ?? proxy } : {};
}

export function route(input: LaunchInput): Routing {
  const { args, cwd, env } = input;
  const named = flagValue(args, '--agent-dir') ?? configDir(pi.folder, env);
  const { dir } = folderAt(pi.id, named.startsWith('~') ? named : resolve(cwd, named), env);
  const redirect = fetchHook(input, [...HOSTS, ...baseUrlsIn(settingsIn(dir, 'models.json'))]);
  // Not the preload: Pi replaces Node's fetch with its own only while nothing else has.
  const { HERDLENS_FETCH_VIA, HERDLENS_FETCH_ORIGINS } = redirect.env;
  return {
    args: ['--extension', captureFile('pi-hook.mjs'), ...args],
    env: { HERDLENS_FETCH_VIA, HERDLENS_FETCH_ORIGINS },
    routes: redirect.routes,
    settingsEnv: proxyIn(settingsIn(dir, 'settings.json'), env),
    ifEmpty: "If Pi called a provider that herdlens does not record, those calls are read from Pi's transcript.",
  };
}
