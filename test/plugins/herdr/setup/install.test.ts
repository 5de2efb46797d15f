import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LAUNCHERS } from '#server/agents/registry.ts';
import { askHub } from '#server/hub/client.ts';
import { startHerdr } from '#test/support/herdr/index.ts';
import { eventually } from '#test/support/herdr/watched.ts';
import { CONFIG, herdrUser } from './user.ts';

const MINE = '# my theme\n[theme]\nname = "nord" # dark\n';

test.each(['0.8.2', '0.9.5'])(
  'on Herdr %s, install gives an open pane its badge and binds keys to real actions',
  async (version) => {
    const user = herdrUser(version);
    user.machine.write(CONFIG, MINE);
    const herdr = await startHerdr({ machine: user.machine });
    const pane = herdr.addPane({ agent: 'claude' });

    const { applied, notes } = await user.json(['install', '--yes']);

    expect(applied).toBe(true);
    expect(notes.join('\n')).toMatch(/prefix is ctrl\+b.*toasts are off/s);
    await eventually(() =>
      expect(herdr.sidebar(pane).map(({ text }) => text)).toEqual(['● main', 'main · claude', 'not linked']),
    );
    expect(herdr.config.ui.sidebar.agents.rows[0].includes('machine')).toBe(version === '0.9.5');
    const actions = herdr.registry.list()[0].actions.map(({ id }) => `herdlens.${id}`);
    expect(herdr.config.keys.command).toHaveLength(LAUNCHERS.length + 7);
    for (const { command } of herdr.config.keys.command) expect(actions).toContain(command);
    expect(await user.json(['install'])).toMatchObject({ applied: false, changes: [] });
  },
);

test('without consent the diff is shown and nothing changes', async () => {
  const user = herdrUser();
  user.machine.write(CONFIG, MINE);

  const { stdout, stderr, exitCode } = await user.run(['install', '--json']);

  expect(stderr).toContain('+[ui.sidebar.agents]');
  expect(stderr.split('In short:')[1]).toContain(user.configFile);
  expect(JSON.parse(stdout).error.code).toBe('needs-consent');
  expect(exitCode).toBe(1);
  expect(user.read(CONFIG)).toBe(MINE);
  expect(user.read('.config/herdr/plugins.json')).toBeNull();
});

test('a config that is a link stays one, with its mode, and gets its bytes back, by the old commands too', async () => {
  const user = herdrUser();
  const original = `\uFEFF${MINE.trimEnd().replaceAll('\n', '\r\n')}`;
  const real = join(user.machine.home, 'dotfiles/herdr.toml');
  user.machine.write(real, original);
  chmodSync(real, 0o640);
  mkdirSync(user.machine.configFolder, { recursive: true });
  symlinkSync('../../dotfiles/herdr.toml', user.configFile);

  await user.json(['install-sidebar', '--yes']);
  expect(user.read('dotfiles/herdr.toml')).toContain('$herdlens_total');
  await user.json(['remove-sidebar', '--yes']);

  expect(user.read('dotfiles/herdr.toml')).toBe(original);
  expect(lstatSync(user.configFile).isSymbolicLink()).toBe(true);
  expect(statSync(real).mode & 0o777).toBe(0o640);
});

test('a config that Herdr would reject is never put in place, and the plugin is not linked', async () => {
  const user = herdrUser('0.8.2');
  user.machine.write(CONFIG, MINE);
  // It claims to be 0.9, so we write a token that it does not know.
  renameSync(join(user.machine.bin, 'herdr'), join(user.machine.bin, 'old-herdr'));
  user.program('herdr', '[ "$1" = --version ] && echo "herdr 0.9.0" || old-herdr "$@"');

  const { error } = await user.json(['install', '--yes']);

  expect(error).toMatchObject({ code: 'herdr-rejects-config', message: expect.stringContaining('token machine') });
  expect(user.read(CONFIG)).toBe(MINE);
  expect(readdirSync(user.machine.configFolder)).toEqual(['config.toml']);
});

