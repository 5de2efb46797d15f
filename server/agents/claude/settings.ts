import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Env, userHome } from '#server/config/home.ts';
import { readText } from '#server/config/read-text.ts';
import { HerdlensError } from '#server/model/error.ts';
import { asObject, type JsonObject } from '#server/model/json.ts';
import { flagValue, hasFlag } from '../routing/flags.ts';
import { managedPreferences } from '../routing/managed-settings.ts';
import type { LaunchInput } from '../routing/routing.ts';
import { parseJsonSettings } from '../routing/settings-file.ts';
import { configDir, readState } from '../state-files.ts';
import { claude } from './agent.ts';

export interface Settings {
  /** The weakest first. */
  user: JsonObject[];
  project: JsonObject[];
  /** From `--settings`. */
  flag: JsonObject;
  managed: JsonObject[];
  /** Claude Code reads a project's `env` only once the user trusts the folder. */
  isTrusted: boolean;
  /** Whether the login belongs to an organisation that can serve it rules. */
  hasOrganisation: boolean;
}

const MANAGED_DIR = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

function readJsonSettings(path: string): JsonObject {
  return parseJsonSettings(path, readText(path));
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

function flagSettings(given: string, cwd: string): JsonObject {
  if (given.trimStart().startsWith('{')) return parseJsonSettings('The value of --settings', given);
  const path = resolve(cwd, given);
  if (existsSync(path)) return readJsonSettings(path);
  throw new HerdlensError('bad-config', `--settings names ${path}, which does not exist. Mend the path.`);
}

export function readSettings({ args, env, cwd }: Pick<LaunchInput, 'args' | 'env' | 'cwd'>): Settings {
  const sources = flagValue(args, '--setting-sources')?.split(',') ?? ['user', 'project', 'local'];
  const read = (source: string, path: string): JsonObject => (sources.includes(source) ? readJsonSettings(path) : {});
  const state = readJsonSettings(join(env.CLAUDE_CONFIG_DIR || userHome(env), '.claude.json'));
  const isTrustedFolder = ([folder, project]: [string, unknown]): boolean =>
    `${cwd}/`.startsWith(`${folder}/`) && asObject(project).hasTrustDialogAccepted === true;
  const dir = configDir(claude.folder, env);
  // What Claude Code last fetched of the organisation's settings.
  const served = readJsonSettings(join(dir, 'remote-settings.json'));
  // On macOS the credentials are in the Keychain, and only the account in the state names the plan.
  const { claudeAiOauth } = asObject(readState(join(dir, '.credentials.json')));
  const plans = [asObject(claudeAiOauth).subscriptionType, asObject(state.oauthAccount).organizationType];
  return {
    user: [
      { env: state.env, remoteControlAtStartup: state.remoteControlAtStartup },
      read('user', join(dir, 'settings.json')),
    ],
    project: [
      read('project', join(cwd, '.claude/settings.json')),
      read('local', join(cwd, '.claude/settings.local.json')),
    ],
    flag: flagSettings(flagValue(args, '--settings') ?? '{}', cwd),
    managed: [
      ...managedFiles().map(readJsonSettings),
      ...managedPreferences('com.anthropic.claudecode').map(({ data }) => data),
      served,
    ],
    hasOrganisation: Object.keys(served).length > 0 || plans.some((plan) => /team|enterprise/.test(String(plan))),
    isTrusted: hasFlag(args, '-p', '--print') || Object.entries(asObject(state.projects)).some(isTrustedFolder),
  };
}

/** The `env` tables of some settings, merged key by key. */
export function envOf(...layers: JsonObject[]): Env {
  const entries = layers.flatMap((layer) => Object.entries(asObject(layer.env)));
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
}
