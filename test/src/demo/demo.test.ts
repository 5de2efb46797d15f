import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { HERDLENS } from '#test/support/cli.ts';
import { scratchDir } from '#test/support/scratch.ts';

test('with no terminal the demo plays through, shows its trouble, and leaves nothing behind', async () => {
  const root = scratchDir();
  const env = { HOME: join(root, 'home'), TMPDIR: join(root, 'tmp') };
  for (const folder of Object.values(env)) mkdirSync(folder);

  const { stdout } = await execa(process.execPath, [HERDLENS, 'demo'], { env, extendEnv: false, stdin: 'ignore' });

  expect(stdout).toContain('the agents are scripted');
  expect(stdout).toMatch(/http:\/\/127\.0\.0\.1:\d+\/\S+/);
  expect(stdout).toMatch(/▂+▃+ 31%\n.*loop: npm test ×5/);
  expect(stdout).toMatch(/flaky-test +codex +looping +npm test failed 5× the same/);
  expect(stdout).toMatch(/db-migrate +claude +blocked +wants: Bash\(rm -rf build\)/);
  expect(stdout).toMatch(/cart-total +claude +done +says pass, failed/);
  expect(stdout).toMatch(/- {2}return Math\.round\(sum\);\n\+ {2}return sum;[\s\S]*Wrote 1 file/);
  expect(Object.values(env).flatMap((folder) => readdirSync(folder))).toEqual([]);
});
