// Pi and Gemini CLI in the real Herdr, judged by the screen.
import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { shellQuote } from '#server/model/format.ts';
import { agentEnv, NEW_NODE } from '#test/support/agent-env.ts';
import { startGeminiProvider } from '#test/support/gemini-provider.ts';
import { eventually, realHerdr } from '#test/support/real-herdr.ts';

const READY = { pi: 'claude-sonnet', oldPi: 'claude-sonnet', gemini: 'Type your message' };
/** Slow enough for Herdr to see work. */
const answer = (text, input) => ({ text, delayMs: text.length * 100, usage: { input, output: 100 } });

async function started(agent, { integration = false, onNewNode = false } = {}) {
  let steps = [];
  const script = ({ kind }) => (kind === 'main' ? steps.shift() : undefined);
  const herdr = await realHerdr({ script, config: '\n[ui.toast]\ndelivery = "herdr"\n' });
  const provider = agent === 'gemini' ? await startGeminiProvider({ script }) : herdr.provider;
  onTestFinished(provider.close);
  const { home, env, write } = herdr.user;
  const { PATH: _path, ...own } = agentEnv({ agent, home, baseUrl: provider.url, interactive: true }).env;
  Object.assign(env, own, { PATH: `${home}/bin:${onNewNode ? `${dirname(NEW_NODE)}:` : ''}${env.PATH}` });
  write('.bashrc', `export PATH=${shellQuote(env.PATH)}\nPS1='$ '\n`);
  write('.config/herdlens/config.toml', '[notifications]\nmode = "all"\n');
  if (integration) {
    write('.pi/agent/extensions/.keep', '');
    expect(await herdr.herdr('integration', 'install', 'pi')).toMatchObject({ exitCode: 0 });
  }
  await herdr.herdlens('install', '--yes');
  await herdr.start();

  async function open(command, ready = READY[agent]) {
    await herdr.type(command);
    await herdr.sees(ready);
    // Herdr sees no work in an agent's first seconds.
    await eventually(async () =>
      expect((await herdr.panes()).find(({ focused }) => focused).agent_status).toBe('idle'),
    );
  }
  async function ask(prompt, ...answers) {
    steps = answers;
    await herdr.type(prompt);
  }
  const json = async (command) => JSON.parse((await herdr.herdlens(command, '--json')).stdout);
  const shows = (pattern) => herdr.sees(pattern, herdr.sidebar);
  const missed = async (id) => (await json('doctor')).checks.find(({ name }) => name === `${id} in Herdr`);
  const hasStatus = (...agents) => eventually(async () => expect((await json('status')).agents).toMatchObject(agents));
  return { ...herdr, open, ask, shows, missed, hasStatus };
}

test('two typed Pis in one folder are linked by the paths that Herdr reports, and follow /new', async () => {
  const { user, api, open, ask, type, sees, shows, panes, hasStatus, missed, invoke } = await started('pi', {
    integration: true,
  });
  await open('pi');
  await ask('Mend the cart', answer('Done.', 100_000));
  await shows(/10%\n.*(not recorded|no rec)/);
  expect((await panes())[0].agent_session.kind).toBe('path');
  const [first] = await panes();

  await api('tab.create', { cwd: user.cwd, focus: true });
  await sees(/│\$/);
  await open('pi --no-tools');
  await ask('Mend the till', answer('Mended the till.', 300_000));
  await api('pane.focus', { pane_id: first.pane_id });
  await sees(/\(pi\): done.*\n.*Mended the till/);
  await shows(/10%\n[\s\S]*30%\n/);
  await hasStatus({ agent: 'pi', link: 'transcript' }, { agent: 'pi', link: 'transcript' });

  await type('/new');
  await shows(/pi\n +(not recorded|no rec)/);
  await ask('Start again', answer('Done.', 500_000));
  await shows(/50%\n[\s\S]*30%\n/);
  expect(await missed('pi')).toBeUndefined();
  await invoke('relaunch');
  await sees('Without any flags that it had');
});

test('a launched Pi is linked and seen to work with no integration, and doctor asks for one', async () => {
  const { invoke, sees, ask, shows, hasStatus, missed } = await started('pi');
  await invoke('launch-pi');
  await sees(READY.pi);
  await ask('Mend the cart', answer('A slow answer, to be seen at work.', 100_000));
  await hasStatus({ agent: 'pi', link: 'recorded', state: 'working' });
  await shows(/10%\n +\$0\.30/);
  await invoke('mission-control');
  await sees(/pi.*\$0\.30/);
  expect(await missed('pi')).toMatchObject({ status: 'warn' });
});

test('a launched Pi that calls Google gets its badge from the transcript', async () => {
  const { user, open, type, shows } = await started('pi', { integration: true });
  const google = await startGeminiProvider({ script: [answer('Mended it.', 104_858)] });
  onTestFinished(google.close);
  const providers = { google: { baseUrl: `${google.url}/v1beta`, apiKey: 'fake' } };
  user.write('.pi/agent/models.json', JSON.stringify({ providers }));
  await open('herdlens pi --model google/gemini-2.5-pro', 'gemini-2.5-pro •');
  await type('Mend the cart');
  await shows(/10%\n +\$0\.13/);
});

test('the older Pi is linked by its folder', async () => {
  const { open, ask, shows } = await started('oldPi');
  await open('pi');
  await ask('Mend the cart', answer('Mended it.', 100_000));
  await shows(/10%\n.*(not recorded|no rec)/);
});

test('Gemini CLI gets a badge, a toast with the claim check, and a row in Mission Control', async () => {
  const { user, api, open, ask, sees, shows, invoke, missed } = await started('gemini');
  await open('gemini --yolo');
  await ask('Mend the cart', answer('Mended it, slowly enough.', 104_858));
  await shows(/10%\n +\$0\.13/);

  const failing = { shell: 'npm test', usage: { input: 1000, output: 10 } };
  await ask('Test it', failing, answer('It works. All tests pass.', 104_858));
  await api('tab.create', { cwd: user.cwd, focus: true });
  await sees(/\(gemini\): .*\n.*npm test/);
  await invoke('mission-control');
  await sees(/▶.*gemini.*\$0\.27/);
  expect(await missed('gemini')).toBeUndefined();
});

test("on Node 24, Gemini CLI gets its badge with doctor's remedy", async () => {
  const { open, type, ask, shows, missed } = await started('gemini', { onNewNode: true });
  await type(/alias [^"]*/.exec(JSON.stringify(await missed('gemini')))[0]);
  await open('gemini');
  await ask('Mend the cart', answer('Mended it, slowly enough.', 104_858));
  await shows(/10%\n +\$0\.13/);
});
