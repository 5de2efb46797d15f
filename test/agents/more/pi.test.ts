import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchStore } from '#test/support/scratch.ts';
import { transcriptHome } from '#test/support/transcripts.ts';
import { underVendorNames } from '#test/support/vendors.ts';
import { REPRODUCED } from '../replay/session.ts';
import { OLD_PI, PI } from './pi-and-gemini.ts';
import { agentUser, checkUnrecordedTask } from './scenario.ts';

test("Pi's task is read from its own files", async () => {
  await checkUnrecordedTask(PI);
});

test.for([
  ['@earendil-works', PI],
  ['@mariozechner', OLD_PI],
])("%s's Pi is recorded on its way to Anthropic, counted once, and replayed offline", async ([, agent]) => {
  const user = await agentUser(agent, 'edit');
  const vendor = await underVendorNames(user.provider.port);
  writeFileSync(join(user.userHome, '.pi/agent/models.json'), '{"providers": {}}');

  expect((await user.run(['pi', '-p', 'Make hello.txt'], { env: vendor.env })).exitCode).toBe(0);

  const { requests } = user.provider;
  expect(vendor.asked).toEqual(Array(3).fill('POST api.anthropic.com/v1/messages'));
  expect(requests.map(({ body }) => [body.messages.length, body.thread])).toEqual([1, 3, 5].map((n) => [n, undefined]));
  expect(Object.keys(requests[0].headers).join()).not.toContain('herdlens');

  const both = transcriptHome(scratchStore(user.home), user.userHome);
  const alone = transcriptHome(scratchStore(), user.userHome);
  expect(await both.import()).toMatchObject({ runs: 0, turns: 0, skipped: 0 });
  expect(await alone.import()).toMatchObject({ runs: 1, turns: 3, skipped: 0 });
  const facts = ({ sessionId, lane, usage, cost, window }) => ({ sessionId, lane, usage, cost, window });
  expect(both.turns().map(facts)).toEqual(alone.turns().map(facts));
  expect(both.turns()[0].window.tokens).toBe(1_000_000);

  await user.provider.close();
  const replayed = await user.json(['replay', 'last', '--strict', '--keep']);
  expect(replayed).toMatchObject({ ...REPRODUCED, matchedExact: 3 });
  expect(readFileSync(join(replayed.workspace, 'hello.txt'), 'utf8')).toBe('hello\n');
  expect(await alone.import()).toMatchObject({ runs: 0, turns: 0 });
});
