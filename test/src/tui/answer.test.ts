import { Chalk } from 'chalk';
import stringWidth from 'string-width';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writePanes } from '#server/store/panes.ts';
import { missionControlView } from '#src/tui/mission-control/run.ts';
import { paneOf, UNLINKED, watchPanes } from '#test/server/signals/panes.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { screenOf } from '#test/support/screens.ts';

const PERMISSION = screenOf('claude-permission');

/** Mission Control over one pane. `react` is how the pane's program takes a key. */
async function openOver(text: string, { state = 'blocked', react = (_key, _pane) => {} } = {}) {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const store = scratchStore();
  const stored = paneOf('shop', UNLINKED, { state });
  watchPanes(store, [stored]);
  const pane = { text, stateId: 'first', isAsking: state === 'blocked' };
  const sent = [];
  const panes = {
    read: async () => ({ ...pane, lines: pane.text.trimEnd().split('\n') }),
    async sendKey(_agent, key) {
      sent.push(key);
      react(key, pane);
    },
    sendPrompt: async (_agent, prompt) => void sent.push(prompt),
  };
  const quit = vi.fn();
  const view = missionControlView(scratchStore(store.home), { panes }, quit);
  const screen = (width = 100) => view.render({ width, height: 30, chalk: new Chalk({ level: 0 }) }).join('\n');
  /** All at once, as from a fast typist. */
  const press = (...keys) => Promise.all(keys.map(view.onKey));
  async function wait(ms = 1000) {
    vi.setSystemTime(Date.now() + ms);
    await view.tick.run();
  }
  await wait();
  await wait();
  const setState = (next) => writePanes(store, 'herdr', [{ ...stored, state: next }]);
  return { store, stored, pane, sent, view, quit, screen, press, wait, setState };
}

const replacing = (before, after) => (_key, pane) => (pane.text = pane.text.replaceAll(before, after));

test.each([
  ['claude-permission', /Bash command[\s\S]*rm -rf build[\s\S]*❯ 1\. Yes[\s\S]*4\. No/],
  ['claude-question', /Which database[\s\S]*❯ 1\. Postgres/],
  ['codex-permission', /Would you like to run[\s\S]*\$ touch made\.txt[\s\S]*› 1\. Yes/],
  ['grok-permission', /rm -rf build[\s\S]*1 \(●\) Yes[\s\S]*5 \(○\)/],
  ['grok-plan', /a approve/],
])('the detail shows %s as it stands, also at 60 columns, and sends nothing by itself', async (name, dialog) => {
  const { screen, sent, press } = await openOver(screenOf(name));
  for (const key of ['home', 'a']) {
    await press(key);
    for (const width of [60, 160]) {
      expect(screen(width)).toMatch(dialog);
      expect(
        Math.max(
          ...screen(width)
            .split('\n')
            .map((line) => stringWidth(line)),
        ),
      ).toBeLessThanOrEqual(width);
    }
  }
  expect(sent).toEqual([]);
});

test('keys reach the dialog in order, however fast, and those left over when it has gone are no commands', async () => {
  const react = (key, pane) => {
    if (key === 'enter') Object.assign(pane, { stateId: 'second', isAsking: false });
    else pane.text = pane.text.replace(/4\. No.*/, (line) => line + key);
  };
  const { press, sent, screen, wait, quit } = await openOver(PERMISSION, { react });
  await press('a', 'up', 'ctrl+d', 'wheelup', ...'q 1', 'ctrl+x', 'enter', 'enter');
  expect(sent).toEqual(['up', 'q', ' ', '1', 'escape', 'enter']);
  await press('q');
  await wait();
  expect(screen()).toContain('shop has your answer.');
  expect(quit).not.toHaveBeenCalled();
});

test('a second Enter does not answer the next dialog before it could be read', async () => {
  const { press, sent, screen, wait } = await openOver(PERMISSION, { react: replacing('build', 'src') });
  await press('a', 'enter', 'enter');
  expect(sent).toEqual(['enter']);
  expect(screen()).toMatch(/rm -rf src[\s\S]*This question is new/);
  await wait(300);
  await press('down');
  await wait(300);
  await press('enter');
  await wait();
  await press('4');
  expect(sent).toEqual(['enter', '4']);
});

