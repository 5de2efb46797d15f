import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { recap } from '#server/recap/recap.ts';
import { askWatcher } from '#server/signals/ask-watcher.ts';
import { fleet } from '#server/signals/fleet.ts';
import { openStore } from '#server/store/store.ts';
import { HERDLENS } from '#test/support/cli.ts';
import { pluginMachine, watchedHerdr } from '#test/support/herdr/watched.ts';
import { promptedRun } from '#test/support/prompts.ts';

const ALL = { cwd: '/', all: true };
const texts = ({ runs }) => runs.flatMap(({ prompts }) => prompts.map(({ text }) => text)).sort();

async function world() {
  const machine = pluginMachine();
  const herdr = await watchedHerdr({ machine });
  const { pane, run } = herdr.recorded();
  run.spend(1);
  promptedRun(herdr.store, { kind: 'transcript' }).prompt('Fix the cart', 'Fixed.');
  await herdr.shows(pane, /\$1/);
  const env = { PATH: process.env.PATH, HOME: machine.home, HERDLENS_HOME: herdr.home.dataDir };
  vi.stubEnv('HOME', machine.home);
  // As a command's, it has written nothing.
  const store = openStore(herdr.home);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    store.close();
  });
  const ask = async (kind, scope?) => (await askWatcher(herdr.home, kind, scope))(store);
  const cli = (...args) => execa(process.execPath, [HERDLENS, ...args], { env, extendEnv: false, reject: false });
  const cliRecap = async (...args) => JSON.parse((await cli('recap', '--all', '--json', ...args)).stdout);
  return { machine, herdr, store, ask, cli, cliRecap };
}

test('the watcher gives what a command would work out, and declines where the two could differ', async () => {
  const { machine, herdr, store, ask } = await world();
  const answer = await ask('recap', ALL);
  expect(texts(answer)).toContain('Fix the cart');
  expect(answer).toEqual(recap(store, ALL, answer.at));
  expect(await ask('fleet')).toEqual(fleet(store));

  const fromWatcher = await askWatcher(herdr.home, 'recap', ALL);
  // Once a later question has its answer, that one has been read from the store too.
  await ask('recap', ALL);
  promptedRun(herdr.store, { kind: 'transcript' }).prompt('Imported after the question', 'Done.');
  expect(texts(await fromWatcher(store))).toContain('Imported after the question');

  vi.stubEnv('CLAUDE_CONFIG_DIR', join(machine.home, 'other'));
  expect(await ask('fleet')).toBeUndefined();
});

test('a recap is marked read, names a wrong project, and outlasts a watcher that is stopped', async () => {
  const { herdr, cli, cliRecap } = await world();
  expect((await cli('recap', '--project', 'nowhere')).stderr).toContain("neither a project's name nor a folder");

  const watcher = await herdr.watcher();
  process.kill(watcher, 'SIGSTOP');
  const alone = await cliRecap().finally(() => process.kill(watcher, 'SIGCONT'));
  expect(texts(alone)).toContain('Fix the cart');

  expect(texts(await cliRecap('--mark-read'))).toEqual(texts(alone));
  expect(texts(await cliRecap())).not.toContain('Fix the cart');
});
