import { expect, test } from 'vitest';
import { checkUnrecordedTask } from './scenario.ts';

test('Copilot CLI is read from its files, and takes a task over', async () => {
  const user = await checkUnrecordedTask({
    id: 'copilot',
    headless: ['-p'],
    read: (path) => ({ name: 'view', input: { path } }),
    edit: (path, old_str, new_str) => ({ name: 'edit', input: { path, old_str, new_str } }),
  });
  expect((await user.json(['list'])).runs).toMatchObject([{ kind: 'transcript' }, { kind: 'transcript' }]);
});
