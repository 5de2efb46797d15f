// The files that real agents wrote, in fixtures/sessions. Each folder there is a user's home.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { promptsOf } from '#server/prompts/prompts.ts';
import { selectRuns } from '#server/store/runs.ts';
import { transcriptHome } from './transcripts.ts';

const FIXTURES = join(import.meta.dirname, '../../fixtures/sessions');

/** Each file's text, by its path in the home, in the order of their names. */
export function fixtureFiles(name: string): [path: string, text: string][] {
  const paths = readdirSync(join(FIXTURES, name), { recursive: true }).sort();
  return paths.flatMap((path) =>
    statSync(join(FIXTURES, name, path)).isFile() ? [[path, readFileSync(join(FIXTURES, name, path), 'utf8')]] : [],
  );
}

export async function importedFiles(files: [path: string, content: string | object[]][]) {
  const home = transcriptHome();
  for (const [path, content] of files) home.write(path, content);
  const result = await home.import();
  const runs = () => selectRuns(home.store, 'ORDER BY started_at');
  const prompts = () => runs().flatMap((run) => promptsOf(home.store, run).map(({ text, outcome }) => [text, outcome]));
  return { ...home, result, runs, prompts };
}

/** However its longest file is cut into pieces that are imported as they come, the turns are those of the whole. */
export async function expectSameInPieces(name: string) {
  const files = fixtureFiles(name);
  const [path, text] = files.filter(([each]) => each.endsWith('.jsonl')).sort((a, b) => b[1].length - a[1].length)[0];
  const others = files.filter(([each]) => !/\.jsonl?$/.test(each));
  const seen = (home) => [
    home.turns().map(({ lane, usage, stopReason }) => [lane, usage, stopReason]),
    // Gemini CLI rewords a cancelled call's result just after the interruption that carries it is stored.
    JSON.stringify(home.exchanges()).replace(/Reason: [^"]*/g, ''),
  ];
  const whole = seen(await importedFiles([...others, [path, text]]));
  const cuts = fc.uniqueArray(fc.nat(text.length), { minLength: 6, maxLength: 6 });

  const property = fc.asyncProperty(cuts, async (ends) => {
    const home = await importedFiles(others);
    for (const end of [...ends.sort((a, b) => a - b), text.length]) {
      home.write(path, text.slice(0, end));
      await home.import();
    }
    expect(seen(home)).toEqual(whole);
  });
  await fc.assert(property, { seed: 20, numRuns: 3, endOnFailure: true });
}
