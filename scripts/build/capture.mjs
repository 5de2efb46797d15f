// The shims and hooks that run inside an agent's own processes. Each is one CommonJS file, which starts quickest.
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { build } from 'esbuild';

const COMMON = { outdir: 'dist/capture', bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };

await build({
  ...COMMON,
  entryPoints: {
    'fetch-hook': 'src/record/layers/fetch-hook.ts',
    'mcp-tee': 'src/record/layers/mcp/tee.ts',
    'shell-hook': 'src/record/layers/shell/hook.ts',
    'shell-shim': 'src/record/layers/shell/shim.ts',
    'structure-hook': 'src/record/layers/structure/hook.ts',
  },
  outExtension: { '.js': '.cjs' },
});
cpSync('src/record/layers/structure/sitecustomize.py', 'dist/capture/python/sitecustomize.py');

// An agent loads its own hook as a plugin, which is an ES module.
const agentHooks = readdirSync('server/agents')
  .map((id) => ({ in: `server/agents/${id}/hook.ts`, out: `${id}-hook` }))
  .filter((hook) => existsSync(hook.in));
await build({ ...COMMON, entryPoints: agentHooks, format: 'esm', outExtension: { '.js': '.mjs' } });
