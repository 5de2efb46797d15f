import { spawn } from 'node:child_process';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../../server/config/home.ts';
import { distFile } from '../../server/config/install.ts';
import { retentionSettings } from '../../server/retention/settings.ts';

const EVERY_MS = 6 * 3_600_000;

/** Where the config sets a limit, starts `gc` in the background, a few times a day at most. */
export function collectIfDue(home: Home): void {
  const { older_than, max_size } = retentionSettings(home);
  if (older_than === undefined && max_size === undefined) return;
  const stamp = join(home.dataDir, 'gc.stamp');
  if (Math.abs(Date.now() - (statSync(stamp, { throwIfNoEntry: false })?.mtimeMs ?? 0)) < EVERY_MS) return;
  writeFileSync(stamp, '', { mode: 0o600 });
  const options = { cwd: home.dataDir, detached: true, stdio: 'ignore' } as const;
  const env = home.dataDir === home.configDir ? { ...process.env, HERDLENS_HOME: home.dataDir } : process.env;
  spawn(process.execPath, [distFile('herdlens.js'), 'gc'], { ...options, env })
    .on('error', () => {})
    .unref();
}
