import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { stopHub } from '#server/hub/client.ts';
import { shellQuote } from '#server/model/format.ts';
import { tryLock } from '#server/store/lock.ts';
import { paneOf, UNLINKED, watchPanes } from '#test/server/signals/panes.ts';
import { HERDLENS, scratchUser } from '#test/support/cli.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';

/** An interactive shell in a private tmux. */
async function openTerminal(user, env = {}) {
  const options = { env: { ...user.env, ...env }, extendEnv: false };
  const tmux = async (...args) => (await execa('tmux', ['-u', '-S', join(user.root, 'tmux'), ...args], options)).stdout;
  await tmux('new-session', '-d', '-x', '110', '-y', '28', 'bash --norc');
  onTestFinished(() => tmux('kill-server'));
  const poll = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });
  const shows = (pattern) => poll(async () => expect(await tmux('capture-pane', '-p')).toMatch(pattern));
  const press = (...keys) => tmux('send-keys', ...keys);

  /** The main screen, the cursor, wrapping and line editing are all back. */
  async function isRestored() {
    await poll(async () =>
      expect(await tmux('display', '-p', '#{alternate_on} #{cursor_flag} #{wrap_flag}')).toBe('0 1 1'),
    );
    await shows(/(^|\s)icanon/);
  }
  /** `stty` runs before the shell takes the terminal back, which would mend it. */
  const start = (...argv) =>
    press(
      `sh -c ${shellQuote(`trap : INT; ${shellQuote(process.execPath, ...argv)}; echo exit $?; stty -a`)}`,
      'Enter',
    );
  return { tmux, shows, press, start, isRestored, poll };
}

function childOf(pid) {
  return Number(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8'));
}

test.each([
  ['q', 0],
  ['C-c', 130],
  ['SIGTERM', 143],
])('top gives the terminal back after %s', async (ending, exitCode) => {
  const user = scratchUser();
  const terminal = await openTerminal(user);
  await terminal.start(HERDLENS, 'top');
  await terminal.shows(/No agent is running/);
  if (ending === 'SIGTERM') process.kill(childOf(childOf(await terminal.tmux('display', '-p', '#{pane_pid}'))), ending);
  else await terminal.press(ending);
  await terminal.shows(new RegExp(`exit ${exitCode}`));
  await terminal.isRestored();
});

test('top follows the store and a resize, and comes back after Ctrl-Z', async () => {
  const user = scratchUser();
  const terminal = await openTerminal(user, { NO_COLOR: '1' });
  await terminal.start(HERDLENS, 'top');
  await terminal.shows(/No agent is running/);
  watchPanes(scratchStore(user.home), [paneOf('移行🚀', UNLINKED, { state: 'blocked' })]);
  await terminal.shows(/▶ 移行🚀 +claude +blocked +waiting for your answer/);
  expect(await terminal.tmux('capture-pane', '-p', '-e')).not.toContain('\x1b');

  await terminal.tmux('resize-window', '-x', '60');
  await terminal.shows(/not linked\n +waiting for your answer/);
  await terminal.press('C-z');
  await terminal.shows(/Stopped/);
  await terminal.press('fg', 'Enter');
  await terminal.shows(/NEEDS YOU/);
  await terminal.press('?');
  await terminal.shows(/KEYS/);
});

test("top's d opens the dashboard on the selected agent's run", async () => {
  const user = scratchUser();
  const browser = join(user.root, 'browser');
  writeFileSync(browser, '#!/bin/sh\nprintf %s "$1" > "$0.url"\n', { mode: 0o755 });
  const store = scratchStore(user.home);
  writeFileSync(join(user.home.configDir, 'config.toml'), '[dashboard]\nport = 0\n');
  onTestFinished(() => stopHub(user.home));
  const run = seedRun(store);
  onTestFinished(tryLock(user.home, run.id).release);
  run.turn();
  const terminal = await openTerminal(user, { BROWSER: browser });
  await terminal.start(HERDLENS, 'top');
  await terminal.shows(/1 agent/);

  await terminal.press('d');

  await terminal.shows(/Opened in your browser/);
  expect(new URL(readFileSync(`${browser}.url`, 'utf8')).hash).toBe(`#/sessions?run=${run.id}`);
});

async function startDemo() {
  const user = scratchUser();
  const temp = join(user.root, 'tmp');
  mkdirSync(temp);
  const terminal = await openTerminal(user, { TMPDIR: temp });
  await terminal.start(HERDLENS, 'demo');
  return { terminal, temp };
}

test('the demo plays live, and Ctrl-C leaves nothing behind', async () => {
  const { terminal, temp } = await startDemo();
  await terminal.shows(/are scripted[\s\S]*▂+ +\d+%/);
  await terminal.press('C-c');
  await terminal.shows(/exit 0/);
  await terminal.isRestored();
  expect(readdirSync(temp)).toEqual([]);
});

test('the demo leaves nothing behind when its terminal is closed', async () => {
  const { terminal, temp } = await startDemo();
  await terminal.shows(/are scripted/);
  await terminal.tmux('respawn-pane', '-k', 'cat');
  await terminal.poll(() => expect(readdirSync(temp)).toEqual([]));
});
