import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { homeAt } from '#server/config/home.ts';
import { shellQuote } from '#server/model/format.ts';
import { shimPath } from '#src/setup/shim.ts';
import { openTerminal, sees } from '#test/agents/setup/terminal.ts';
import { agentEnv } from '#test/support/agent-env.ts';
import { HERDLENS, scratchUser } from '#test/support/cli.ts';
import { startProvider } from '#test/support/provider.ts';
import { scratchStore } from '#test/support/scratch.ts';
import { seedRun } from '#test/support/seed.ts';

const RC = { bash: '.bashrc', zsh: '.zshrc', fish: '.config/fish/config.fish' };

function shellUser(shell, rc = '') {
  const user = scratchUser();
  user.env.HERDLENS_HOME = join(user.root, "o'brien $lens");
  const rcFile = join(user.userHome, RC[shell]);
  mkdirSync(dirname(rcFile), { recursive: true });
  // Without this folder, fish starts reading every manual page in the background.
  mkdirSync(join(user.userHome, '.local/share/fish/generated_completions'), { recursive: true });
  writeFileSync(rcFile, rc);
  const typed = (line) =>
    execa(shell, ['-i', '-c', line], {
      cwd: user.cwd,
      env: user.env,
      extendEnv: false,
      stdin: 'ignore',
      detached: true,
      reject: false,
    });
  const turns = async () => (await user.json(['list'])).runs.map((run) => run.turns);
  return { ...user, rcFile, typed, turns };
}

async function withAgent(user, agent, script) {
  const provider = await startProvider({ script });
  onTestFinished(provider.close);
  const { argv, env } = agentEnv({ agent, home: user.userHome, prompt: 'Hi', baseUrl: provider.url });
  Object.assign(user.env, env);
  return argv;
}

