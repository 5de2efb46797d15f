import { expect, test } from 'vitest';
import { scratchUser } from '#test/support/cli.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';

test('--since, --project and --all choose the same runs in every report', async () => {
  const user = scratchUser();
  const store = scratchStore(user.home);
  const seed = (project, daysAgo) => {
    const run = seedRun(store, { project, cwd: project, startedAt: Date.now() - daysAgo * 86_400_000 - 60_000 });
    run.turn({ input: [{ role: 'user', blocks: [{ type: 'text', text: 'Mend the cart' }] }] });
    return run.id;
  };
  const [here, oldShop, newShop] = [seed(user.cwd, 0), seed('/srv/shop', 20), seed('/srv/shop', 0)];
  const runsOf = {
    list: ({ runs }) => runs.map(({ runId }) => runId),
    recap: ({ runs }) => runs.map(({ runId }) => runId),
    'search cart': ({ hits }) => hits.map(({ runId }) => runId),
    'usage --by session': ({ rows }) => rows.map(({ session }) => session.runId),
  };
  const json = (line) => user.json(line.split(' '));

  for (const [flags, expected] of [
    ['--all --since 7d', [here, newShop]],
    ['--project shop --since 30d', [oldShop, newShop]],
  ]) {
    const found = Object.entries(runsOf).map(async ([line, read]) => read(await json(`${line} ${flags}`)).sort());
    expect(await Promise.all(found), flags).toEqual(found.map(() => expected.toSorted()));
  }

  const [footprint, byDays, searched, both] = await Promise.all(
    [
      'footprint --project shop --since 30d',
      'footprint --all --days 3',
      'search cart --here',
      'list --all --project shop',
    ].map(json),
  );
  expect(footprint).toMatchObject({ project: '/srv/shop', unreadSessions: 2 });
  expect(byDays).toMatchObject({ project: null, unreadSessions: 2 });
  expect(searched.hits).toMatchObject([{ runId: here }]);
  expect(both.error.code).toBe('usage');
});
