import { appendFileSync, chmodSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, pluginMachine, watchedHerdr } from '#test/support/herdr/watched.ts';

const POSIX = `echo 'Welcome back'; export ANTHROPIC_API_KEY=from-rc HERDLENS_HOME=~/lens PATH="$HOME/agents:${process.env.PATH}"`;

test.each([
  ['bash', '.bashrc', 'non_login'],
  ['bash', '.bash_profile', 'login'],
  ['zsh', '.zshrc', 'non_login'],
  ['zsh', '.zprofile', 'login'],
  ['fish', '.config/fish/config.fish', 'auto'],
])('a launch goes through %s and its %s, as a job that Ctrl-Z and fg work on', async (shell, rcFile, mode) => {
  const machine = pluginMachine();
  machine.write('.bashrc', '');
  machine.write(rcFile, POSIX);
  const terminal = `[terminal]\ndefault_shell = "${shell}"\nshell_mode = "${mode}"\n`;
  appendFileSync(join(machine.configFolder, 'config.toml'), terminal);
  // Without this folder, fish's first start leaves a long job running that fills it.
  machine.write('.local/share/fish/generated_completions/none', '');
  machine.write(
    'agents/claude',
    '#!/bin/sh\necho "key $ANTHROPIC_API_KEY in $PWD."\nwhile read -r line; do echo "heard $line"; done\n',
  );
  chmodSync(join(machine.home, 'agents/claude'), 0o755);
  const herdr = await watchedHerdr({ machine, terminal: 'tmux' });
  herdr.shell.cwd = join(machine.home, `it's a "$shop" \\ 店`);
  mkdirSync(herdr.shell.cwd);

  expect(await herdr.invoke('launch-claude')).toMatchObject({ status: 'succeeded', stderr: '' });
  const pane = herdr.session.focused();
  const sees = (text) => eventually(() => expect(pane.terminal.screen()).toContain(text));
  await sees(`key from-rc in ${herdr.shell.cwd}.`);
  await herdr.shows(pane, /ready/);

  pane.terminal.type('\x1a');
  await eventually(() => expect(pane.agent).toBeUndefined());
  await eventually(() => expect(pane.tokens.read()).toEqual({}));
  pane.terminal.type('fg\r');
  await herdr.shows(pane, /ready/);
  pane.terminal.type('again\r');
  await sees('heard again');

  pane.terminal.type('\x04');
  await eventually(() => expect(pane.agent).toBeUndefined());
  await eventually(() => expect(pane.foreground.group).toBe(pane.terminal.pid));
  pane.terminal.type('echo "open with $ANTHROPIC_API_KEY$HERDLENS_START."\r');
  await sees('open with from-rc.');
});
