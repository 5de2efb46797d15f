import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentUser, REPRODUCED } from '../agents/replay/session.ts';

test('Codex from a trusted folder writes in the scratch copy of somebody with no config, unless they forbid it', async () => {
  const [sender, reader] = [agentUser('codex'), agentUser('codex')];
  const [sendersConfig, readersConfig] = [sender, reader].map(({ userHome }) => join(userHome, '.codex/config.toml'));
  writeFileSync(sendersConfig, readFileSync(sendersConfig, 'utf8').replace(/^sandbox_mode.*\n/m, ''));
  rmSync(readersConfig);
  const { runId } = await sender.record('child');
  const file = join(sender.root, 'bug.herdlens');
  await sender.json(['export', runId, '-o', file, '--fs']);
  await reader.json(['import', file]);

  expect(await reader.json(['replay', runId, '--yes'])).toMatchObject(REPRODUCED);
  await reader.provide('child');
  const compare = ['compare', runId, '--yes', '--models', 'gpt-5.5', '--verify', 'test -f child.txt'];
  expect((await reader.json(compare)).results).toMatchObject([{ verdict: 'pass', insertions: 1 }]);

  writeFileSync(readersConfig, 'sandbox_mode = "read-only"\n');
  const named = expect.stringContaining(`${readersConfig} sets sandbox_mode = "read-only"`);
  expect((await reader.json(compare)).results).toMatchObject([
    { verdict: 'fail', insertions: 0, notes: expect.arrayContaining([named]) },
  ]);
});

test('a headless Claude Code that its settings let write does so for somebody with no settings', async () => {
  const [sender, reader] = [agentUser('claude'), agentUser('claude')];
  rmSync(join(reader.userHome, '.claude/settings.json'));
  const write = { tool: { name: 'Write', input: { file_path: join(sender.cwd, 'note.txt'), content: 'hello' } } };
  const { runId } = await sender.record([write, { text: 'Written.' }], ['-p', 'Write a note']);
  const file = join(sender.root, 'bug.herdlens');
  await sender.json(['export', runId, '-o', file, '--fs']);
  await reader.json(['import', file]);

  const result = await reader.json(['replay', runId, '--yes', '--keep']);

  expect(result).toMatchObject(REPRODUCED);
  expect(readFileSync(join(result.workspace, 'note.txt'), 'utf8')).toBe('hello');
});
