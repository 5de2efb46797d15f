// Runs the daily commands once, on a small history, so that V8's code for them can be saved: see code-cache.ts.
// Compiling every function instead would give a cache that takes half as long to load as it saves.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const COMMANDS = [
  'usage --by session',
  'usage --by branch',
  'list --all',
  'recap --all --since 2020-01-01',
  'status',
  'search the --all',
  'waste --since 2020-01-01',
  'import',
  'top',
];

export function compileAhead() {
  for (const name of ['herdlens', 'plugin']) {
    renameSync(`dist/${name}.js`, `dist/${name}.main.js`);
    cpSync('dist/cached.js', `dist/${name}.js`);
  }
  rmSync('dist/cached.js');

  const home = mkdtempSync(join(tmpdir(), 'herdlens-build-'));
  cpSync('fixtures/transcripts/claude-subagents', join(home, '.claude'), { recursive: true });
  const run = (command, env, stderr = 'inherit') =>
    spawnSync(process.execPath, [resolve('dist/herdlens.js'), ...command.split(' ')], {
      cwd: home,
      env: { PATH: process.env.PATH, HOME: home, HERDLENS_HOME: join(home, 'lens'), ...env },
      stdio: ['ignore', 'ignore', stderr],
    });
  // Most commands find nothing new to import, and should not have to load the code for that.
  run('import');
  for (const command of COMMANDS) run(command, { HERDLENS_BUILDING: '1' });
  // With nothing on the PATH, the launcher stops at finding no agent.
  run('claude', { HERDLENS_BUILDING: '1', PATH: home }, 'ignore');
  rmSync(home, { recursive: true });
}
