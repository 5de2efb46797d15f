import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

/** Bundled for the browser, by a build of its own. */
const IN_DASHBOARD = ['node_modules/anser', 'node_modules/marked', 'node_modules/preact'];

/** Gathers the licence of each package that has a file among the bundle's inputs. */
export function writeLicences(inputs) {
  const bundled = inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const texts = [...new Set([...bundled, ...IN_DASHBOARD])].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [
      `== ${name} ${version} (${license})`,
      ...files.map((file) => readFileSync(`${folder}/${file}`, 'utf8')),
    ].join('\n\n');
  });
  writeFileSync('dist/LICENSES.txt', texts.join('\n\n'));
}
