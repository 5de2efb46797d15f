import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { herdrAt } from '#plugins/herdr/client.ts';
import { herdrPaths } from '#plugins/herdr/paths.ts';
import { doctorWithHerdr } from '#plugins/herdr/setup/doctor.ts';
import { addKeys } from '#plugins/herdr/setup/keys.ts';
import { addRows } from '#plugins/herdr/setup/rows.ts';
import { agentById } from '#server/agents/registry.ts';
import { findHome } from '#server/config/home.ts';
import { startHerdr } from '#test/support/herdr/index.ts';
import { eventually, watchedHerdr } from '#test/support/herdr/watched.ts';
import { CONFIG, herdrUser } from './user.ts';

const ROWS = addRows('', '0.8.2');
const TOASTS = '[ui.toast]\ndelivery = "herdr"\n';

async function examine(machine, settings = '') {
  machine.write('lens/config.toml', `[dashboard]\nport = 0\n${settings}`);
  const env = { ...machine.env, HERDLENS_HOME: join(machine.home, 'lens') };
  const paths = herdrPaths(env);
  const plugin = {
    herdr: herdrAt(paths.socket),
    paths,
    herdrEnv: env,
    env,
    home: findHome(env),
    origin: { cwd: machine.home },
  };
  return Object.fromEntries((await doctorWithHerdr(plugin)).checks.map((check) => [check.name, check]));
}

const finding = (status, detail, fix) => ({
  status,
  detail: expect.stringMatching(detail),
  fix: expect.stringMatching(fix),
});

test('a whole set-up passes every check, and each pane says why it is linked or not', async () => {
  const herdr = await watchedHerdr();
  herdr.machine.write(CONFIG, addKeys(ROWS + TOASTS));
  const { pane, run } = herdr.recorded();
  const [known, unknown] = [herdr.typed(herdr.addPane(), { session: 'abc' }), herdr.typed(herdr.addPane())];
  await eventually(() =>
    expect([pane, known, unknown].map((each) => herdr.stored(each)?.link.kind)).toEqual([
      'recorded',
      'transcript',
      'none',
    ]),
  );

  const checks = await examine(herdr.machine);

  const names = [
    'herdr',
    'herdr socket',
    'plugin',
    'herdr config',
    'sidebar rows',
    'key bindings',
    'toasts',
    'watcher',
  ];
  expect(names.filter((name) => checks[name].status !== 'ok')).toEqual([]);
  expect(checks[`pane ${pane.id}`].detail).toContain(`recorded, as ${run.id}`);
  expect(checks[`pane ${known.id}`].detail).toMatch(/not recorded.*transcript.*abc/);
  expect(checks[`pane ${unknown.id}`]).toMatchObject(finding('warn', /not linked/, /next prompt/));
});

test('a fresh machine lacks the server, the link, the rows, the keys and the toasts', async () => {
  const user = herdrUser();
  user.machine.write(join(user.home.configDir, 'config.toml'), '[dashboard]\nport = 0\n');

  const { stdout, exitCode } = await user.run(['doctor', '--json']);

  expect(exitCode).toBe(1);
  expect(Object.fromEntries(JSON.parse(stdout).checks.map((check) => [check.name, check]))).toMatchObject({
    'herdr socket': finding('warn', /No Herdr is listening/, /Start Herdr/),
    plugin: finding('fail', /not linked/, /herdlens install/),
    'sidebar rows': finding('fail', /no rows/, /install sidebar/),
    'key bindings': finding('warn', /No key/, /herdlens install/),
    toasts: finding('warn', /toasts are off/, /install --choose/),
  });
});

test('a stopped watcher, shadowed rows, a bad token and a bad setting of the plugin are each named', async () => {
  const { machine } = herdrUser();
  (await startHerdr({ machine })).link();
  machine.write(CONFIG, `${ROWS}[ui.sidebar.agents.rows_by_agent]\ncodex = [["agnet"]]\n`);

  expect(await examine(machine, '[notifications]\nmode = "loud"\n')).toMatchObject({
    watcher: finding('fail', /not running/, /invoke refresh/),
    'sidebar rows': finding('warn', /rows_by_agent.codex.*shadow/, /install sidebar/),
    'herdr config': finding('fail', /agnet/, /Mend/),
    config: finding('fail', /line 4: notifications.mode/, /Mend/),
  });
});

test('a disabled plugin fails', async () => {
  const { machine } = herdrUser();
  (await startHerdr({ machine })).registry.link(process.cwd(), false);
  expect((await examine(machine)).plugin).toMatchObject(finding('fail', /disabled/, /herdlens install/));
});

test('an old Herdr fails, and having none is only a warning', async () => {
  const { machine, program } = herdrUser();
  program('herdr', 'echo herdr 0.7.9');
  expect((await examine(machine)).herdr).toMatchObject(finding('fail', /0.7.9 is too old/, /0.8.0/));

  // The system answers for a file that may not be run as it does for a folder on the PATH that may not be searched.
  chmodSync(join(machine.bin, 'herdr'), 0o644);
  const checks = await examine(machine);
  expect(checks.herdr.status).toBe('warn');
  expect(Object.values(checks).filter(({ status }) => status === 'fail')).toEqual([]);
});

test('where Herdr misses an agent, doctor says so, but only if that agent is installed', async () => {
  const goose = Object.assign(agentById('goose'), {
    missedByHerdr: ({ nodeMajor }) => ({ text: `Unseen on Node ${nodeMajor}.`, remedy: 'Use another.' }),
  });
  onTestFinished(() => void delete goose.missedByHerdr);
  const { machine, program } = herdrUser();
  expect(await examine(machine)).not.toHaveProperty('goose in Herdr');

  program('goose', 'echo 1.0');
  program('node', 'echo v24.1.0');
  expect((await examine(machine))['goose in Herdr']).toMatchObject(finding('warn', /on Node 24\./, /another/));
});
