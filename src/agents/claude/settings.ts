import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Env, userHome } from '../../../server/config/home.ts';
import { asObject, isObject, type JsonObject, parseJson } from '../../../server/model/json.ts';
import type { Invocation } from '../adapter.ts';
import { flagValue, hasFlag } from '../flags.ts';

export interface Settings {
  /** The weakest first. */
  user: JsonObject[];
  project: JsonObject[];
  /** From `--settings`; undefined when Claude Code itself will refuse the value. */
  flag: JsonObject | undefined;
  managed: JsonObject[];
  /** Claude Code reads a project's `env` only once the user trusts the folder. */
  isTrusted: boolean;
}

const MANAGED_DIR = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

export function claudeConfigDir(env: Env): string {
  return env.CLAUDE_CONFIG_DIR || join(userHome(env), '.claude');
}

export function readJson(path: string): unknown {
  try {
    return parseJson(new TextDecoder().decode(readFileSync(path)));
  } catch {
    // Claude Code goes on without a file that it cannot read, and so do we.
    return undefined;
  }
}

function dropInsIn(dir: string): string[] {
  try {
    return readdirSync(dir).flatMap((name) => (name.endsWith('.json') ? join(dir, name) : []));
  } catch {
    return [];
  }
}

function managedFiles(): string[] {
  return [join(MANAGED_DIR, 'managed-settings.json'), ...dropInsIn(join(MANAGED_DIR, 'managed-settings.d')).sort()];
}

export function readSettings({ args, env, cwd }: Pick<Invocation, 'args' | 'env' | 'cwd'>): Settings {
  const sources = flagValue(args, '--setting-sources')?.split(',') ?? ['user', 'project', 'local'];
  const read = (source: string, path: string): JsonObject => (sources.includes(source) ? asObject(readJson(path)) : {});
  const state = asObject(readJson(join(env.CLAUDE_CONFIG_DIR || userHome(env), '.claude.json')));
  const given = flagValue(args, '--settings') ?? '{}';
  const flag = given.trimStart().startsWith('{') ? parseJson(given) : readJson(resolve(cwd, given));
  const isTrustedFolder = ([folder, project]: [string, unknown]): boolean =>
    `${cwd}/`.startsWith(`${folder}/`) && asObject(project).hasTrustDialogAccepted === true;
  return {
    user: [{ env: state.env }, read('user', join(claudeConfigDir(env), 'settings.json'))],
    project: [
      read('project', join(cwd, '.claude/settings.json')),
      read('local', join(cwd, '.claude/settings.local.json')),
    ],
    flag: isObject(flag) ? flag : undefined,
    managed: managedFiles().map((path) => asObject(readJson(path))),
    isTrusted: hasFlag(args, '-p', '--print') || Object.entries(asObject(state.projects)).some(isTrustedFolder),
  };
}

/** The `env` tables of some settings, merged key by key. */
export function envOf(...layers: (JsonObject | undefined)[]): Env {
  const entries = layers.flatMap((layer) => Object.entries(asObject(layer?.env)));
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
}
