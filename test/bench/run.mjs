// `npm run bench` measures the recorder and a launch; `npm run bench -- all` or `-- NAME…` picks others.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const folder = fileURLToPath(new URL('.', import.meta.url));
const all = readdirSync(folder).flatMap((name) => /^(.*)\.bench\.mjs$/.exec(name)?.[1] ?? []);
const asked = process.argv.slice(2);
const names = asked.includes('all') ? all : asked.length > 0 ? asked : ['recorder', 'launch'];

for (const name of names) {
  if (!all.includes(name)) throw new Error(`There is no benchmark called "${name}". They are: ${all.join(', ')}.`);
  console.log(`\n${name}`);
  const { status } = spawnSync(process.execPath, [`${folder}${name}.bench.mjs`], { stdio: 'inherit' });
  process.exitCode ||= status ?? 1;
}
