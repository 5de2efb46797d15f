// The export is a process of its own, so that a slow or absent collector never holds up a recorder.
import { spawn } from 'node:child_process';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../../../server/config/home.ts';
import { distFile } from '../../../server/config/install.ts';
import { otlpSettings } from '../settings.ts';

/** Where the config asks for it, starts `otlp` in the background, unless a recorder did within the last `restMs`. */
export function exportIfDue(home: Home, restMs: number): void {
  const { endpoint, automatic } = otlpSettings(home);
  if (!endpoint || !automatic) return;
  const stamp = join(home.dataDir, 'otlp.stamp');
  const last = statSync(stamp, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Math.abs(Date.now() - last) < restMs) return;
  writeFileSync(stamp, '', { mode: 0o600 });
  const env = home.dataDir === home.configDir ? { ...process.env, HERDLENS_HOME: home.dataDir } : process.env;
  spawn(process.execPath, [distFile('herdlens.js'), 'otlp'], {
    cwd: home.dataDir,
    detached: true,
    stdio: 'ignore',
    env,
  })
    .on('error', () => {})
    .unref();
}