describe.each(Object.keys(RC))('%s', (shell) => {
  test('a typed claude is recorded, unless it calls no model or herdlens is off', async () => {
    const user = shellUser(shell, '# mine\n');
    await withAgent(user, 'claude', [{ text: 'Hello there.' }]);
    await user.json(['shell-init', shell, '--yes']);

    const { stdout } = await user.typed(
      `claude -p "it's me"; claude --version; HERDLENS_OFF=1 claude -p Hi; herdlens --version`,
    );

    expect(stdout).toMatch(/Hello there.\n.*Claude Code.*\nHello there.\n\d+\.\d+/);
    // The one that herdlens was off for is known only from its transcript.
    expect((await user.json(['list'])).runs).toMatchObject([
      { kind: 'transcript', turns: 1 },
      { kind: 'launch', turns: 1 },
    ]);
    await user.json(['shell-init', '--remove', '--yes']);
    expect(readFileSync(user.rcFile, 'utf8')).toBe('# mine\n');
  });

  test.each(['codex', 'grok'])('a typed %s is recorded too', async (agent) => {
    const user = shellUser(shell);
    const argv = await withAgent(user, agent, [{ text: 'Hello there.' }]);
    await user.json(['shell-init', shell, '--yes']);

    expect(await user.typed(argv.join(' '))).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining('Hello there.'),
    });

    expect((await user.json(['list'])).runs).toMatchObject([{ agent, exitCode: 0, gaps: 0 }]);
    expect((await user.turns())[0]).toBeGreaterThan(0);
  });

  test("the user's alias and function are kept, and agents still start once herdlens is gone", async () => {
    const own = shell === 'fish' ? 'function grok; echo my grok; end' : 'grok() { echo my grok; }';
    const user = shellUser(shell, `alias codex='codex --mine'\n${own}\n`);
    writeFileSync(join(user.root, 'claude'), '#!/bin/sh\necho "bare claude $1"\n', { mode: 0o755 });
    writeFileSync(join(user.root, 'codex'), '#!/bin/sh\necho "bare codex $1"\n', { mode: 0o755 });
    user.env.PATH = `${user.root}:${user.env.PATH}`;
    const { notes } = await user.json(['shell-init', shell, '--yes']);
    const shim = shimPath({ dataDir: user.env.HERDLENS_HOME }, 'herdlens');
    writeFileSync(shim, readFileSync(shim, 'utf8').replaceAll(HERDLENS, '/gone'));

    const { stdout, stderr } = await user.typed('claude "a b"; codex; grok; rm -r "$HERDLENS_HOME/shim"; claude c');

    expect(stdout).toBe('bare claude a b\nbare codex --mine\nmy grok\nbare claude c');
    expect(stderr).toContain('herdlens has moved or is gone');
    expect(notes.join()).toMatch(/Your own `codex`.*Your own `grok`/);
  });

  test('Tab completes commands, subcommands, flags, their values, runs, prompts and files', async () => {
    const user = shellUser(shell);
    const script = join(user.root, 'completion');
    writeFileSync(script, (await user.run(['completion', shell])).stdout);
    writeFileSync(join(user.cwd, 'unique-file.txt'), '');
    const real = `[ "$1" = complete ] && exec ${shellQuote(process.execPath, HERDLENS)} "$@"`;
    writeFileSync(join(user.root, 'herdlens'), `#!/bin/sh\n${real}\necho "ran: $*"\n`, { mode: 0o755 });
    const store = scratchStore(homeAt(user.env.HERDLENS_HOME));
    const prompt = (text) => ({ input: [{ role: 'user', blocks: [{ type: 'text', text }] }] });
    const older = seedRun(store, { id: 'run_a1b2c3d4e5f6', project: user.cwd, startedAt: Date.now() - 60_000 });
    for (let n = 1; n <= 10; n++) older.turn(prompt(`Step ${n}: $(touch expanded)`));
    older.end();
    seedRun(store, { id: 'run_f6e5d4c3b2a1', project: user.cwd }).turn(prompt('Mend the cart'));
    const prelude = { bash: '', zsh: 'autoload -U compinit; compinit -u -D', fish: '' }[shell];
    writeFileSync(user.rcFile, `${prelude}\nsource ${script}\necho ready\n`);
    const terminal = openTerminal([shell, '-i'], {
      cwd: user.cwd,
      env: { ...user.env, PATH: `${user.root}:${user.env.PATH}` },
    });
    await sees(terminal, /ready/);

    const LINES = {
      'system-pr\t': 'system-prompt',
      'hub sto\t': 'hub stop',
      'usage --json --timez\t': 'usage --json --timezone',
      'usage --by proj\t': 'usage --by project',
      'show run_a\t': 'show run_a1b2c3d4e5f6',
      'footprint run_f\t': 'footprint run_f6e5d4c3b2a1',
      'undo p\t': 'undo p1',
      'fork last --from p\t': 'fork last --from p1',
      'shell-init fi\t': 'shell-init fish',
      'record exec -- uniq\t': 'record exec -- unique-file.txt',
    };
    for (const [keys, line] of Object.entries(LINES)) {
      terminal.type(`herdlens ${keys}\r`);
      await sees(terminal, `ran: ${line}\n`);
    }
    terminal.type('herdlens diff run_a1 p1\t\t');
    await sees(terminal, 'p10');
    expect(readdirSync(user.cwd)).not.toContain('expanded');
  });
});

test('a claude that a recorded agent starts through the same functions is not wrapped again', async () => {
  const user = shellUser('bash');
  const isNested = (turn) => JSON.stringify(turn.body.messages[0]).includes('inner task');
  const outer = [
    { shell: 'bash -i -c \'type -t claude; claude -p "inner"" task"\' </dev/null' },
    { text: 'Outer done.' },
  ];
  await withAgent(user, 'claude', (turn) => (isNested(turn) ? { text: 'Inner done.' } : outer[turn.index]));
  await user.json(['shell-init', 'bash', '--yes']);

  expect((await user.typed('claude -p Hi')).stdout).toBe('Outer done.');
  expect(await user.turns()).toEqual([3]);
});

test('in a pipe, shell-init prints the functions and changes no file', async () => {
  const user = shellUser('bash');
  const { stdout } = await user.typed(`eval "$('${process.execPath}' '${HERDLENS}' shell-init bash)"; type -t codex`);
  expect(stdout).toBe('function');
  expect(readFileSync(user.rcFile, 'utf8')).toBe('');
});
