import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { storePath } from '#server/store/store.ts';
import { configure, startScriptedRun } from './scripted-run.ts';

const DEAR = { usage: { input: 10, output: 120_000 } };

test.each(['[notification]\nmode = "off"', '[prices.house]\ninput = 1\nouput = 2', '[dashboard]\nport ='])(
  'the hard stop and the built-in prices hold beside %j',
  async (slip) => {
    const scripted = await startScriptedRun({ config: `[budget]\nrun_usd = 0.5\nhard_stop = true\n${slip}\n` });
    expect([(await scripted.turn(DEAR)).status, (await scripted.turn()).status]).toEqual([200, 409]);
  },
);

test.each(['[budget]\nrun_usd = $5', '[budget]\nrun_used = 5', '[budgets]\nrun_usd = 5'])(
  'a hard stop at %j refuses calls, and names the line, until that is mended',
  async (start) => {
    const scripted = await startScriptedRun({ config: `${start}\nhard_stop = true\n` });
    expect(await scripted.turn()).toMatchObject({ status: 409, text: expect.stringMatching(/config.toml, line \d/) });
    configure(scripted.home, '[budget]\nrun_usd = 5\nhard_stop = true\n');
    expect(await scripted.turn()).toMatchObject({ status: 200 });
  },
);

test('without a hard stop, an amount that cannot be read refuses nothing', async () => {
  const scripted = await startScriptedRun({ config: '[budget]\nrun_usd = $5\n' });
  expect(await scripted.turn()).toMatchObject({ status: 200 });
});

test('what was spent before the store was deleted still counts', async () => {
  const scripted = await startScriptedRun({ config: '[budget]\nrun_usd = 1\nhard_stop = true\n' });
  await scripted.turn(DEAR);
  rmSync(storePath(scripted.home));
  expect([(await scripted.turn(DEAR)).status, (await scripted.turn()).status]).toEqual([200, 409]);
});

test('a run whose only call was refused says so, and a budget passed many times over has no percentage', async () => {
  const spender = await startScriptedRun({ config: '[budget]\nday_usd = 0.01\nhard_stop = true\n' });
  await spender.turn(DEAR);
  const refused = await startScriptedRun({ home: spender.home });
  await refused.turn();

  expect((await refused.end()).notices).toEqual([expect.stringMatching(/^No call got through\. Today.*was not sent/)]);
  expect(spender.signals().find(({ kind }) => kind === 'budget').labels[1]).toBe('over day budget');
});
