import { expect, test, vi } from 'vitest';
import { turnsOfRun } from '#server/store/turns.ts';
import { compare } from '#src/replay/compare/compare.ts';
import { describeDropped } from '#src/replay/player/dropped.ts';
import { EMPTY_HISTORY } from '#src/replay/player/history.ts';
import { callsOf } from '#src/replay/player/tool-calls.ts';
import { promptsFrom } from '#src/replay/rerun/prompt-list.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';
import { programUser } from './program.ts';

test('compare names its models and its number of runs, and says that it spends money', async () => {
  const user = programUser();
  const { runId } = await user.record([{ text: 'Done.' }]);
  const confirm = vi.fn(() => false);
  const { home, cwd, env } = user;
  const models = ['gpt-5.5', 'gpt-5.4'];

  await expect(compare({ home, cwd, env, run: runId, models, repeat: 3, confirm })).rejects.toThrow('Nothing was run');

  expect(confirm.mock.lastCall[0]).toContain(
    'That is 6 live runs, 3 each on gpt-5.5 and gpt-5.4, and will spend money.',
  );
});

test("settings that only one vendor's models have are not worth a remark", () => {
  const own = ['setting:text.verbosity', 'setting:reasoning.context'];
  expect(describeDropped(own)).toBeUndefined();
  expect(describeDropped([...own, 'thinking'])).toBe('The model did not get the earlier thinking.');
});

test('a title that comes as a tool call is not among the calls that run again, but a command in any lane is', () => {
  const answer = (kind, name, input) => ({
    turn: { outcome: 'done' },
    request: { lane: { kind } },
    reply: { blocks: [{ type: 'tool-call', id: name, name, input }] },
  });
  const turns = [
    answer('side', 'session_title', { session_title: 'Cart' }),
    answer('side', 'Bash', { command: 'ls' }),
    answer('main', 'deploy', {}),
  ];
  expect(callsOf(turns).map(({ name }) => name)).toEqual(['Bash', 'deploy']);
});

test("a case leaves out the prompts after the model's last answer, unless it has no others", () => {
  const store = scratchStore();
  const run = seedRun(store);
  for (const text of ['Round it', 'Go on', 'Over the limit'])
    run.turn({ input: [{ role: 'user', blocks: [{ type: 'text', text }] }] });
  const turns = turnsOfRun(store, run.id).map((turn, index) => ({
    turn: { ...turn, outcome: index === 1 ? 'done' : 'error' },
    request: { lane: turn.lane, history: EMPTY_HISTORY },
    reply: { complete: false },
  }));
  const context = { store, recording: { run, driver: {}, turns } };

  expect(promptsFrom(context, 0)).toEqual(['Round it', 'Go on']);
  expect(promptsFrom(context, turns[2].turn.seq)).toEqual(['Over the limit']);
});
