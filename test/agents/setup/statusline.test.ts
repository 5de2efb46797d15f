import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { quotaCards } from '#server/ledger/quota.ts';
import { agentEnv } from '#test/support/agent-env.ts';
import { scratchUser } from '#test/support/cli.ts';
import { eventually } from '#test/support/herdr/watched.ts';
import { startProvider } from '#test/support/provider.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { openTerminal, sees } from './terminal.ts';

test("an unrecorded Claude on a subscription shows the user's own line, and its quota reaches the store", async () => {
  const reset = Math.floor(Date.now() / 1000) + 3600;
  const limits = {
    status: 'allowed',
    '5h-utilization': 0.42,
    '5h-reset': reset,
    '7d-utilization': 0.1,
    '7d-reset': reset + 86_400,
  };
  const headers = Object.fromEntries(
    Object.entries(limits).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, String(value)]),
  );
  const provider = await startProvider({ script: [{ text: 'Hello there.', headers }] });
  onTestFinished(provider.close);
  const user = scratchUser();
  const { argv, env } = agentEnv({
    agent: 'claude',
    home: user.userHome,
    cwd: user.cwd,
    baseUrl: provider.url,
    interactive: true,
    prompt: 'Hi',
  });
  const { ANTHROPIC_API_KEY, ...subscriber } = { ...user.env, ...env, CLAUDE_CODE_OAUTH_TOKEN: 'made-up' };
  const settings = join(user.userHome, '.claude/settings.json');
  const command = `grep -o '"five_hour":{"used_percentage":[0-9]*' | sed 's/.*:/my line has /'`;
  writeFileSync(settings, JSON.stringify({ statusLine: { type: 'command', command } }));
  await user.json(['install', 'statusline', '--yes']);

  const terminal = openTerminal(argv, { cwd: user.cwd, env: subscriber });

  await sees(terminal, /Hello there.*my line has 42/s);
  const store = scratchStore(user.home);
  const windows = [
    { minutes: 300, used: 0.42, resetsAt: reset * 1000 },
    { minutes: 10_080, used: 0.1 },
  ];
  await eventually(() =>
    expect(quotaCards(store)[0]).toMatchObject({ agent: 'claude', account: 'default', source: 'statusline', windows }),
  );
  await user.json(['install', 'statusline', '--remove', '--yes']);
  expect(JSON.parse(readFileSync(settings, 'utf8')).statusLine).toEqual({ type: 'command', command });
});
