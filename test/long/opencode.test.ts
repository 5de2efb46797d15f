// The real OpenCode, as people use it: in its own screen, over several prompts, and with other providers.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { selectTurns } from '#server/store/turns.ts';
import { OPENCODE } from '#test/agents/more/opencode.ts';
import { agentUser } from '#test/agents/more/scenario.ts';
import { REPRODUCED } from '#test/agents/replay/session.ts';
import { HERDLENS } from '#test/support/cli.ts';
import { startGeminiProvider } from '#test/support/gemini-provider.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { openShell } from '#test/support/tmux.ts';

vi.setConfig({ testTimeout: 400_000 });

function byPrompt({ kind, index, history, tools }) {
  const word = [...JSON.stringify(history).matchAll(/Add (apples|pears|plums)/g)].at(-1)?.[1];
  if (kind !== 'main') return undefined;
  if (tools.length === 0) return { text: 'So far, fruit.' };
  return [{ shell: `echo ${word} >> list.txt` }, { text: `Listed ${word}.` }][index];
}

test('a typed `opencode` is recorded through shell-init, replays prompt by prompt, and forks', async () => {
  const user = await agentUser(OPENCODE, byPrompt);
  const { type, sees } = await openShell(user);
  await type(`eval "$(${HERDLENS} shell-init bash)"`);
  await type('opencode');
  await sees('Ask anything');
  await type('Add apples');
  await sees('Listed apples.');
  appendFileSync(join(user.cwd, 'list.txt'), 'by hand\n');
  await type('Add pears');
  await sees('Listed pears.');
  await type('/compact');
  await sees('So far, fruit.');
  await type('/exit');
  await sees(/shell> *\n*$/);

  const { runs } = await user.json(['list']);
  expect(runs).toMatchObject([{ kind: 'launch', agent: 'opencode' }]);
  const { prompts } = await user.json(['show', runs[0].id]);
  expect(prompts).toMatchObject([{ text: 'Add apples' }, { text: 'Add pears', reply: 'Listed pears.' }]);
  const sides = selectTurns(scratchStore(user.home), "WHERE lane = 'side' ORDER BY id");
  expect(sides.map(({ lane }) => lane.label)).toEqual(['title', 'compaction']);

  const replayed = await user.json(['replay', runs[0].id, '--keep']);
  expect(replayed).toMatchObject(REPRODUCED);
  expect(readFileSync(join(replayed.workspace, 'list.txt'), 'utf8')).toBe('apples\nby hand\npears\n');

  const forked = await user.json(['fork', runs[0].id, '--from', 'p2', '--prompt', 'Add plums', '--keep', '--yes']);
  expect(readFileSync(join(forked.workspace, 'list.txt'), 'utf8')).toBe('apples\nby hand\nplums\n');
  expect(JSON.stringify(user.provider.requests.at(-1).body.messages)).toContain('Listed apples.');
});

test('a provider of another API passes through a recorded OpenCode, and is counted from the database', async () => {
  const user = await agentUser(OPENCODE, [{ text: 'Hello.', usage: { input: 500, output: 5 } }]);
  const google = await startGeminiProvider({ script: [{ text: 'Hello too.', usage: { input: 7000, output: 70 } }] });
  onTestFinished(google.close);
  const options = { baseURL: `${google.url}/v1beta`, apiKey: 'fake' };
  writeFileSync(join(user.cwd, 'opencode.json'), JSON.stringify({ provider: { google: { options } } }));

  await user.run(['opencode', 'run', '--title', 'Greetings', 'Hello']);
  const { stdout } = await user.run(['opencode', 'run', '--continue', '-m', 'google/gemini-2.5-pro', 'Again']);

  expect(stdout).toContain('Hello too.');
  expect((await user.json(['usage'])).totals).toMatchObject({ turns: 2, ...(await user.ccusage()), input: 7500 });
});
