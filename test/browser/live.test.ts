import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { homeAt } from '#server/config/home.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';
import { button, chosenIn, createWorld, eventually, press, region, rowsOf, shows, waitingFor } from './world.ts';

const world = await createWorld();
afterAll(world.close);
const release = (file) => writeFileSync(join(world.cwd, file), '');

test('an empty store, a slow answer, a failure and a spent link each say what is going on', async () => {
  const { url } = await world.herdlens('open', '--no-browser');
  const page = await world.visit(url);
  await shows(region(page, 'Agents'), 'No agent is running');
  const empty = {
    2: 'Nothing is recorded yet',
    4: 'None in the last 30 days',
    3: 'Nothing is recorded yet',
    5: 'No run is live',
  };
  for (const [key, words] of Object.entries(empty)) {
    await press(page, key);
    await shows(page.locator('main'), words);
  }

  const answer = {};
  answer.promise = new Promise((resolve) => Object.assign(answer, { resolve }));
  await page.route('**/runs/run_000000', (route) => answer.promise.then(() => route.continue()));
  await page.goto(new URL('#/timeline?run=run_000000', page.url()).href);
  await page.getByRole('status', { name: 'Loading' }).waitFor();
  answer.resolve();
  await shows(page.getByRole('alert'), 'There is no such run', 'Try again');

  await shows((await world.visit(url)).locator('body'), 'This browser is not signed in');
});

test("a live run's turns arrive without moving the reader, unless they follow", async () => {
  const page = await world.open();
  const agent = world.runAgent('claude', 'Stock the shelves', [
    waitingFor('a', 'first'),
    waitingFor('b', 'second'),
    { text: 'Stocked.' },
  ]);
  await region(page, 'Agents').getByRole('link', { name: 'Stock the shelves' }).click();
  await shows(region(page, 'Conversation'), 'no result yet', 'Still running');
  await button(page, 'Model calls').click();
  await shows(region(page, 'Turn'), 'no result yet');

  release('a');
  await eventually(() => rowsOf(page, 'Turns').count()).toBe(2);
  await shows(region(page, 'Turn').locator('.result'), 'first');
  await shows(chosenIn(page, 'Turns'), 'Stock the shelves');

  await press(page, 'f');
  release('b');
  await shows(region(page, 'Turn'), 'Stocked.');
  await agent;
  await chosenIn(page, 'Sessions').getByRole('img', { name: 'Ended' }).waitFor();
});

test('the page outlives its hub, and new sessions do not push down the ones being read', async () => {
  const store = scratchStore(homeAt(world.lens));
  for (let day = 1; day <= 120; day++)
    seedRun(store, { startedAt: Date.now() - day * 86_400_000 }).apply({
      op: 'run-fields',
      fields: { title: `Day ${day}.`, endedAt: 1 },
    });
  const page = await world.open();
  await press(page, '2');
  const list = page.getByRole('listbox', { name: 'Sessions' });
  const reading = rowsOf(page, 'Sessions').filter({ hasText: 'Day 70.' });
  await eventually(async () => {
    await list.evaluate((box) => box.scrollTo(0, 3600));
    return reading.count();
  }).toBe(1);
  const place = await reading.boundingBox();

  await world.herdlens('hub', 'stop');
  await shows(page.locator('.bar'), 'The hub is away');
  seedRun(store).end();
  await world.herdlens('open', '--no-browser');

  await eventually(() => list.evaluate((box) => box.scrollTop)).toBeGreaterThan(3600);
  expect(await reading.boundingBox()).toEqual(place);
  expect(await page.locator('.bar').innerText()).not.toContain('away');
});

test('a project is starred and hidden from the keyboard, and can be brought back', async () => {
  const store = scratchStore(homeAt(world.lens));
  const run = seedRun(store, { project: '/srv/attic', startedAt: Date.now() });
  run.turn();
  run.apply({ op: 'run-fields', fields: { title: 'Dust the attic.' } });
  run.end();
  const page = await world.open();
  await shows(region(page, 'Spend').locator('.months'), String(new Date().getFullYear()), '$');
  await press(page, '2');
  const attic = rowsOf(page, 'Projects').filter({ hasText: 'attic' });
  const dusting = rowsOf(page, 'Sessions').filter({ hasText: 'Dust the attic.' });
  await attic.click();
  await press(page, '*');
  await shows(attic, '★');
  await press(page, 'x');
  await button(page, 'Show 1 hidden').waitFor();

  await press(page, 'g');
  await eventually(async () => [await attic.count(), await dusting.count()]).toEqual([0, 0]);
  await button(page, 'Show 1 hidden').click();
  await attic.click();
  await button(page, 'Hide project').click();
  await rowsOf(page, 'Projects').first().click();
  await eventually(async () => [await attic.count(), await dusting.count()]).toEqual([1, 1]);
  expect(await button(page, 'Show 1 hidden').count()).toBe(0);
});

test('a quota card shows its forecast, and a turn its time to the first token', async () => {
  const run = seedRun(scratchStore(homeAt(world.lens)), { startedAt: Date.now() });
  run.turn({ phases: [{ atMs: 340, activity: 'text' }] });
  const resetsAt = Date.now() + 4 * 3_600_000;
  const reading = (minutesAgo, used) => ({
    ...{ agent: 'claude', account: 'work', source: 'wire', plan: null, unlimited: false },
    ...{ at: Date.now() - minutesAgo * 60_000, windows: [{ minutes: 300, used, resetsAt }] },
  });
  run.apply({ op: 'quota', reading: reading(30, 0.55) }, { op: 'quota', reading: reading(0, 0.75) });
  run.end();

  await shows(region(await world.open(), 'Quota'), 'work', '75%', /full in 3\dm at this rate · resets in/);
  await shows((await world.openCalls(run.id)).locator('main'), /First token\s+340ms/);
});
