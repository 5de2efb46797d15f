// Compiling is a third of a short command's time, and Node 20 cannot keep what it has compiled. So the build does that.
// A command loads about a hundred modules, so their sources and compiled code lie together in one file.
import { existsSync, mkdirSync, openSync, readFileSync, readSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Script } from 'node:vm';

/** Any other Node finds nothing, and compiles as usual. */
const CACHE_DIR = `compiled-${process.version}-${process.platform}-${process.arch}`;

interface Code {
  source: string;
  cachedData?: Buffer;
}

/** By module: where its source starts in the file, and the sizes of that and of the compiled code that follows it. */
type Index = Record<string, [at: number, sourceBytes: number, compiledBytes: number]>;

function openCache(dir: string): { names: string[]; read(name: string): Code | undefined } {
  if (!existsSync(join(dir, 'index.json'))) return { names: [], read: () => undefined };
  const index: Index = JSON.parse(readFileSync(join(dir, 'index.json'), 'utf8'));
  const file = openSync(join(dir, 'modules'), 'r');

  function read(name: string): Code | undefined {
    if (!index[name]) return undefined;
    const [at, sourceBytes, compiledBytes] = index[name];
    const bytes = Buffer.allocUnsafe(sourceBytes + compiledBytes);
    if (readSync(file, bytes, 0, bytes.length, at) < bytes.length) return undefined;
    return { source: bytes.toString('utf8', 0, sourceBytes), cachedData: bytes.subarray(sourceBytes) };
  }

  return { names: Object.keys(index), read };
}

function writeCache(dir: string, modules: [name: string, code: Code][]): void {
  const index: Index = {};
  const parts: Buffer[] = [];
  let at = 0;
  for (const [name, { source, cachedData = Buffer.alloc(0) }] of modules) {
    const sourceBytes = Buffer.from(source);
    index[name] = [at, sourceBytes.length, cachedData.length];
    parts.push(sourceBytes, cachedData);
    at += sourceBytes.length + cachedData.length;
  }
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, 'modules'), Buffer.concat(parts));
  writeFileSync(join(dir, 'index.json'), JSON.stringify(index));
}

/**
 * Runs a program of the build, whose files are CommonJS, lie in `dir`, and name one another as `./NAME.js`. The function
 * that it gives saves all that has been compiled by then, for later runs.
 */
export function runCompiled(dir: string, program: string): () => void {
  const requireOther = createRequire(join(dir, program));
  const cache = openCache(join(dir, CACHE_DIR));
  const modules = new Map<string, { exports: object; source: string; script: Script }>();

  function codeOf(name: string): Code {
    const cached = cache.read(name);
    if (cached) return cached;
    const text = readFileSync(join(dir, name), 'utf8').replace(/^#!.*/, '');
    return { source: `(function(exports,require,module,__filename,__dirname){${text}\n})` };
  }

  function load(name: string): unknown {
    if (!name.startsWith('./')) return requireOther(name);
    const known = modules.get(name);
    if (known) return known.exports;
    const { source, cachedData } = codeOf(name);
    // The cache keeps the script's name, and may be packed for another machine. So that name holds no folder.
    const module = { exports: {}, source, script: new Script(source, { filename: name, cachedData }) };
    modules.set(name, module);
    module.script.runInThisContext()(module.exports, load, module, join(dir, name), dir);
    return module.exports;
  }

  load(program);
  return () => {
    const all = new Map(cache.names.map((name) => [name, codeOf(name)]));
    for (const [name, { source, script }] of modules) all.set(name, { source, cachedData: script.createCachedData() });
    writeCache(join(dir, CACHE_DIR), [...all]);
  };
}
