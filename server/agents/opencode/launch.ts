import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { findProgram } from '#server/config/find-program.ts';
import { type Env, userHome } from '#server/config/home.ts';
import { checkoutOf } from '#server/config/project.ts';
import { readText } from '#server/config/read-text.ts';
import { asObject, asString, type JsonObject } from '#server/model/json.ts';
import { flagValue, hasFlag } from '../routing/flags.ts';
import { combine, type Redirect, routeTo, variable } from '../routing/redirect.ts';
import type { LaunchInput, Routing } from '../routing/routing.ts';
import { parseJsoncSettings } from '../routing/settings-file.ts';
import { isHttpUrl, VENDOR_ORIGINS } from '../routing/upstreams.ts';
import { addingConfig, commandOf, inlineConfig } from './agent.ts';

const MODEL_COMMANDS = ['acp', 'agent', 'github', 'pr', 'run', 'serve', 'web'];

/** Later ones outrank earlier ones. */
function configFiles({ cwd, env }: LaunchInput): string[] {
  const filesIn = (dir: string): string[] => [join(dir, 'opencode.json'), join(dir, 'opencode.jsonc')];
  const own = join(env.XDG_CONFIG_HOME || join(userHome(env), '.config'), 'opencode');
  const steps = relative(checkoutOf(cwd), cwd).split(sep).filter(Boolean);
  const upwards = Array.from({ length: steps.length + 1 }, (_, up) => resolve(cwd, '../'.repeat(up)));
  const project = env.OPENCODE_DISABLE_PROJECT_CONFIG ? [] : upwards;
  return [
    join(own, 'config.json'),
    ...filesIn(own),
    ...(env.OPENCODE_CONFIG ? [resolve(cwd, env.OPENCODE_CONFIG)] : []),
    ...project.toReversed().flatMap(filesIn),
    ...[...project, userHome(env)].flatMap((dir) => filesIn(join(dir, '.opencode'))),
    ...(env.OPENCODE_CONFIG_DIR ? filesIn(resolve(cwd, env.OPENCODE_CONFIG_DIR)) : []),
  ];
}

/** The base URLs that the user's configs give to providers, by provider. */
function configuredUrls(input: LaunchInput): [id: string, url: string][] {
  const { env } = input;
  const urls = new Map<string, string>();
  const configs = [...configFiles(input).map((file) => parseJsoncSettings(file, readText(file))), inlineConfig(env)];
  for (const [id, provider] of configs.flatMap((config) => Object.entries(asObject(config.provider)))) {
    const { npm, options } = asObject(provider);
    const url = asString(asObject(options).baseURL)?.replace(/\{env:(\w+)\}/g, (_, name: string) => env[name] ?? '');
    // Bedrock's requests are signed for their host.
    if (url !== undefined && !`${id} ${npm}`.includes('bedrock')) urls.set(id, url);
  }
  // OpenCode fills in other placeholders, such as `{file:…}`, and such a provider goes unrecorded.
  return [...urls].filter(([, url]) => isHttpUrl(url) && !url.includes('{'));
}

/** Not the fetch hook: opencode takes no preload, and with any plugin it waits for npm before it starts. */
function configuredProviders(invocation: LaunchInput): Redirect {
  const { baseUrl, env } = invocation;
  const urls = configuredUrls(invocation);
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

/** Its client wants the version in the base URL. Anthropic's own SDK, in a program that it runs, adds that once more. */
function anthropicVariable(input: LaunchInput): Redirect {
  const { env, routes } = variable(input, 'ANTHROPIC_BASE_URL', `${VENDOR_ORIGINS.anthropic}/v1`);
  const twice = routes.flatMap((each) => (each.prefix.endsWith('/v1') ? { ...each, prefix: `${each.prefix}/v1` } : []));
  return { env, routes: [...twice, ...routes] };
}

/** OpenCode 1 is slow to tell its version, so it is asked only beside the `opencode2` that version 2 installs. */
function isVersion2(env: Env): boolean {
  if (!findProgram('opencode2', env)) return false;
  const { stdout } = spawnSync('opencode', ['--version'], { env, encoding: 'utf8', timeout: 10_000 });
  return Number(/\d+/.exec(stdout ?? '')?.[0]) >= 2;
}

/** Where another process calls the model, which would keep a recorder's address after the recorder has gone. */
function whyNotRecorded({ args, env }: LaunchInput): string | undefined {
  const remedy = 'Its sessions are counted from its database.';
  if (hasFlag(args, '--attach')) return `With --attach, the server calls the model. ${remedy}`;
  return isVersion2(env)
    ? `OpenCode 2 calls the model from a service that all its windows share. ${remedy}`
    : undefined;
}

/** The folder that `run --dir` or `opencode FOLDER` names. */
function workDirOf({ args, cwd }: LaunchInput): string {
  const word = commandOf(args);
  const isFolder = !MODEL_COMMANDS.includes(word) && existsSync(resolve(cwd, word));
  return resolve(cwd, flagValue(args, '--dir') ?? (isFolder ? word : '.'));
}

export function route(given: LaunchInput): Routing {
  const bypass = whyNotRecorded(given);
  if (bypass) return { args: given.args, env: {}, routes: [], bypass, isBypassUsual: true };
  const invocation = { ...given, cwd: workDirOf(given) };
  return {
    args: invocation.args,
    workDir: invocation.cwd,
    ...combine(
      anthropicVariable(invocation),
      variable(invocation, 'OPENAI_BASE_URL', `${VENDOR_ORIGINS.openai}/v1`),
      configuredProviders(invocation),
    ),
    ifEmpty:
      'A provider other than Anthropic, OpenAI or one in its config is counted from the database. To record it, use `herdlens record opencode --tls-intercept`.',
  };
}
