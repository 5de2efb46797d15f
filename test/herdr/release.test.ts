// Each way of installing, and an upgrade from each earlier release, ends in a badge. What is installed is the last commit.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { packageRoot, version } from '#server/config/home.ts';
import { eventually, realHerdr } from '#test/support/real-herdr.ts';

const SLOW = { timeout: 600_000 };
const REPLY = { text: 'All done here.', usage: { input: 50_000, output: 100 } };
const BADGE = /claude\n.* ~?13%\n +~?\$0\.\d+ · (now|\dm)\n/;
const npmSetting = async (name) => `${name}=${(await execa('npm', ['config', 'get', name])).stdout}`;
/** There is no network here, so npm takes the packages that pack-releases.sh has left in its cache. */
const OFFLINE = [await npmSetting('cache'), await npmSetting('registry'), 'offline=true', 'audit=false'];

/** A user with no herdlens yet, whose global packages land on their PATH. */
async function newcomer() {
  const herdr = await realHerdr({ script: [REPLY] });
  const { root, cwd, env, write } = herdr.user;
  rmSync(join(root, 'bin/herdlens'));
  write('.npmrc', [...OFFLINE, `prefix=${root}`].join('\n'));
  const shell = async (line, folder = cwd) =>
    (await execa('bash', ['-ec', line], { cwd: folder, env, extendEnv: false, stdin: 'ignore' })).stdout;
  const clone = join(root, 'herdlens');
  await shell(`git clone -q '${packageRoot()}' '${clone}' && git -C '${clone}' branch release`);
  const json = async (line) => JSON.parse(await shell(`herdlens ${line} --json`));
  return { ...herdr, shell, clone, json };
}

async function expectFirstBadge({ start, press, ask, sees, sidebar }) {
  await start();
  await press('a');
  await ask('claude', 'Say hello');
  await sees(BADGE, sidebar);
}

test('a fresh clone runs `npm test`, and reaches a first badge', SLOW, async () => {
  const user = await newcomer();

  expect(await user.shell('npm test -- test/src/demo', user.clone)).toMatch(/Tests .*\d passed/);
  await user.shell('node dist/herdlens.js install --yes', user.clone);

  await expectFirstBadge(user);
});

test('a fresh clone runs `npm start`, and its tarball reaches a first badge', SLOW, async () => {
  const user = await newcomer();

  expect(await user.shell('npm start', user.clone)).toContain('the agents are scripted');
  // As after a `git pull` that brings a new dependency.
  rmSync(join(user.clone, 'node_modules/commander'), { recursive: true });
  await user.shell('npm install -g "./$(npm pack --silent)"', user.clone);
  rmSync(user.clone, { recursive: true });
  expect(await user.shell('herdlens --version')).toBe(version());
  expect(await user.shell('herdlens demo')).toContain('the agents are scripted');
  await user.shell('herdlens install --yes');

  await expectFirstBadge(user);
});

test('an install from a git URL reaches a first badge', SLOW, async () => {
  const user = await newcomer();

  await user.shell(`npm install -g --install-links 'git+file://${user.clone}#release'`);
  await user.shell('herdlens install --yes');

  await expectFirstBadge(user);
});

test("after Herdr's own plugin install, Enter alone reaches a first badge", SLOW, async () => {
  const { shell, clone, start, screen, keys, panes, ask, sees, sidebar } = await newcomer();
  // Herdr takes only GitHub's names, so git is told that this one is the clone.
  await shell(`git config --global 'url.file://${clone}.insteadOf' https://github.com/example/herdlens.git`);

  await shell('herdr plugin install example/herdlens --ref release --yes');
  await start();

  await sees('Quick Start');
  await eventually(async () => {
    const shown = await screen();
    if (/enter choose/.test(shown)) await keys('Enter');
    await eventually(async () => expect(await screen()).not.toBe(shown), 5000);
    expect(await panes(), shown).toHaveLength(2);
  }, 120_000);
  await ask('claude', 'Say hello');
  await sees(BADGE, sidebar);
});

test.each(['7a1af8d', '3074779', '6aa7630'])(
  'the store, config, shell set-up, plugin and running recorder of %s all work after an upgrade',
  SLOW,
  async (commit) => {
    const user = await newcomer();
    const { shell, json, sees, sidebar, ask, type } = user;
    const install = (name) => shell(`npm install -g '${packageRoot()}/test/herdr/${name}.tgz'`);
    const watchers = () => user.user.processes().filter(({ command }) => /[-/]watcher\b/.test(command));
    const userFiles = () =>
      [user.configFile, join(user.user.home, '.bashrc')].map((path) => readFileSync(path, 'utf8'));
    await install(commit);
    user.user.write('.config/herdlens/config.toml', '[profiles.mine]\nagent = "claude"\n[budget]\nrun_usd = 50\n');
    await shell('herdlens install --yes && herdlens shell-init bash --yes && herdlens setup-statusline --yes');
    await user.start();
    await type('claude');
    await ask('claude', 'Before the upgrade');
    await sees(/claude\n.* \d+%/, sidebar);
    const [{ id }] = (await json('list')).runs;
    const [filesBefore, [oldWatcher]] = [userFiles(), watchers()];

    await install('HEAD');

    expect(await shell('herdlens --version')).toBe(version());
    await eventually(async () => expect((await json(`show ${id}`)).prompts).toMatchObject([{ reply: REPLY.text }]));
    await ask('claude', 'Through the old recorder');
    await eventually(async () =>
      expect(await json(`show ${id}`)).toMatchObject({
        endedAt: null,
        gaps: 0,
        prompts: ['Before the upgrade', 'Through the old recorder'].map((text) => ({ text, outcome: 'answered' })),
      }),
    );

    await user.press('c');
    await sees('new tab');
    await user.keys('Enter');
    await eventually(async () => expect(await user.panes()).toHaveLength(2));
    await type('claude');
    await ask('claude', 'Through the new recorder');
    await sees(new RegExp(`${BADGE.source}[\\s\\S]*${BADGE.source}`), sidebar);
    await eventually(() => expect(watchers().map(({ pid }) => pid === oldWatcher.pid)).toEqual([false]));
    expect((await json('list')).runs).toMatchObject([{ kind: 'launch' }, { runId: id, kind: 'launch' }]);
    await user.press('m');
    await sees('2 agents');

    const { checks } = JSON.parse((await user.herdlens('doctor', '--json')).stdout);
    // The tests' Pi needs Node 22, and doctor rightly says so.
    expect(checks.filter(({ name, status }) => status === 'fail' && name !== 'pi')).toEqual([]);
    expect((await json('install --choose')).items.map(({ label }) => label)).toEqual(
      expect.arrayContaining(['Launch profile mine', '[x] Record typed agents', "[x] Claude's quota"]),
    );
    expect(userFiles()).toEqual(filesBefore);
    await shell('herdlens install --yes && herdlens uninstall --yes');
    expect(userFiles().join()).not.toMatch(/herdlens/);
  },
);
