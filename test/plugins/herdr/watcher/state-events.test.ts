import { expect, onTestFinished, test, vi } from 'vitest';
import { herdrAt } from '#plugins/herdr/client.ts';
import { followStates, withChange } from '#plugins/herdr/watcher/state-events.ts';
import { startHerdr } from '#test/support/herdr/index.ts';
import { eventually } from '#test/support/herdr/watched.ts';

async function following() {
  const fake = await startHerdr();
  const herdr = herdrAt(fake.socket);
  const [shown, hidden] = [fake.addPane({ agent: 'claude' }), fake.addPane({ agent: 'codex' })];
  fake.focus(shown);
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const wakeSignal = { wake: vi.fn(), hurry: vi.fn() };
  const snapshot = async () => (await herdr.call('session.snapshot', {})).snapshot;
  return { fake, shown, hidden, wakeSignal, snapshot, states: followStates(herdr, wakeSignal, stop.signal) };
}

test('a change of state makes of the last snapshot what a new one would be, even if it came before the wait', async () => {
  const { fake, shown, hidden, wakeSignal, snapshot, states } = await following();
  const before = await snapshot();
  fake.setStatus(hidden, 'working');
  states.follow(before);
  await eventually(() => expect(wakeSignal.hurry).toHaveBeenCalledOnce());

  const [change] = states.takeChanges();
  const after = await snapshot();
  expect(withChange(before, change)).toEqual(after);
  expect(withChange(after, change)).toBeUndefined();
  expect(withChange(before, { ...change, agent: 'grok' })).toBeUndefined();

  fake.setStatus(shown, 'blocked');
  await eventually(() => expect(wakeSignal.hurry).toHaveBeenCalledTimes(2));
  expect(states.takeChanges().map((one) => withChange(after, one))).toEqual([undefined]);
  expect(wakeSignal.wake).not.toHaveBeenCalled();
});

test('only a pane that is done in the active tab has a subscription, and an agent that leaves wakes the watcher', async () => {
  const { fake, shown, hidden, wakeSignal, snapshot, states } = await following();
  for (const status of ['working', 'idle']) fake.setStatus(hidden, status);
  const seen = await snapshot();
  states.follow(seen);
  await eventually(() => expect(fake.awaitedPanes()).toEqual([shown.id, hidden.id]));

  fake.setAgent(shown, {});
  await eventually(() => expect(wakeSignal.wake).toHaveBeenCalled());

  states.follow({ ...(await snapshot()), focused_tab_id: seen.panes.at(-1).tab_id });
  await eventually(() => expect([fake.awaitedPanes(), fake.subscribers()]).toEqual([[], 1]));
});
