import { asLines, git, gitBytes } from './git.ts';
import { keptTrees, runsIn, type Shadow, withShadowLock } from './shadow.ts';

export interface Holdings {
  /** For each run whose snapshots hold the text: the files that do, or the folders with a file that is named for it. */
  byRun: Map<string, string[]>;
  /** Some of it is in objects that no run keeps, which `prune` removes. */
  hasStrays: boolean;
}

const BYTES_PER_READ = 32 * 1024 * 1024;

async function objectsHolding(shadow: Shadow, needles: readonly Buffer[]): Promise<Set<string>> {
  const listed = await git(shadow, ['cat-file', '--batch-all-objects', '--batch-check=%(objectname) %(objectsize)']);
  const objects = Array.from(listed.matchAll(/^(\w+) (\d+)$/gm), ([, id = '', size]) => ({ id, size: Number(size) }));
  const found = new Set<string>();
  while (objects.length > 0) {
    let bytes = 0;
    const tooMuch = objects.findIndex(({ size }) => {
      bytes += size;
      return bytes > BYTES_PER_READ;
    });
    const some = objects.splice(0, tooMuch === -1 ? objects.length : tooMuch + 1);
    // Each comes as a line that is its id, its bytes, and a line's end.
    const output = await gitBytes(shadow, ['cat-file', '--batch=%(objectname)'], asLines(some.map(({ id }) => id)));
    let start = 0;
    for (const { id, size } of some) {
      start += id.length + 1;
      const content = output.subarray(start, start + size);
      if (needles.some((needle) => content.includes(needle))) found.add(id);
      start += size + 1;
    }
  }
  return found;
}

/** Looks through every file of every snapshot in a project. */
export function searchSnapshots(shadow: Shadow, needles: readonly Buffer[]): Promise<Holdings> {
  return withShadowLock(shadow, async () => {
    const found = await objectsHolding(shadow, needles);
    const strays = new Set(found);
    const byRun = new Map<string, string[]>();
    for (const runId of found.size > 0 ? runsIn(shadow) : []) {
      const listed = await git(shadow, ['rev-list', '--objects', '--stdin'], asLines(keptTrees(shadow, runId)));
      const held = [...listed.matchAll(/^(\w+) ?(.*)$/gm)].filter(([, id = '']) => found.has(id));
      for (const [, id = ''] of held) strays.delete(id);
      if (held.length > 0) byRun.set(runId, [...new Set(held.map(([, , path]) => path || '.'))]);
    }
    return { byRun, hasStrays: strays.size > 0 };
  });
}
