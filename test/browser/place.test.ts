// The reader's place lives in the address and the history.
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { homeAt } from '#server/config/home.ts';
import { setProjectFlag } from '#server/store/flags.ts';
import { tryLock } from '#server/store/lock.ts';
import { openStore } from '#server/store/store.ts';
import { seedRun } from '#test/support/seed.ts';
import { button, chosenIn, createWorld, eventually, press, region, rowsOf, shows } from './world.ts';

const world = await createWorld();
const store = openStore(homeAt(world.lens));
afterAll(() => {
  store.close();
  return world.close();
});

const said = (text) => [{ role: 'user', blocks: [{ type: 'text', text }] }];
const lines = (count, words) => Array.from({ length: count }, (_, line) => `${words} ${line}`).join('\n\n');
const runs = ['Oldest', 'Middle', 'Newest'].map((title, index) => {
  const run = seedRun(store, { startedAt: Date.now() - (3 - index) * 60_000 });
  run.turn({ input: said(`${title} task`), reply: [0, 1, 2].map(() => ({ type: 'text', text: lines(18, title) })) });
  run.apply({ op: 'run-fields', fields: { title } });
  run.end();
  return run.id;
});
const scrollOf = (pane) => pane.evaluate((box) => box.scrollTop);

test('Back, the header and a reload all return to the turn, scrolled as it was', async () => {
  const page = await world.open();
  await press(page, '2');
  await button(page, 'Model calls').click();
  const turn = region(page, 'Turn');
  await shows(turn, 'Newest 17');
  await turn.hover();
  await page.mouse.wheel(0, 300);
  await eventually(() => page.evaluate(() => Object.values(sessionStorage))).toContain('300');

  await rowsOf(page, 'Sessions').filter({ hasText: 'Oldest' }).click();
  await page.goBack();
  await shows(turn, 'Newest 17');
  await eventually(() => scrollOf(turn)).toBe(300);

  await page.locator('nav').getByRole('link', { name: 'Timeline' }).click();
  await chosenIn(page, 'Events').waitFor();
  await page.getByRole('link', { name: 'Sessions' }).click();
  await shows(chosenIn(page, 'Turns'), 'Newest task');
  await page.reload();
  await eventually(() => scrollOf(turn)).toBe(300);
});

test('G works before any list has the focus, and one Back undoes a series of steps', async () => {
  const page = await world.open();
  await press(page, '2');
  await page.waitForURL(new RegExp(runs[2]));
  await press(page, 'G');
  await shows(chosenIn(page, 'Sessions'), 'Oldest');
  await press(page, 'k');
  await page.waitForURL(new RegExp(runs[1]));
  await page.goBack();
  await shows(chosenIn(page, 'Sessions'), 'Newest');
});

test.each([30, 100])('Back leaves Sessions %i ms after it was opened', async (ms) => {
  const page = await world.open();
  await region(page, 'Spend').waitFor();
  await page.evaluate(async (wait) => {
    document.querySelector('nav a[href*=sessions]').click();
    await new Promise((resolve) => setTimeout(resolve, wait));
    history.back();
    await new Promise((resolve) => setTimeout(resolve, 300));
  }, ms);
  await region(page, 'Spend').waitFor();
  expect(page.url()).not.toContain('sessions');
});

test.each([
  ['conversation', (page) => region(page, 'Conversation')],
  ['calls', (page) => page.getByRole('listbox', { name: 'Turns' })],
])('Follow outlasts a reload, and ends when the reader scrolls back (%s)', async (part, boxOf) => {
  const run = seedRun(store, { startedAt: 1 });
  onTestFinished(tryLock(store.home, run.id).release);
  const answer = (n) => run.turn({ input: said(`Question ${n}`), reply: [{ type: 'text', text: `Answer ${n}` }] });
  for (let n = 1; n <= 30; n++) answer(n);
  const page = await world.open();
  await page.goto(new URL(`#/sessions?run=${run.id}&part=${part}`, page.url()).href);
  const box = boxOf(page);
  const roomBelow = () => box.evaluate((each) => each.scrollHeight - each.clientHeight - each.scrollTop);
  await button(page, 'Follow').click();
  await page.reload();
  await shows(box, 'Question 30');
  answer(31);
  await shows(page.locator('.pane'), 'Answer 31');
  await eventually(roomBelow).toBeLessThan(2);

  await box.hover();
  await page.mouse.wheel(0, -5000);
  await eventually(() => scrollOf(box)).toBe(0);
  await eventually(() => button(page, 'Follow').getAttribute('aria-pressed')).toBe('false');
  answer(32);
  await shows(page.locator('.session'), /32 turns|Answer 32/);
  expect(await scrollOf(box)).toBe(0);
});

test("a session past the first page is selected, and the star filter has a hidden project's sessions", async () => {
  const project = '/srv/attic';
  const ids = store.transaction(() =>
    Array.from({ length: 70 }, (_, n) => {
      const run = seedRun(store, { project, startedAt: 1000 + n });
      run.end();
      return run.id;
    }),
  );
  const page = await world.open(ids[0]);
  await shows(chosenIn(page, 'Sessions'), ids[0]);

  for (const flag of ['starred', 'hidden']) setProjectFlag(store, project, flag, true);
  await button(page, 'Show 1 hidden').waitFor();
  await button(page, '★').click();
  await shows(chosenIn(page, 'Sessions'), ids[0], '☆');
});
