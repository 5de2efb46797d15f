// The shims and hooks that run inside an agent's own processes. Each is one file, and CommonJS starts quickest.
import { cpSync } from 'node:fs';
import { build } from 'esbuild';

const common = { outdir: 'dist/capture', bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };

await build({
  ...common,
  entryPoints: {
    'fetch-hook': 'src/capture/fetch/hook.ts',
    'mcp-tee': 'src/capture/mcp/tee.ts',
    'shell-shim': 'src/capture/shell/shim.ts',
    'structure-hook': 'src/capture/structure/hook.ts',
  },
  outExtension: { '.js': '.cjs' },
});
await build({ ...common, entryPoints: ['src/capture/fetch/opencode-plugin.ts'], format: 'esm' });
cpSync('src/capture/structure/sitecustomize.py', 'dist/capture/python/sitecustomize.py');
