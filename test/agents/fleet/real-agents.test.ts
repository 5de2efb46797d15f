import { expect, onTestFinished, test } from 'vitest';
import { fleet, statusOfRun } from '#server/signals/fleet.ts';
import { selectRuns } from '#server/store/runs.ts';
import { configure } from '#test/server/signals/scripted-run.ts';
import { agentEnv } from '#test/support/agent-env.ts';
import { scratchUser } from '#test/support/cli.ts';
import { SCRIPTS, startProvider } from '#test/support/provider.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { addCapabilities } from './capabilities.ts';

const AGENTS = ['claude', 'codex', 'grok'];

/** Launches a real agent through `herdlens`, and looks at the fleet before each of its calls is answered. */
async function launch(agent, steps, config = '') {
  const user = scratchUser();
  configure(user.home, config);
  const store = scratchStore(user.home);
  const seen = [];
  const provider = await startProvider({
    script: ({ kind, index }) => {
      seen.push(...fleet(store));
      return kind === 'main' ? steps[index] : undefined;
    },
  });
  onTestFinished(() => provider.close());
  const { argv, env } = agentEnv({ agent, home: user.userHome, cwd: user.cwd, prompt: 'Do it', baseUrl: provider.url });
  const result = await user.run([...argv, ...addCapabilities(agent, user.userHome, user.cwd)], { env });
  const [run] = selectRuns(store, '');
  const calls = provider.requests.filter(({ kind }) => kind === 'main');
  return { user, store, result, seen, calls, status: statusOfRun(store, run) };
}

test.each(AGENTS)('%s: a healthy task raises no signal, and its context is taken apart', async (agent) => {
  const rounds = [3, 2, 1, 0].flatMap((left) => [
    { shell: `echo ${left} > left.txt` },
    { shell: `echo ${left} failed; exit ${left}` },
  ]);
  const { user, result, seen, status } = await launch(agent, [...rounds, ...SCRIPTS.edit]);
  expect(result.exitCode).toBe(0);
  expect(seen.length).toBeGreaterThan(5);
  expect([...seen, status].flatMap(({ signals }) => signals)).toEqual([]);
  expect(status.weather).toBe('sunny');
  expect((await user.json(['cache'])).misses).toEqual([]);

  const { tokens, parts } = await user.json(['context']);
  const names = (category) => parts.find((part) => part.category === category)?.items.map(({ name }) => name);
  expect(tokens).toBe(status.context.tokens);
  expect([names('prompts'), names('mcp')]).toEqual([['Do it'], ['notes']]);
  // Grok reads a folder's instructions only once the user has trusted it.
  if (agent !== 'grok') expect(names('memory')).toEqual([expect.stringMatching(/\/project\/(CLAUDE|AGENTS)\.md$/)]);
  expect((await user.json(['footprint'])).capabilities).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ kind: 'skill', name: 'tidy', eligibleSessions: 1, calls: 0 }),
      expect.objectContaining({ kind: 'mcp', name: 'notes', eligibleSessions: 1, calls: 0 }),
    ]),
  );
});

test.each(AGENTS)('%s: a loop is seen, and the hard stop is shown and not retried', async (agent) => {
  const failing = { shell: 'echo "1 failed in 0.$$s"; exit 1' };
  const dear = { shell: 'true', usage: { cacheRead: 20_000, output: 120_000 } };
  const config = '[budget]\nrun_usd = 0.6\nhard_stop = true\n';
  const { store, result, calls, status } = await launch(agent, [failing, failing, failing, failing, dear], config);

  expect(`${result.stdout}\n${result.stderr}`).toContain('and the budget is $0.60, so this call was not sent');
  expect(`${result.stdout}\n${result.stderr}`).not.toContain('{"type":"error"');
  expect(result.exitCode).toBe(1);
  expect(calls).toHaveLength(5);
  expect(store.value("SELECT count(*) FROM events WHERE kind = 'note' AND data ->> 'rule' = 'budget'")).toBe(1);
  expect(status.signals.map(({ kind }) => kind)).toEqual(['loop', 'budget']);
});
