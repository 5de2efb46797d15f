import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

/** All that some TypeScript files export. Their paths are from the repository's root, and have no ending. */
export async function importSources(...paths) {
  const contents = paths.map((path) => `export * from './${path}.ts';`).join('');
  const outfile = join(process.cwd(), `dist/bench-${randomUUID()}.mjs`);
  await build({
    stdin: { contents, resolveDir: '.' },
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
  });
  return import(outfile).finally(() => rmSync(outfile));
}
