// The dashboard and the single-file viewer, which share one style sheet.
import { build } from 'esbuild';

await build({
  entryPoints: ['dashboard.tsx', 'viewer.tsx', 'style.css', 'index.html', 'signed-out.html'].map(
    (name) => `public/${name}`,
  ),
  outdir: 'dist/public',
  bundle: true,
  minify: true,
  target: ['chrome123', 'firefox125', 'safari18'],
  loader: { '.html': 'copy' },
  logLevel: 'warning',
});
