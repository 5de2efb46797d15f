import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { shellQuote } from '#server/model/format.ts';
import { CONFIG, herdrUser } from '#test/plugins/herdr/setup/user.ts';
import { agentEnv } from '#test/support/agent-env.ts';
import { HERDLENS } from '#test/support/cli.ts';
import { startHerdr } from '#test/support/herdr/index.ts';
import { eventually } from '#test/support/herdr/watched.ts';
import { startProvider } from '#test/support/provider.ts';
import { choose, openTerminal, sees } from './terminal.ts';

const MINE = '# mine\n[ui.toast]\ndelivery = "off" # quiet\n';

async function linked(user, cwd = user.cwd) {
  user.machine.write(CONFIG, MINE);
  const herdr = await startHerdr({ machine: user.machine, terminal: 'tmux' });
  herdr.addPane({ cwd });
  herdr.link();
  async function open(action) {
    await herdr.invoke(action);
    return herdr.pluginPane(action).terminal;
  }
  return { herdr, open };
}

test('Quick Start opens by itself once, and Enter alone leads to a real agent with a badge', async () => {
  const provider = await startProvider({ script: [{ text: 'Hello.', usage: { input: 50_000, output: 100 } }] });
  onTestFinished(provider.close);
  const user = herdrUser();
  const { env } = agentEnv({
    agent: 'claude',
    home: user.machine.home,
    cwd: user.cwd,
    baseUrl: provider.url,
    interactive: true,
  });
  const { SHELL, TERM, ...exported } = { ...env, HERDLENS_HOME: user.home.dataDir };
  user.machine.write(
    '.bashrc',
    `export ${Object.entries(exported)
      .map(([name, value]) => `${name}=${shellQuote(value)}`)
      .join(' ')}\n`,
  );
  const { herdr } = await linked(user);

  await herdr.startup();
  await eventually(() => expect(herdr.pluginPane('quick-start')).toBeDefined());
  const { terminal } = herdr.pluginPane('quick-start');
  for (const step of [
    /▶ \[ \] Sidebar/,
    /\+\[ui.sidebar.agents\]/,
    /▶ \[ \] Key/,
    /\+\[\[keys.command/,
    /▶ \[ \] Notifications/,
    /▶ In Herdr/,
    /▶ Only trouble/,
    /\+delivery = "herdr"/,
    /▶ Launch Claude/,
  ]) {
    await sees(terminal, step);
    terminal.type('\r');
  }
  await eventually(() => expect(herdr.session.focused().agent).toBe('claude'));
  const pane = herdr.session.focused();
  await sees(pane.terminal, /for shortcuts|shift\+tab/i);
  pane.terminal.type('Say hello');
  await sees(pane.terminal, /Say hello/);
  pane.terminal.type('\r');

  await eventually(() =>
    expect(
      herdr
        .sidebar(pane)
        .slice(-2)
        .map(({ text }) => text)
        .join('\n'),
    ).toMatch(/13%\n~?\$0\.\d+/),
  );
  expect(pane.cwd).toBe(user.cwd);
  await herdr.handoff();
  await herdr.invoke('refresh');
  expect(herdr.requests.filter(({ method }) => method === 'plugin.pane.open')).toHaveLength(1);
});

test('toasts, typed agents, the status line and integrations go on, and Uninstall takes all of it back', async () => {
  const user = herdrUser();
  user.program('claude', 'true');
  const rc = user.read('.bashrc');
  const { herdr, open } = await linked(user);
  const terminal = await open('quick-start');

  await choose(terminal, '[ ] Notifications');
  await choose(terminal, 'In Herdr');
  await sees(terminal, /Herdr itself announces/);
  await choose(terminal, 'Only trouble');
  await choose(terminal, 'Make these changes');
  await sees(terminal, /\[x\] Notifications/);
  expect(herdr.config.ui.toast.delivery).toBe('herdr');
  expect(readFileSync(join(user.home.configDir, 'config.toml'), 'utf8')).toContain('mode = "signals"');
  for (const label of ['[ ] Record typed', "[ ] Claude's quota"]) {
    await choose(terminal, label);
    await choose(terminal, 'Make th');
  }
  await choose(terminal, "[ ] Herdr's integrations");
  await sees(terminal, /without their flags.*unrecorded, unless/s);
  await choose(terminal, 'Make th');
  await sees(terminal, /✓ Run `herdr integration install claude`.*\[x\] Record typed.*\[x\] Claude's quota/s);
  expect(user.read('.claude/hooks/herdr-agent-state.sh')).not.toBeNull();
  for (const label of ["[x] Herdr's integrations", "[ ] Herdr's integrations", '[ ] Compact sidebar', '[ ] Tab bar']) {
    await choose(terminal, label);
    await choose(terminal, 'Make th');
  }
  await sees(terminal, /\[x\] Compact sidebar.*\[x\] Tab bar/s);
  expect(herdr.config.ui.sidebar.agents.rows).toHaveLength(2);

  await choose(terminal, 'Uninstall');
  await sees(terminal, /▶ Leave everything/);
  await choose(terminal, 'Make these changes');
  await sees(terminal, /Your recordings are kept/);

  const files = [CONFIG, '.bashrc', '.claude/settings.json', '.claude/hooks/herdr-agent-state.sh'];
  expect(files.map(user.read)).toEqual([MINE, rc, null, null]);
  expect(existsSync(join(user.home.configDir, 'config.toml'))).toBe(false);
  expect(herdr.registry.list()).toEqual([]);
});

test('a missing agent says how to get it, and a profile and a declared adapter each start in a new tab', async () => {
  const user = herdrUser();
  user.program('codex', 'echo "started with $*" | grep -o "model fast"; sleep 60');
  user.program('helper', 'echo "helper at $OPENAI_BASE_URL"; sleep 60');
  user.machine.write(
    join(user.home.configDir, 'config.toml'),
    '[profiles.quick]\nagent = "codex"\nargs = ["--model", "fast"]\n[adapters.helper]\ntitle = "My Helper"\n',
  );
  const { herdr, open } = await linked(user);
  const terminal = await open('quick-start');

  await choose(terminal, 'Launch Grok');
  await sees(terminal, /npm install -g @xai-official\/grok/);
  await choose(terminal, 'Launch profile quick');

  await eventually(() => expect(herdr.session.focused().tab.label).toBe('quick'));
  await sees(herdr.session.focused().terminal, /model fast/);

  await choose(await open('quick-start'), 'Launch My Helper');
  await eventually(() => expect(herdr.session.focused().tab.label).toBe('helper'));
  await sees(herdr.session.focused().terminal, /helper at http:\/\/127/);
});

test('the sidebar actions ask first, and doctor sees a setting that only the rc file makes', async () => {
  const user = herdrUser();
  user.program('claude', 'echo 2.1');
  user.machine.write('.bashrc', `${user.read('.bashrc')}export CLAUDE_CODE_USE_VERTEX=1\n`);
  user.machine.write(join(user.home.configDir, 'config.toml'), '[dashboard]\nport = 0\n');
  const { herdr, open } = await linked(user);

  await choose(await open('install-sidebar'), 'Leave everything');
  await eventually(() => expect(herdr.pluginPane('install-sidebar')).toBeUndefined());
  expect(user.read(CONFIG)).toBe(MINE);

  await choose(await open('install-sidebar'), 'Make this change');
  await eventually(() => expect(herdr.config.ui.sidebar).toBeDefined());
  await sees(await open('doctor'), /✗ claude routing +CLAUDE_CODE_USE_VERTEX.*✓ sidebar rows/s);

  await choose(await open('remove-sidebar'), 'Make this change');
  await eventually(() => expect(user.read(CONFIG)).toBe(MINE));
});

test('from a shell, Quick Start offers the link, and outlives a broken config', async () => {
  const user = herdrUser();
  user.machine.write(CONFIG, '[ui\n');
  const terminal = openTerminal([process.execPath, HERDLENS, 'install', '--choose'], user);

  await sees(terminal, /✗ .*config.toml, near line/);
  await choose(terminal, '[ ] Herdr plugin');
  await choose(terminal, 'Make this change');
  await sees(terminal, /✓ Link /);
  expect(user.read('.config/herdr/plugins.json')).toContain('herdlens');
});

test('a bare `herdlens` offers to install once, and then opens Mission Control', async () => {
  const user = herdrUser();
  const bare = shellQuote(process.execPath, HERDLENS);
  const terminal = openTerminal(['sh', '-c', `${bare}; ${bare}`], user);

  await sees(terminal, /Link .* into Herdr[\s\S]*Make these changes\?/);
  terminal.type('n\r');
  await sees(terminal, /q quit/);
});
