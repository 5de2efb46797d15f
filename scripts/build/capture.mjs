// The shims and hooks that run inside an agent's own processes. Each is one CommonJS file, which starts quickest.
import { cpSync } from 'node:fs';
import { build } from 'esbuild';

await build({
  entryPoints: {
    'fetch-hook': 'src/capture/fetch/hook.ts',
    'mcp-tee': 'src/capture/mcp/tee.ts',
    'shell-hook': 'src/capture/shell/hook.ts',
    'shell-shim': 'src/capture/shell/shim.ts',
    'structure-hook': 'src/capture/structure/hook.ts',
  },
  outdir: 'dist/capture',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
});
cpSync('src/capture/structure/sitecustomize.py', 'dist/capture/python/sitecustomize.py');
