// Herdr runs the hook at every change of an agent's state. As one CommonJS file, it spares Node its module loader.
import { rmSync } from 'node:fs';
import { build } from 'esbuild';

await build({
  entryPoints: ['bin/hook.ts'],
  outfile: 'dist/hook.cjs',
  bundle: true,
  platform: 'node',
  target: 'node20',
  supported: { 'dynamic-import': false },
});
rmSync('dist/hook.js');
