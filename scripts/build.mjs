// Bundles each file in bin/, and the library, into dist/. Then runs the steps in scripts/build/, which add assets.
import { readdirSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { build } from 'esbuild';
import { writeLicences } from './licences.mjs';

const programs = readdirSync('bin').flatMap((name) =>
  name.endsWith('.ts') ? { in: `bin/${name}`, out: basename(name, '.ts') } : [],
);

const FOR_NODE = {
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // Names stay, so that a stack trace can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  external: ['@photostructure/sqlite', 'bufferutil', 'utf-8-validate'],
  // Bundled CommonJS packages call require() for Node's own modules.
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
  logLevel: 'warning',
};

/** The launcher's start is added to every agent's, so it is one file where splitting would make it twenty. */
const launcherApart = {
  name: 'launcher-apart',
  setup: ({ onResolve }) =>
    onResolve({ filter: /\/cli\/launcher\.ts$/ }, () => ({ path: './launcher.js', external: true })),
};

rmSync('dist', { recursive: true, force: true });
// Each dynamic import becomes a file of its own, so a command loads only the code that it runs.
const { metafile } = await build({
  ...FOR_NODE,
  metafile: true,
  entryPoints: [...programs, { in: 'src/index.ts', out: 'index' }],
  splitting: true,
  plugins: [launcherApart],
});
await build({ ...FOR_NODE, entryPoints: ['src/cli/launcher.ts'] });
writeLicences(Object.keys(metafile.inputs));
for (const step of readdirSync('scripts/build')) await import(`./build/${step}`);
