import { spawnSync } from 'node:child_process';
import { chromium } from 'playwright-core';

export function launchChromium() {
  const found = spawnSync('sh', [
    '-c',
    'command -v chromium || command -v chromium-browser || command -v google-chrome',
  ]);
  if (found.status !== 0) throw new Error('This needs Chromium on the PATH.');
  return chromium.launch({ executablePath: String(found.stdout).trim() });
}
