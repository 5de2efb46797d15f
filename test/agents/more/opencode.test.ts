import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openDatabase } from '#server/store/sqlite.ts';
import { selectTurns } from '#server/store/turns.ts';
import { CHILD_MARK } from '#test/support/provider/turn.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { REPRODUCED } from '../replay/session.ts';
import { OPENCODE, subagentCall } from './opencode.ts';
import { agentUser, checkUnrecordedTask } from './scenario.ts';

test('OpenCode is read from its database, and takes a task over', async () => {
  await checkUnrecordedTask(OPENCODE);
});

test('`herdlens opencode` gives one turn for each call, and a replay that leaves no session behind', async () => {
  const script = [
    { shell: 'echo hi > hi.txt' },
    subagentCall(`${CHILD_MARK} Write child.txt.`),
    { text: 'Both written.' },
  ];
  const user = await agentUser(OPENCODE, script);
  expect(await user.run(['opencode', 'run', 'Write two files'])).toMatchObject({ exitCode: 0 });

  const { totals } = await user.json(['usage']);
  const turns = selectTurns(scratchStore(user.home), 'ORDER BY lane, id');
  const database = openDatabase(join(user.userHome, '.local/share/opencode/opencode.db'), 0, { readOnly: true });
  const sessions = () => database.column('SELECT id FROM session ORDER BY time_created');
  const [sessionId, child] = sessions();
  const lanes = [
    ...Array(3).fill({ kind: 'main' }),
    { kind: 'side', label: 'title' },
    ...Array(2).fill({ kind: 'subagent', id: child }),
  ];
  expect(turns).toMatchObject(lanes.map((lane) => ({ lane, sessionId, source: 'wire' })));
  expect(totals.turns).toBe(user.provider.requests.length);

  await user.provider.close();
  expect(await user.json(['replay', 'last'])).toMatchObject(REPRODUCED);
  expect(sessions()).toEqual([sessionId, child]);
  database.close();
});
