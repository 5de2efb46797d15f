// Makes a fresh clone usable: installs what is missing, then builds.
// Arguments name more packages to install, such as test/agents; --types also writes the library's declarations.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

const { values, positionals } = parseArgs({ options: { types: { type: 'boolean' } }, allowPositionals: true });
// stdout stays clean for `npm pack --json`.
const run = (command, ...args) => execFileSync(command, args, { stdio: ['ignore', 2, 2] });
// A global install from git runs this in a bare clone, with npm's global flag inherited.
const install = (folder, ...flags) => run('npm', 'ci', '--global=false', '--include=dev', '--prefix', folder, ...flags);

const manifestIn = (folder) => JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
const isInstalled = ([name, version]) =>
  existsSync(`node_modules/${name}`) && manifestIn(`node_modules/${name}`).version === version;

// Each is looked at, since an update of the clone may have brought a new one.
const { dependencies, devDependencies } = manifestIn('.');
if (!Object.entries({ ...dependencies, ...devDependencies }).every(isInstalled)) install('.', '--ignore-scripts');
for (const folder of positionals) if (!existsSync(`${folder}/node_modules`)) install(folder);
await import('./build.mjs');
if (values.types) run('node_modules/.bin/tsc', '-p', 'tsconfig.types.json');
