import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startSession } from '#test/support/agent-states.ts';
import { recordingUser } from '#test/support/capture.ts';
import { startHub } from '#test/support/hub.ts';
import { post } from '#test/support/recorder.ts';
import { button, chosenIn, createWorld, eventually, press, region, rowsOf, shows, waitingFor } from './world.ts';

const world = await createWorld();
afterAll(world.close);
const release = (file) => writeFileSync(join(world.cwd, file), '');
const fieldsOf = (page) => region(page, 'Request').getByRole('textbox');
const kindsWith = ({ requests }, text) =>
  requests.filter(({ body }) => JSON.stringify(body ?? '').includes(text)).map(({ kind }) => kind);

async function fieldWith(page, text) {
  const indexOf = async () =>
    (await fieldsOf(page).evaluateAll((all) => all.map(({ value }) => value))).findIndex((each) => each.includes(text));
  await eventually(indexOf).toBeGreaterThanOrEqual(0);
  return fieldsOf(page).nth(await indexOf());
}

async function arm(page, mode = 'Every request') {
  await button(page, mode).click();
  await page.getByRole('button', { name: mode, pressed: true }).waitFor();
}

test.each([
  ['claude', 'messages', 'http'],
  ['codex', 'responses', 'websocket'],
  ['grok', undefined, 'http'],
])("%s's held request is edited, and the strict provider takes it and those after it", async (name, api, transport) => {
  const page = await world.open();
  const agent = world.runAgent(name, `Hold ${name}`, [
    { thinking: 'Count first.', ...waitingFor(name, '$((6 * 7))-apples') },
    { thinking: 'Count again.', shell: 'echo counted' },
    { text: 'Done.' },
  ]);
  await press(page, '5');
  await eventually(() => kindsWith(world.provider, `Hold ${name}`)).toContain('main');
  await shows(chosenIn(page, 'Live runs'), name);
  await arm(page);
  const before = world.provider.requests.length;
  release(name);
  await shows(page.locator('.bar'), '1 held');
  await eventually(() => page.title()).toContain('1 held');
  await eventually(async () => (await world.herdlens('status')).agents[0].signals.map(({ kind }) => kind)).toContain(
    'held',
  );

  await button(page, 'JSON').click();
  const json = page.getByLabel('Request body');
  await json.press(',');
  await shows(page.getByRole('alert'), 'This is not valid JSON');
  expect(await button(page, 'Send').isDisabled()).toBe(true);
  await json.press('Backspace');
  if (transport === 'http') {
    await button(page, 'System').click();
    await fieldsOf(page).last().fill('Be brief.');
  }
  await button(page, 'Messages').click();
  await (await fieldWith(page, '42-apples')).fill('7 pears');
  await button(page, 'Send edited').click();
  await fieldWith(page, 'counted');
  await button(page, 'Off').click();

  expect((await agent).exitCode).toBe(0);
  const [sent, next] = world.provider.requests.slice(before).filter(({ kind }) => kind === 'main');
  expect([sent, next]).toMatchObject(Array(2).fill({ status: 200, transport, ...(api && { api }) }));
  expect(JSON.stringify(sent.body)).toContain('7 pears');
  expect(JSON.stringify(sent.body).includes('Be brief.')).toBe(transport === 'http');
  expect(JSON.stringify(sent.body)).not.toContain('42-apples');
  expect(world.provider.requests.flatMap(({ broke }) => broke ?? [])).toEqual([]);
  await shows(page.locator('main'), 'This run has ended');

  const [{ id }] = (await world.herdlens('list')).runs;
  const edit = (await world.herdlens('events', id)).events.find(({ action }) => action === 'edited');
  await page.goto(new URL(`#/sessions?run=${id}&turn=${edit.turnId}&tab=request`, page.url()).href);
  await shows(region(page, 'Edited while held').locator('.removed'), '42-apples');
  await shows(region(page, 'Edited while held').locator('.added'), '7 pears');
  await button(page, 'Conversation').click();
  await shows(region(page, 'Conversation'), 'You edited a request');
  await page.getByRole('link', { name: 'Show it in the timeline' }).click();
  await shows(chosenIn(page, 'Events'), 'edited');
});

