// Each way of installing, outside the checkout, must end in a recorded real agent. It needs the package registry.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { packageRoot } from '#server/config/home.ts';
import { agentEnv } from '#test/support/agent-env.ts';
import { scratchUser } from '#test/support/cli.ts';
import { scratchDir } from '#test/support/scratch.ts';

const SLOW = { timeout: 400_000 };
// `npm run` passes its own settings on in the environment, and a user's shell has none of them.
const USER_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_(local_|global_)?prefix)/.test(name)),
);
const run = (cwd, ...argv) => execa(argv[0], argv.slice(1), { cwd, env: USER_ENV, extendEnv: false });

/** The provider and the agent must share a network namespace that has only loopback, so one program starts both. */
const DRIVER = `
  import { spawn } from 'node:child_process';
  import { startProvider } from './test/support/provider.ts';
  startProvider().then(({ url }) => {
    const env = { ...process.env, HERDLENS_UPSTREAM_ANTHROPIC: url };
    spawn(process.argv[2], process.argv.slice(3), { env, stdio: 'inherit' }).on('exit', (code) => process.exit(code));
  });`;

async function expectToRecord(herdlens) {
  const user = scratchUser();
  const driver = join(user.root, 'driver.cjs');
  await build({
    stdin: { contents: DRIVER, resolveDir: packageRoot() },
    bundle: true,
    platform: 'node',
    outfile: driver,
  });
  const { argv, env } = agentEnv({ agent: 'claude', home: user.userHome, prompt: 'Make hello.txt' });
  const options = { cwd: user.cwd, env: { ...user.env, ...env }, extendEnv: false, stdin: 'ignore' };

  await execa('sh', [join(packageRoot(), 'scripts/loopback-only.sh'), 'node', driver, ...herdlens, ...argv], options);

  const { stdout } = await execa(herdlens[0], [...herdlens.slice(1), 'list', '--json'], options);
  expect(JSON.parse(stdout).runs).toMatchObject([{ agent: 'claude', turns: 3, gaps: 0 }]);
}

test(
  "the manifest's build step in a fresh clone, and then its `npm pack`, each record a real agent",
  SLOW,
  async () => {
    const root = scratchDir();
    const [checkout, plugin, prefix, app] = ['checkout', 'moved plugin', 'prefix', 'app'].map((name) =>
      join(root, name),
    );
    await run(root, 'git', 'clone', '--quiet', packageRoot(), checkout);
    await run(checkout, 'sh', 'bin/build.sh');
    expect(existsSync(join(checkout, 'node_modules/typescript'))).toBe(false);
    // Herdr builds in one place and runs from another.
    await run(root, 'mv', checkout, plugin);
    await expectToRecord(['node', join(plugin, 'dist/herdlens.js')]);

    const tarball = join(plugin, (await run(plugin, 'npm', 'pack', '--silent')).stdout);
    await run(root, 'npm', 'install', '--global', '--prefix', prefix, tarball);
    await expectToRecord([join(prefix, 'bin/herdlens')]);
    const demo = await run(root, join(prefix, 'bin/herdlens'), 'demo', '--json');
    expect(JSON.parse(demo.stdout).agents).toHaveLength(4);
    expect(
      ['herdr-plugin.toml', 'bin/run.sh', 'NOTICE'].filter(
        (name) => !existsSync(join(prefix, 'lib/node_modules/herdlens', name)),
      ),
    ).toEqual([]);

    mkdirSync(app);
    writeFileSync(join(app, 'package.json'), '{"type":"module"}');
    await run(app, 'npm', 'install', tarball);
    writeFileSync(
      join(app, 'typed.ts'),
      "import { Herdlens } from 'herdlens';\nexport const turns: string = (await new Herdlens().show()).turns;\n",
    );
    const checked = await run(
      app,
      join(packageRoot(), 'node_modules/.bin/tsc'),
      '--noEmit',
      '--strict',
      '--skipLibCheck',
      '--module',
      'nodenext',
      'typed.ts',
    ).catch((error) => error);
    expect(checked.stdout).toMatch(/^typed.ts.*Type 'number' is not assignable to type 'string'.$/);
  },
);

test('an install from a git URL records a real agent', SLOW, async () => {
  const prefix = scratchDir();
  const { stdout: commit } = await run(packageRoot(), 'git', 'rev-parse', 'HEAD');
  await run(
    prefix,
    'npm',
    'install',
    '--global',
    '--prefix',
    prefix,
    '--install-links',
    `git+file://${packageRoot()}#${commit}`,
  );
  await expectToRecord([join(prefix, 'bin/herdlens')]);
});
