import { join, resolve } from 'node:path';
import { userHome } from '#server/config/home.ts';
import { checkoutOf } from '#server/config/project.ts';
import { readText } from '#server/config/read-text.ts';
import { asObject, asString, type JsonObject } from '#server/model/json.ts';
import { combine, type Redirect, routeTo, variable } from '../routing/redirect.ts';
import type { LaunchInput, Routing } from '../routing/routing.ts';
import { parseJsoncSettings } from '../routing/settings-file.ts';
import { isHttpUrl, VENDOR_ORIGINS } from '../routing/upstreams.ts';
import { addingConfig, inlineConfig } from './agent.ts';

/** The base URLs that the user's configs give to providers, by provider. */
function configuredUrls({ cwd, env }: LaunchInput): Map<string, string> {
  const folders = [join(env.XDG_CONFIG_HOME || join(userHome(env), '.config'), 'opencode'), checkoutOf(cwd), cwd];
  const [own = [], ...project] = folders.map((dir) => [join(dir, 'opencode.json'), join(dir, 'opencode.jsonc')]);
  const files = [...own, ...(env.OPENCODE_CONFIG ? [resolve(cwd, env.OPENCODE_CONFIG)] : []), ...project.flat()];
  const urls = [...files.map((file) => parseJsoncSettings(file, readText(file))), inlineConfig(env)]
    .flatMap((config) => Object.entries(asObject(config.provider)))
    .map(([id, provider]): [string, string] => {
      const url = asString(asObject(asObject(provider).options).baseURL) ?? '';
      return [id, url.replace(/\{env:(\w+)\}/g, (_, name: string) => env[name] ?? '')];
    });
  return new Map(urls.filter(([, url]) => isHttpUrl(url)));
}

/** Not the fetch hook: opencode takes no preload, and with any plugin it waits for npm before it starts. */
function configuredProviders(invocation: LaunchInput): Redirect {
  const { baseUrl, env } = invocation;
  const urls = [...configuredUrls(invocation)];
  const prefixOf = (id: string): string => `/via/${encodeURIComponent(id)}`;
  function redirected(usual: JsonObject): JsonObject {
    const entries = urls.map(([id]) => {
      const provider = asObject(usual[id]);
      return [id, { ...provider, options: { ...asObject(provider.options), baseURL: baseUrl + prefixOf(id) } }];
    });
    return { ...usual, ...Object.fromEntries(entries) };
  }
  return {
    env: urls.length > 0 ? addingConfig(env, ({ provider }) => ({ provider: redirected(asObject(provider)) })) : {},
    routes: urls.map(([id, url]) => routeTo(prefixOf(id), url, env)),
  };
}

export function route(invocation: LaunchInput): Routing {
  return {
    args: invocation.args,
    ...combine(
      // Unlike Anthropic's own SDK, its client wants the version in the base URL.
      variable(invocation, 'ANTHROPIC_BASE_URL', `${VENDOR_ORIGINS.anthropic}/v1`),
      variable(invocation, 'OPENAI_BASE_URL', `${VENDOR_ORIGINS.openai}/v1`),
      configuredProviders(invocation),
    ),
    ifEmpty: 'If opencode called a provider other than Anthropic, OpenAI or one in its config, add --tls-intercept.',
  };
}
