// Settings that an organisation puts on a machine.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { readText } from '#server/config/read-text.ts';
import { HerdlensError } from '#server/model/error.ts';
import type { JsonObject } from '#server/model/json.ts';
import { parseJsonSettings } from './settings-file.ts';

const PREFERENCES_DIR = '/Library/Managed Preferences';

/** What a macOS device profile sets for a program: for the device, then for this user. */
export function managedPreferences(domain: string): { path: string; data: JsonObject }[] {
  if (process.platform !== 'darwin') return [];
  const paths = ['', userInfo().username].map((user) => join(PREFERENCES_DIR, user, `${domain}.plist`));
  return paths.filter(existsSync).map((path) => {
    const { status, stdout } = spawnSync('plutil', ['-convert', 'json', '-o', '-', '--', path], { encoding: 'utf8' });
    if (status !== 0)
      throw new HerdlensError('bad-config', `${path} cannot be read by plutil. Ask your administrator to mend it.`);
    return { path, data: parseJsonSettings(path, stdout) };
  });
}

/**
 * Why not to record, if managed TOML has a say in where calls go. Each agent merges these sources by rules of its own,
 * and a server supplies some, so herdlens only looks for the keys, and leaves the route to the agent.
 */
export function managedRouteBypass(files: string[], domain: string, routeKeys: RegExp): string | undefined {
  const profiles = managedPreferences(domain).flatMap(({ path, data }) =>
    Object.entries(data).map(([key, value]) => ({
      path,
      text: key.endsWith('_base64')
        ? Buffer.from(String(value), 'base64').toString()
        : JSON.stringify({ [key]: value }),
    })),
  );
  const source = [...files.map((path) => ({ path, text: readText(path) })), ...profiles].find(({ text }) =>
    routeKeys.test(text.replace(/^\s*#.*/gm, '')),
  );
  return (
    source &&
    `Your organisation's settings in ${source.path} say where calls go, and herdlens leaves that as it is. \`herdlens import\` still counts the transcripts.`
  );
}