test.each([
  ['its command', { text: PERMISSION.replaceAll('rm -rf build', 'rm -rf /') }],
  ['its chosen option', { text: PERMISSION.replace('❯ 1', '  1').replace('  2.', '❯ 2.') }],
  ['its agent', { stateId: 'second' }],
  ['all of it', { isAsking: false }],
])('nothing is sent once %s has changed, until the user begins again', async (_what, change) => {
  const { pane, press, sent, screen, wait } = await openOver(PERMISSION);
  Object.assign(pane, change);
  await press('a', '1');
  await wait();
  await press('1');
  expect(sent).toEqual([]);
  expect(screen()).toContain('The pane has changed since it was shown');
});

test('a dialog with no numbered options takes a moved cursor and typed text at any speed', async () => {
  const react = (key, pane) => (pane.text = key === 'down' ? 'Run it?\n  Yes\n> No, but:' : pane.text + key);
  const { press, sent } = await openOver('Run it?\n> Yes\n  No, but:', { react });
  await press('a', 'down', ...'test');
  expect(sent).toEqual(['down', ...'test']);
});

test('a running clock is no change', async () => {
  const { pane, press, sent } = await openOver(screenOf('grok-permission'), { react: replacing('(●)', '(○)') });
  pane.text = pane.text.replace('0.2s', '1m12s');
  await press('a', '3');
  expect(sent).toEqual(['3']);
});

test('a prompt is sent whole, with a paste as text, and only by Enter', async () => {
  const { press, view, sent, screen } = await openOver('I have mended the cart.\n> ', { state: 'idle' });
  expect(screen()).toMatch(/I have mended the cart[\s\S]*p prompt/);
  await press('p', 'enter', ...'quit!', 'backspace');
  view.onPaste(' now\r\nplease\x1b[201~\x03');
  expect(screen()).toContain('> quit now↵please[201~▏');
  expect(sent).toEqual([]);
  await press('enter', 'enter');
  expect(sent).toEqual(['quit now\nplease[201~']);
  expect(screen()).toContain('Sent to shop.');
});

test('a prompt is kept, and not sent, if a dialog has come or the agent is at work', async () => {
  const { pane, press, sent, screen, wait, setState } = await openOver('> ', { state: 'idle' });
  await press('p', ...'yes');
  pane.isAsking = true;
  await press('enter');
  expect(screen()).toContain('nothing was sent');
  await press('escape');
  await press('p');
  expect(screen()).toContain('shop waits at a dialog.');

  pane.isAsking = false;
  setState('working');
  await wait();
  await press('p');
  expect(screen()).toContain('shop is not waiting for a prompt.');
  setState('idle');
  await wait();
  await press('p');
  expect(screen()).toContain('> yes▏');
  expect(sent).toEqual([]);
});

test.each([
  ['working', undefined, ['down']],
  ['idle', 'working', ['down']],
  // The host never notices this dialog, so the agent has worked and asks the same again.
  ['idle', 'idle', []],
])('with a late state of %s and then %s, the same dialog gets the keys %j', async (first, second, keys) => {
  const { pane, sent, press, wait } = await openOver(PERMISSION, { react: replacing('❯ 1.', '  1.') });
  pane.lateState = first;
  await wait();
  await press('home', 'a');
  Object.assign(pane, { stateId: 'second', lateState: second });
  await wait();

  await press('down');

  expect(sent).toEqual(keys);
});

test('`a` on an agent with no dialog names the one that waits, if one does', async () => {
  const { store, stored, press, screen, wait } = await openOver('❯', { state: 'idle' });
  await press('a');
  expect(screen()).toMatch(/shop shows no dialog\.\n/);
  writePanes(store, 'herdr', [stored, paneOf('api', UNLINKED, { state: 'blocked', paneId: 'w1:p2' })]);
  await wait();
  await press('end', 'a');
  expect(screen()).toContain('shop shows no dialog. api waits for an answer: select it, and press a.');
  await press('?');
  expect(screen()).toMatch(/weather +Its health: sunny.*\n +unknown +As weather/);
});
