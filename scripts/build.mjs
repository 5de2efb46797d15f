// Bundles each file in bin/, and the library, into dist/. Then runs the steps in scripts/build/, which add assets.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { build } from 'esbuild';

const filesIn = (folder, ending) => (existsSync(folder) ? readdirSync(folder) : []).filter((n) => n.endsWith(ending));
const programs = filesIn('bin', '.ts').map((name) => ({ in: `bin/${name}`, out: basename(name, '.ts') }));
const library = filesIn('src', 'index.ts').map((name) => ({ in: `src/${name}`, out: 'index' }));

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: [...programs, ...library],
  outdir: 'dist',
  bundle: true,
  // Each dynamic import becomes a file of its own, so a command loads only the code that it runs.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external: ['@photostructure/sqlite', 'bufferutil', 'utf-8-validate'],
  // Bundled CommonJS packages call require() for Node's own modules.
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
  logLevel: 'warning',
});
for (const step of filesIn('scripts/build', '.mjs')) await import(`./build/${step}`);
