// Bundles each file in bin/, and the library, into dist/. Then runs the steps in scripts/build/, which add assets.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { compileAhead } from './compile.mjs';
import { writeLicences } from './licences.mjs';

// Names stay, so that a stack trace can be read.
const FOR_NODE = { outdir: 'dist', platform: 'node', target: 'node20', minifyWhitespace: true, logLevel: 'warning' };
const BUNDLE = {
  ...FOR_NODE,
  bundle: true,
  entryNames: '[name]',
  format: 'esm',
  minifySyntax: true,
  external: ['@photostructure/sqlite', 'bufferutil', 'utf-8-validate'],
};

/** These run at every launch, turn or hook, so each is one file where splitting would make it twenty. */
const WHOLE = {
  launcher: 'src/cli/launcher.ts',
  hook: 'bin/hook.ts',
  cached: 'bin/cached.ts',
  // A recorder that runs through an upgrade starts its worker by this name.
  scribe: 'bin/recording-worker.ts',
};
const launcherApart = {
  name: 'launcher-apart',
  setup: ({ onResolve }) =>
    onResolve({ filter: /\/cli\/launcher\.ts$/ }, () => ({ path: './launcher.js', external: true })),
};

/** This runs hot loops, and V8 does not inline a call from one file of the build into another. */
const IMPORT_THREAD = 'bin/import-thread.ts';

/** A bundle of one file would take in every part of an agent that loads lazily, and each program uses only one. */
const onlyPart = (part) => ({
  name: 'only-part',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\// }, ({ kind, importer, path }) => {
      const isPart = kind === 'dynamic-import' && /\/server\/agents\/[^/]+\//.test(importer);
      return isPart && path !== part ? { external: true } : undefined;
    }),
});

/** The CLI's entry needs only the launchers' ids, and loading the registry there would slow every launch by 10 ms. */
const launcherIdsOnly = {
  name: 'launcher-ids-only',
  async setup({ onResolve, onLoad }) {
    const { outputFiles } = await build({
      ...BUNDLE,
      entryPoints: ['server/agents/registry.ts'],
      write: false,
      plugins: [onlyPart('./launch.ts')],
    });
    const { LAUNCHERS } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
    const contents = `export const isLauncher = (id) => ${JSON.stringify(LAUNCHERS.map(({ id }) => id))}.includes(id);`;
    onResolve({ filter: /\/agents\/registry\.ts$/ }, ({ importer }) =>
      importer.endsWith('/bin/herdlens.ts') ? { path: 'ids', namespace: 'launchers' } : undefined,
    );
    onLoad({ filter: /^ids$/, namespace: 'launchers' }, () => ({ contents }));
  },
};

const programs = readdirSync('bin')
  .map((name) => `bin/${name}`)
  .filter((path) => path.endsWith('.ts') && ![...Object.values(WHOLE), IMPORT_THREAD].includes(path));

rmSync('dist', { recursive: true, force: true });
// Each dynamic import becomes a file of its own, so a command loads only the code that it runs.
const { metafile } = await build({
  ...BUNDLE,
  metafile: true,
  entryPoints: [...programs, 'src/index.ts'],
  splitting: true,
  plugins: [launcherApart, launcherIdsOnly],
});
await build({ ...BUNDLE, entryPoints: WHOLE, plugins: [onlyPart('./launch.ts')] });
await build({ ...BUNDLE, entryPoints: [IMPORT_THREAD], plugins: [onlyPart('./transcript.ts')] });

// esbuild splits only ES modules, and Node 20 loads CommonJS in half the time.
await build({
  ...FOR_NODE,
  entryPoints: ['dist/*.js'],
  allowOverwrite: true,
  format: 'cjs',
  supported: { 'dynamic-import': false },
  define: { 'import.meta.filename': '__filename', 'import.meta.dirname': '__dirname' },
});
// V8 keeps a program's text in memory, at twice the size if one character is wide. esbuild leaves those in a RegExp.
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
writeFileSync('dist/scribe.js', readFileSync('dist/scribe.js', 'utf8').replace(/[\u0100-\uffff]/g, escaped));
// The library's declarations, in dist/types, keep the source's subpath imports.
const imports = { '#server/*.ts': './types/server/*.d.ts', '#src/*.ts': './types/src/*.d.ts' };
writeFileSync('dist/package.json', JSON.stringify({ type: 'commonjs', imports }));
writeFileSync('dist/index.mjs', `export { ${metafile.outputs['dist/index.js'].exports} } from './index.js';\n`);

writeLicences(Object.keys(metafile.inputs));
for (const step of readdirSync('scripts/build')) await import(`./build/${step}`);
compileAhead();