test('a rejected prompt says what the provider did get, and one that is interrupted is cancelled', async () => {
  const claude = await startSession('claude', 'recorded', { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: undefined });
  const page = await world.visit((await startHub(claude.user)).url);
  await press(page, '5');
  await arm(page, 'New prompts only');
  await claude.type('say cherry to me, please');
  await shows(page.locator('main'), 'The provider already has this prompt', '(title)');
  await button(page, 'Reject').click();
  await shows(page.locator('main'), 'was rejected, and not sent', 'sends it again', '(title)');
  await claude.sees('rejected in the dashboard');
  expect(new Set(kindsWith(claude.provider, 'say cherry'))).toEqual(new Set(['side']));

  await claude.type('say damson');
  await fieldWith(page, 'say cherry');
  await claude.press('Escape');
  await shows(page.locator('main'), 'was given up by the agent, and not sent');
  expect(kindsWith(claude.provider, 'say damson')).not.toContain('main');
  const { stdout } = await claude.user.run(['events', 'last']);
  expect(stdout).toContain('the provider got its prompt in a side call (title)');
  expect(stdout).toContain('cancelled');
});

test('a draft outlives its view, a failed pulse and its request, and a double click sends one request', async () => {
  const user = await recordingUser();
  const hub = await startHub(user);
  await user.attach(['--for', 'exec']);
  const { baseUrl, stop } = await user.attach(['--for', 'exec']);
  const ask = (input) => post(`${baseUrl}/v1/responses`, JSON.stringify({ model: 'gpt-5', input }));
  const upstream = () => user.provider.requests.map(({ body }) => body.input);
  const page = await world.visit(hub.url);
  await press(page, '5');
  await eventually(() => rowsOf(page, 'Live runs').count()).toBe(2);
  await rowsOf(page, 'Live runs').first().click();
  await arm(page);
  const answers = [];
  for (const input of ['one', 'two', 'three']) {
    answers.push(ask(input));
    await shows(page.locator('.bar'), `${answers.length} held`);
  }

  await button(page, 'Send').click({ trial: true });
  const { x, y } = await button(page, 'Send').boundingBox();
  await page.mouse.click(x + 9, y + 9);
  await fieldWith(page, 'two');
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await button(page, 'Send').click({ trial: true });
  expect(upstream()).toEqual(['one']);

  await page.getByRole('group', { name: 'Requests' }).getByRole('button').last().click();
  await (await fieldWith(page, 'three')).fill('drafted');
  await rowsOf(page, 'Live runs').last().click();
  await shows(page.locator('main'), 'Not armed');
  await rowsOf(page, 'Live runs').first().click();
  await press(page, '3');
  await page.route('**/pulse', (route) => route.abort());
  await shows(page.locator('.bar'), 'The hub is away');
  await page.unroute('**/pulse');
  await page.goBack();
  await fieldWith(page, 'drafted');
  await button(page, 'Send edited').click();
  await fieldWith(page, 'two');
  await button(page, 'Send').click();
  await Promise.all(answers);
  expect(upstream()).toEqual(['one', 'drafted', 'two']);

  writeFileSync(join(user.home.configDir, 'config.toml'), '[dashboard]\nhold_seconds = 3\n');
  await arm(page, 'New prompts only');
  const late = ask('four');
  await (await fieldWith(page, 'four')).fill('fix');
  await late;
  await shows(page.getByRole('alert'), 'went to the provider unchanged', 'Your draft was not sent');
  await page.keyboard.type(' it in 2 files');
  await stop();
  await shows(chosenIn(page, 'Live runs'), 'draft');
  expect(await fieldsOf(page).inputValue()).toBe('fix it in 2 files');
  await button(page, 'Discard draft').click();
  await shows(page.locator('main'), 'This run has ended');
  expect(upstream().at(-1)).toBe('four');
});
