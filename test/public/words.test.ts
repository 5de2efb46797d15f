import fc from 'fast-check';
import { expect, test } from 'vitest';
import { projectNamer } from '../../public/lib/project-names.ts';
import { changedWords } from '../../public/ui/changed-words.ts';

test('the parts of a line add up to it, and a rewritten line has none', () => {
  const line = fc.stringMatching(/^[-+ ][ab ]{0,12}$/);
  const addUp = (lines) =>
    [...changedWords(lines)].every(([at, parts]) => parts.map(({ text }) => text).join('') === lines[at]);
  fc.assert(fc.property(fc.array(line), addUp), { seed: 1 });
  expect([...changedWords(['-use tabs here', '-apples', '+use spaces here', '+pears']).keys()]).toEqual([0, 2]);
});

test('no two projects have one name', () => {
  const paths = fc.uniqueArray(fc.stringMatching(/^(\/[ab]){1,3}$/));
  fc.assert(
    fc.property(paths, (all) => new Set(all.map(projectNamer(all))).size === all.length),
    { seed: 1 },
  );
  const projects = ['/srv/a/api', '/srv/b/api', '/srv/shop'];
  expect(projects.map(projectNamer(projects))).toEqual(['a/api', 'b/api', 'shop']);
});
