import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { claude } from '../../../src/agents/claude/adapter.ts';
import { scratchDir } from '../../support/scratch.ts';

const machine = vi.hoisted(() => ({ managedDir: '' }));

// Managed settings are at a fixed path that belongs to the whole machine, so reads of it go to a scratch folder.
vi.mock('node:fs', async (original) => {
  const fs = await original();
  const moved = (read) => (path, options) =>
    read(String(path).replace(/^\/etc\/claude-code|^\/Library\/.*\/ClaudeCode/, machine.managedDir), options);
  return { ...fs, readFileSync: moved(fs.readFileSync), readdirSync: moved(fs.readdirSync) };
});

function routedUnder(file, env) {
  machine.managedDir = scratchDir();
  const path = join(machine.managedDir, file);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify({ env }));
  const home = scratchDir();
  return claude.route({ baseUrl: 'http://127.0.0.1:1/t', args: ['hi'], env: { HOME: home }, cwd: home });
}

test.each(['managed-settings.json', 'managed-settings.d/10-gateway.json'])(
  'a base URL in %s leaves the launch as it was, and says why it is not recorded',
  (file) => {
    const routing = routedUnder(file, { ANTHROPIC_BASE_URL: 'https://corp.test' });
    expect(routing).toMatchObject({ args: ['hi'], routes: [], bypass: expect.stringContaining('Managed settings') });
    expect(routing.env).toEqual({});
  },
);

test('other managed settings, such as a proxy, are followed', () => {
  const { bypass, settingsEnv } = routedUnder('managed-settings.json', { HTTPS_PROXY: 'http://corp.test' });
  expect([bypass, settingsEnv]).toEqual([undefined, { HTTPS_PROXY: 'http://corp.test' }]);
});
