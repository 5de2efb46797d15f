import { expect, test } from 'vitest';
import { scratchUser } from '#test/support/cli.ts';

test('`install --choose --json` lists what the pane would, with no terminal', async () => {
  const { items } = await scratchUser().json(['install', '--choose']);
  expect(items).toContainEqual({ label: 'Doctor', detail: 'check everything' });
});
