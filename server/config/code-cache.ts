// Compiling is a third of a short command's time, and Node 20 cannot keep what it has compiled. So the build does that.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Script } from 'node:vm';

/** Any other Node finds nothing, and compiles as usual. */
const CACHE_DIR = `compiled-${process.version}-${process.platform}-${process.arch}`;

/** The cache keeps the script's name, and may be packed for another machine. So that name holds no folder. */
function scriptOf(dir: string, filename: string): Script {
  const source = readFileSync(join(dir, filename), 'utf8').replace(/^#!.*/, '');
  const cache = join(dir, CACHE_DIR, filename);
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  return new Script(`(function(exports,require,module,__filename,__dirname){${source}\n})`, { filename, cachedData });
}

/**
 * Runs a program of the build, whose files are CommonJS, lie in `dir`, and name one another as `./NAME.js`. The function
 * that it gives saves all that has been compiled by then, for later runs.
 */
export function runCompiled(dir: string, program: string): () => void {
  const requireOther = createRequire(join(dir, program));
  const modules = new Map<string, { exports: object; script: Script }>();

  function load(name: string): unknown {
    if (!name.startsWith('./')) return requireOther(name);
    const known = modules.get(name);
    if (known) return known.exports;
    const module = { exports: {}, script: scriptOf(dir, name) };
    modules.set(name, module);
    module.script.runInThisContext()(module.exports, load, module, join(dir, name), dir);
    return module.exports;
  }

  load(program);
  return () => {
    mkdirSync(join(dir, CACHE_DIR), { recursive: true });
    for (const [name, { script }] of modules) writeFileSync(join(dir, CACHE_DIR, name), script.createCachedData());
  };
}