test('a fault that the config already had does not stop the install', async () => {
  const user = herdrUser();
  user.machine.write(CONFIG, 'colour = 1\n');
  expect(await user.json(['install', 'sidebar', '--yes'])).toMatchObject({ applied: true });
});

test('an older server that is still running gets rows that it can read', async () => {
  const user = herdrUser('0.9.5');
  const herdr = await startHerdr({ machine: { ...user.machine, version: '0.8.2' } });
  await user.json(['install', 'sidebar', '--yes']);
  expect(herdr.config.ui.sidebar.agents.rows[0]).toMatchObject(['state_icon', { token: '$herdlens_name' }]);
});

test('a config that is not UTF-8 is refused by name', async () => {
  const user = herdrUser();
  user.machine.write(CONFIG, '');
  writeFileSync(user.configFile, Buffer.from(`\uFEFF${MINE}`, 'utf16le'));
  expect((await user.json(['install', 'sidebar', '--yes'])).error.message).toMatch(/config.toml cannot be read.*UTF-8/);
});

test('with no Herdr, install says so, and the rows can still be taken out', async () => {
  const user = herdrUser();
  await user.json(['install', 'sidebar', '--yes']);
  rmSync(join(user.machine.bin, 'herdr'));

  expect((await user.json(['install', '--yes'])).error.code).toBe('herdr-not-found');
  await user.json(['uninstall', '--yes']);
  expect(user.read(CONFIG)).toBeNull();
});

test('uninstall undoes every change, and keeps the recordings', async () => {
  const user = herdrUser();
  user.machine.write(CONFIG, MINE);
  user.machine.write('.claude/settings.json', '{ "statusLine": { "type": "command", "command": "date" } }');
  const files = () => [CONFIG, '.bashrc', '.zshrc', '.config/fish/config.fish', '.claude/settings.json'].map(user.read);
  const before = files();
  for (const args of ['install', 'shell-init', 'shell-init zsh', 'shell-init fish', 'install statusline', 'list']) {
    expect((await user.run([...args.split(' '), '--yes'])).exitCode).toBe(0);
  }
  for (const [index, text] of files().entries()) expect(text).not.toBe(before[index]);

  await user.json(['uninstall', '--yes']);

  expect(files()).toEqual(before);
  expect(user.read('.config/herdr/plugins.json')).not.toContain('herdlens');
  expect(readdirSync(user.home.dataDir)).toContain('store.db');
  expect(readdirSync(user.home.dataDir)).not.toContain('shim');
  expect((await user.json(['uninstall'])).changes).toEqual([]);
});

test("uninstall closes our screens, stops the hub and deletes our folder among Herdr's", async () => {
  const user = herdrUser();
  const herdr = await startHerdr({ machine: user.machine });
  const usersOwn = herdr.addPane({ label: 'Mission Control', command: ['sh', '-c', 'read line', 'plugin.js'] });
  await user.json(['install', '--yes']);
  herdr.methods['plugin.pane.open'].handle({ plugin_id: 'herdlens', entrypoint: 'message' });
  await eventually(() => expect(herdr.pluginPane('message').foreground.processes[0].argv).toEqual(['herdlens-plugin']));
  await user.json(['open', '--no-browser']);

  const { changes } = await user.json(['uninstall', '--yes']);

  expect(changes.map(({ summary }) => summary).join('\n')).toMatch(/Close herdlens\nStop the hub\n.*\nDelete /);
  await eventually(() => expect(herdr.session.panes).toEqual([usersOwn]));
  expect(await askHub(user.home, 'status')).toBeUndefined();
  expect(readdirSync(join(user.machine.stateFolder, 'plugins'))).toEqual([]);
});

test('a broken file is named, and does not keep the rest from being uninstalled', async () => {
  const user = herdrUser();
  await user.json(['shell-init', 'zsh', '--yes']);
  user.machine.write(CONFIG, '[ui');

  const { notes } = await user.json(['uninstall', '--yes']);

  expect(notes[0]).toMatch(/Left as it is: .*config.toml/);
  expect(user.read('.zshrc')).toBeNull();
});
