import { cpSync, readdirSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { scratchDir } from '#test/support/scratch.ts';

const cacheIn = (dir) => join(dir, String(readdirSync(dir).find((name) => name.startsWith('compiled-'))));

test('the compiled code names no folder of the machine that built it', () => {
  const modules = readFileSync(join(cacheIn('dist'), 'modules'));
  expect(modules.length).toBeGreaterThan(1_000_000);
  expect(modules.includes(join(process.cwd(), 'dist'))).toBe(false);
});

test('a command gives the same answer with compiled code that is cut short, or with none', async () => {
  const copy = scratchDir();
  for (const name of ['dist', 'package.json', 'herdr-plugin.toml']) cpSync(name, join(copy, name), { recursive: true });
  const cache = cacheIn(join(copy, 'dist'));
  const help = async () => (await execa(process.execPath, [join(copy, 'dist/herdlens.js'), 'usage', '--help'])).stdout;
  const whole = await help();
  expect(whole).toContain('--by');

  truncateSync(join(cache, 'modules'), 100_000);
  expect(await help()).toBe(whole);
  rmSync(cache, { recursive: true });
  expect(await help()).toBe(whole);
});
