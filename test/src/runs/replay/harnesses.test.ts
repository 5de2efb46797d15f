import { expect, test } from 'vitest';
import { codex } from '../../../../src/runs/replay/harnesses/codex.ts';

test.each([
  ['--profile review', true, '--profile review'],
  ['--profile review exec --ephemeral -', false, '--profile review'],
  ['exec --json review --uncommitted', false, '--json --uncommitted'],
  ['--yolo e -m e resume --last', false, '--yolo -m e'],
])("Codex's subcommand in `%s` is told from a flag's value", (line, isInteractive, settings) => {
  const args = line.split(' ');
  expect([codex.isInteractive(args), codex.settingsIn(args).join(' ')]).toEqual([isInteractive, settings]);
});
