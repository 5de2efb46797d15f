import { expect, test, vi } from 'vitest';
import { driver as codex } from '#server/agents/codex/rerun.ts';
import { askToFork } from '#src/replay/fork/fork.ts';
import { scratchDir, scratchHome } from '#test/support/scratch.ts';
import { writeFiles } from '#test/support/snapshots.ts';

test.each([
  ['--profile review', true, '--profile review'],
  ['--profile review exec --ephemeral -', false, '--profile review'],
  ['exec --json review --uncommitted', false, '--json --uncommitted'],
  ['--yolo e -m e resume --last', false, '--yolo -m e'],
])("Codex's subcommand in `%s` is told from a flag's value", (line, isInteractive, settings) => {
  const args = line.split(' ');
  expect([codex.isInteractive(args), codex.settingsIn(args).join(' ')]).toEqual([isInteractive, settings]);
});

test.each([
  ['keyring', { 'auth.json': '{}' }, {}, true],
  ['auto', {}, {}, true],
  ['auto', { 'auth.json': '{}' }, {}, false],
  ['file', {}, {}, false],
  ['keyring', {}, { CODEX_API_KEY: 'key' }, false],
])('a fork of Codex with its login in %s, %j and %j warns first: %s', async (store, files, variables, warns) => {
  const folder = writeFiles(scratchDir(), { 'config.toml': `cli_auth_credentials_store = "${store}"\n`, ...files });
  const run = { agent: 'codex', kind: 'launch', args: ['exec'], env: { CODEX_HOME: folder } };
  const recording = { run, driver: codex, args: run.args, turns: [], foreign: false, redact: (text) => text };
  const confirm = vi.fn(() => true);

  await askToFork({ recording, options: { home: scratchHome(), env: variables, confirm } }, []);

  const warning = expect.stringContaining(`Set cli_auth_credentials_store = "file" in ${folder}/config.toml`);
  expect(confirm.mock.calls).toEqual(warns ? [[warning, false]] : []);
});

const WRITES = '--sandbox workspace-write';

test.each([
  ['a trace', 'workspace-write', '', '-m x', `-m x ${WRITES}`, undefined],
  ['a trace', 'read-only', '', '', '--sandbox read-only', undefined],
  ['a trace', 'read-only', 'sandbox_mode = "danger-full-access"', '-s read-only', '--sandbox read-only', undefined],
  ['a trace', 'workspace-write', 'sandbox_mode = "danger-full-access"', '', WRITES, undefined],
  ['a trace', 'danger-full-access', 'sandbox_mode = "danger-full-access"', '--yolo', '', undefined],
  [
    'a trace',
    'danger-full-access',
    '',
    '--yolo --trust -p open --add-dir /',
    WRITES,
    'had no sandbox, but this one has',
  ],
  [
    'a trace',
    'workspace-write',
    '',
    '-csandbox_workspace_write.network_access=true -c a=1',
    `-c a=1 ${WRITES}`,
    undefined,
  ],
  ['a trace', 'workspace-write', 'sandbox_mode = "read-only"', '--full-auto', '', 'sets sandbox_mode = "read-only"'],
  ['a trace', 'workspace-write', 'default_permissions = ":read-only"', '', '', 'default_permissions = ":read-only"'],
  ['a trace', 'workspace-write', 'default_permissions = "mine"', '', '', undefined],
  ['a trace in place', 'workspace-write', '', '-s workspace-write', '', undefined],
  ['an own run', 'workspace-write', '', '-m x', `-m x ${WRITES}`, undefined],
  ['an own run', 'workspace-write', 'sandbox_mode = "read-only"', '', '', undefined],
  ['an own run', 'workspace-write', '', '--full-auto', '--full-auto', undefined],
  ['an own run', 'read-only', '', '', '', undefined],
])(
  '%s of Codex, recorded as %s, with the config `%s` and `%s`, gets `%s`',
  (whose, mode, config, line, flags, note) => {
    const sandbox = codex.sandbox({
      settings: line.split(' ').filter(Boolean),
      messages: [{ role: 'system', blocks: [{ type: 'text', text: `\`sandbox_mode\` is \`${mode}\`` }] }],
      folder: writeFiles(scratchDir(), { 'config.toml': config }),
      isForeign: whose.includes('trace'),
      isInPlace: whose.includes('in place'),
    });

    expect([sandbox.settings.join(' '), sandbox.note]).toEqual([flags, note && expect.stringContaining(note)]);
  },
);
