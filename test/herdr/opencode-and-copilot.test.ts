// OpenCode and Copilot CLI in the real Herdr, judged by its screen.
import { expect, test } from 'vitest';
import { agentEnv } from '#test/support/agent-env.ts';
import { eventually, realHerdr } from '#test/support/real-herdr.ts';

const READY = { opencode: /Ask anything/, copilot: /\? help/ };
const TESTS = 'echo "1 failed"; exit 1';

/** Each answer takes long enough for Herdr to see work. The prompt "Test it" ends in a false claim. */
function script({ kind, index, history }) {
  if (kind !== 'main') return undefined;
  const usage = { input: 50_000, output: 100 };
  if (!JSON.stringify(history).includes('Test it')) return { text: 'All done here.', delayMs: 700, usage };
  return [
    { shell: 'npm test', usage },
    { text: 'All tests pass.', delayMs: 700, usage },
  ][index];
}

async function started(agent: keyof typeof READY, { hasIntegration = false } = {}) {
  const herdr = await realHerdr({ script, config: '\n[ui.toast]\ndelivery = "herdr"\n' });
  const { user, provider } = herdr;
  const { env } = agentEnv({ agent, home: user.home, cwd: user.cwd, baseUrl: provider.url, interactive: true });
  Object.assign(user.env, env, { PATH: user.env.PATH });
  user.write(`${user.cwd}/package.json`, JSON.stringify({ scripts: { test: TESTS } }));
  if (hasIntegration) expect(await herdr.herdr('integration', 'install', agent)).toMatchObject({ exitCode: 0 });
  await herdr.herdlens('install', '--yes');
  await herdr.start();

  async function ask(prompt: string) {
    await herdr.sees(READY[agent]);
    await herdr.type(prompt);
    await herdr.sees('All done here.');
  }
  const json = async (...args: string[]) => JSON.parse((await herdr.herdlens(...args, '--json')).stdout);
  const link = async () => (await json('doctor')).checks.find(({ name }) => name.startsWith('pane ')).detail;
  return { ...herdr, ask, json, link, shows: (pattern: RegExp) => herdr.sees(pattern, herdr.sidebar) };
}

test.each([
  ['opencode', false, /5%\n/],
  ['opencode', true, /5%\n/],
  ['copilot', false, /39%\n/],
  ['copilot', true, /39%\n/],
] as const)('a typed %s has a badge, a row and a toast (integration: %s)', async (agent, hasIntegration, context) => {
  const { api, panes, type, ask, sees, screen, shows, json, link, invoke } = await started(agent, { hasIntegration });
  await type(agent);
  await ask('Mend the cart');
  await shows(context);
  await shows(/\$0\.15.*(not recorded|no rec)/);
  expect(await link()).toContain(hasIntegration ? 'the session that it or Herdr names' : 'the one session that fits');
  expect((await json('doctor')).checks).toContainEqual(expect.objectContaining({ name: `${agent} in Herdr` }));

  const [{ pane_id }] = await panes();
  await eventually(async () => expect((await panes())[0].agent_status).toBe('idle'));
  await api('tab.create', { focus: true });
  await api('agent.prompt', { target: pane_id, text: 'Test it' });
  await sees(new RegExp(`│● .*\\(${agent}\\): says pass, failed.*\n.*the last .npm test. failed`));
  const isUnverified = { agent, signals: [{ kind: 'unverified' }] };
  await eventually(async () => expect((await json('status')).agents).toMatchObject([isUnverified]));
  await invoke('mission-control');
  await sees(new RegExp(`▶.*${agent}.*\\$0\\.45[^]*h hand off`));
  expect((await screen()).includes('r relaunch recorded')).toBe(agent === 'opencode');
});

test("OpenCode's key launches it recorded, and its pane follows /new", async () => {
  const { press, type, ask, shows, json, link } = await started('opencode');
  await press('O');
  await ask('Mend the cart');
  await shows(/5%\n +\$0\.\d+ · now/);
  expect(await link()).toContain('is recorded');
  const [{ sessionId }] = (await json('status')).agents;

  await type('/new');
  await ask('Mend the till');
  await eventually(async () => expect((await json('status')).agents[0].sessionId).not.toBe(sessionId));
  await eventually(async () => expect((await json('list')).runs).toMatchObject([{ kind: 'launch', turns: 4 }]));
});

test('Copilot CLI, started from Quick Start, gets its badge, and can hand its task to OpenCode', async () => {
  const { user, invoke, sees, screen, keys, ask, shows, json } = await started('copilot');
  user.write('.config/opencode/opencode.json', '{}');
  user.write('.local/share/opencode/log/.keep', '');
  await invoke('quick-start');
  await sees(/Copilot CLI +read from its own files/);
  await eventually(async () => {
    const isChosen = /▶ Launch GitHub Copilot/.test(await screen());
    await keys(isChosen ? 'Enter' : 'Down');
    expect(isChosen).toBe(true);
  });
  await ask('Mend the cart');
  await shows(/39%\n +\$0\.15/);
  expect((await json('list')).runs).toMatchObject([{ kind: 'transcript' }]);

  await invoke('mission-control');
  await sees('h hand off');
  await keys('h');
  // Its two folders are one account.
  await sees(/ OpenCode +│/);
});
