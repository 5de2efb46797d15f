import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Env, userHome } from '../../server/config/home.ts';
import { projectOf } from '../../server/config/project.ts';
import { asArray, asObject, asString, type JsonObject, parseJson } from '../../server/model/json.ts';
import { hookedOrigins } from '../capture/fetch/redirect.ts';
import { captureFile } from '../capture/preload.ts';
import type { Adapter, Invocation } from './adapter.ts';
import { combine, variable } from './redirect.ts';
import { isHttpUrl, VENDOR_ORIGINS } from './upstreams.ts';

const STRING_OR_COMMENT = /("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\//g;
const STRING_OR_LAST_COMMA = /("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])/g;

function parseConfig(text = ''): JsonObject {
  return asObject(parseJson(text.replace(STRING_OR_COMMENT, '$1').replace(STRING_OR_LAST_COMMA, '$1').trim()));
}

/** opencode lays this variable over its files. */
export function addingConfig(env: Env, change: (usual: JsonObject) => JsonObject): Env {
  const usual = parseConfig(env.OPENCODE_CONFIG_CONTENT);
  return { OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...usual, ...change(usual) }) };
}

/** The base URLs that the user's configs give to providers. */
function configuredUrls({ cwd, env }: Invocation): string[] {
  const folders = [join(env.XDG_CONFIG_HOME || join(userHome(env), '.config'), 'opencode'), projectOf(cwd), cwd];
  const files = folders.flatMap((folder) => [join(folder, 'opencode.json'), join(folder, 'opencode.jsonc')]);
  if (env.OPENCODE_CONFIG) files.push(resolve(cwd, env.OPENCODE_CONFIG));
  return [...files.filter(existsSync).map((file) => readFileSync(file, 'utf8')), env.OPENCODE_CONFIG_CONTENT]
    .flatMap((text) => Object.values(asObject(parseConfig(text).provider)))
    .map((provider) => asString(asObject(asObject(provider).options).baseURL) ?? '')
    .map((url) => url.replace(/\{env:(\w+)\}/g, (_, name: string) => env[name] ?? ''))
    .filter(isHttpUrl);
}

export const opencode: Adapter = {
  name: 'opencode',
  title: 'opencode',
  program: 'opencode',
  route: (invocation) => ({
    args: invocation.args,
    ...combine(
      // Unlike Anthropic's own SDK, its client wants the version in the base URL.
      variable(invocation, 'ANTHROPIC_BASE_URL', `${VENDOR_ORIGINS.anthropic}/v1`),
      variable(invocation, 'OPENAI_BASE_URL', `${VENDOR_ORIGINS.openai}/v1`),
      hookedOrigins(invocation, ['opencode.ai', ...configuredUrls(invocation)]),
      {
        env: addingConfig(invocation.env, ({ plugin }) => ({
          plugin: [...asArray(plugin), pathToFileURL(captureFile('opencode-plugin.js')).href],
        })),
        routes: [],
      },
    ),
  }),
};
