import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { offerHandoff } from '#server/signals/quota-left.ts';
import { promptedRun } from '#test/support/prompts.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { userWithAgent } from '#test/support/stand-in-agent.ts';

function userWithTask(fields = {}) {
  const user = userWithAgent('printf "%s\\n" "$PWD" "account=$CLAUDE_CONFIG_DIR" "$@"; exit 7');
  const run = promptedRun(scratchStore(user.home), { project: user.cwd, cwd: user.cwd, ...fields });
  run.prompt('Fix the cart', 'Half done.');
  run.end();
  return { user, run };
}

test("a profile's account and arguments are used, in the run's folder, and the new run points to the old", async () => {
  const { user, run } = userWithTask();
  mkdirSync(join(user.userHome, '.claude-work'));
  const profile = '[profiles.work]\nagent = "claude"\nargs = ["--model", "opus"]\naccount = "work"\nworktree = true\n';
  writeFileSync(join(user.home.configDir, 'config.toml'), profile);
  const { brief } = await user.json(['handoff', '--print']);

  const args = ['handoff', run.id, '--to', 'work', '--json', '--', '--verbose'];
  const { stdout, stderr, exitCode } = await user.run(args, { cwd: user.userHome });

  expect(stderr).toContain(`${user.cwd}\naccount=${user.userHome}/.claude-work\n`);
  expect(stderr).toContain(`--model\nopus\n--verbose\n--\n${brief}`);
  expect([exitCode, JSON.parse(stdout).exitCode]).toEqual([7, 7]);
  expect(await user.json(['show', JSON.parse(stdout).runId])).toMatchObject({ kind: 'launch', parent: run.id });
  expect((await user.run(['list'])).stdout).toContain(`hand-off of ${run.id}`);
});

test('an agent that cannot be recorded takes the task over all the same, and leaves no empty run', async () => {
  const { user, run } = userWithTask();
  const { stdout, stderr } = await user.run(['handoff', '--to', 'claude', '--json'], {
    env: { CLAUDE_CODE_USE_BEDROCK: '1' },
  });

  expect(stderr).toMatch(/starts unrecorded.*Fix the cart/s);
  expect(JSON.parse(stdout)).toMatchObject({ runId: null, exitCode: 7 });
  expect((await user.json(['list'])).runs).toMatchObject([{ id: run.id }]);
});

test.for([
  [{}, [], /--to codex/],
  [{}, ['--to', 'cloud'], /Use claude, codex/],
  [{}, ['--to', 'codex', '--account', 'none'], /Sign in to it first/],
  [{}, ['extra', '--to', 'codex'], /Put -- before "extra"/],
  [{ cwd: '/srv/gone' }, ['--to', 'codex'], /is gone, so nothing was started/],
  [{ kind: 'fork', parent: { runId: 'run_abcdef', seq: 3, model: null } }, ['--to', 'codex'], /handoff run_abcdef/],
])('%j with %j starts nothing, and says what to do', async ([fields, args, message]) => {
  const { user, run } = userWithTask(fields);
  expect((await user.json(['handoff', run.id, ...args])).error.message).toMatch(message);
});

test('a full quota offers the account with most left, and names none without a reading', () => {
  const card = (agent, account, ...windows) => ({ agent, account, readAt: windows.length ? 1 : null, windows });
  const run = { id: 'run_1', agent: 'claude', account: 'default' };
  const cards = [
    card('claude', 'default', { used: 1 }),
    card('grok', 'default'),
    card('codex', 'default', { used: 0.1 }, { used: 1 }),
  ];

  expect(offerHandoff(run, cards)).toContain('--to AGENT');
  cards.push(card('codex', 'team', { used: 0.4 }));
  expect(offerHandoff(run, cards)).toBe(
    'Codex (team) has 60% left: `herdlens handoff run_1 --to codex --account team`.',
  );
  cards.push(card('claude', 'work', { used: 1, hasReset: true }, { used: 0.2 }));
  expect(offerHandoff(run, cards)).toContain('Claude Code (work) has 80% left');
});
