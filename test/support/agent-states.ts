// A real interactive agent in a terminal with no Herdr, and what herdlens says of it.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, vi } from 'vitest';
import { readState } from '#server/agents/state-files.ts';
import { shellQuote } from '#server/model/format.ts';
import { asObject } from '#server/model/json.ts';
import { fleet } from '#server/signals/fleet.ts';
import { agentEnv } from './agent-env.ts';
import { HERDLENS, scratchUser } from './cli.ts';
import { endProcess } from './herdr/processes.ts';
import { startProvider } from './provider.ts';
import { scratchStore } from './scratch.ts';
import { openShell } from './tmux.ts';

const reset = String(Math.floor(Date.now() / 1000) + 7200);
const refusal = (type, message) => ({ type: 'error', error: { type, message } });
export const NO_CREDIT = { status: 400, body: refusal('invalid_request_error', 'Your credit balance is too low.') };

/** A plain Codex leaves a background server and its updater running. */
async function stopCodexServer(home) {
  for (const name of ['daemon-updater.pid', 'daemon.pid']) {
    const { pid } = asObject(readState(join(home, '.codex/app-server-daemon', name)));
    if (typeof pid === 'number') await endProcess(pid, 'SIGKILL');
  }
}

/** `start` takes away the leave to run every command, and returns the command line. */
export const AGENTS = {
  claude: {
    start(home, env) {
      writeFileSync(join(home, '.claude/settings.json'), '{"permissions":{"allow":["Bash(sleep:*)"]}}');
      Object.assign(env, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'sk-ant-oat01-fake' });
      return ['claude', '--permission-mode', 'default'];
    },
    ready: 'manual mode on',
    stop: 'Escape',
    options: { yes: /(\d)\. Yes\s/, no: /(\d)\. No\s/ },
    quota: {
      headers: {
        'anthropic-ratelimit-unified-status': 'rejected',
        'anthropic-ratelimit-unified-reset': reset,
        'anthropic-ratelimit-unified-representative-claim': 'five_hour',
        'anthropic-ratelimit-unified-5h-utilization': '1.0',
        'anthropic-ratelimit-unified-5h-reset': reset,
      },
    },
  },
  codex: {
    start(home) {
      const config = join(home, '.codex/config.toml');
      writeFileSync(config, readFileSync(config, 'utf8').replace('"never"', '"on-request"'));
      mkdirSync(join(home, '.codex/rules'));
      writeFileSync(join(home, '.codex/rules/default.rules'), 'prefix_rule(pattern=["rm"], decision="prompt")\n');
      onTestFinished(() => stopCodexServer(home));
      return ['codex'];
    },
    ready: 'Ask Codex to do anything',
    stop: 'Escape',
    options: { yes: /(\d)\. Yes, proceed/, no: /(\d)\. No, and tell/ },
    quota: { body: refusal('usage_limit_reached', 'The usage limit has been reached') },
  },
  grok: {
    start: () => ['grok'],
    ready: '❯',
    stop: 'C-c',
    options: { yes: /(\d) \(.\) Yes, proceed/, no: /(\d) \(.\) No, reject/ },
    quota: {
      headers: { 'x-should-retry': 'false' },
      body: refusal('rate_limit_error', 'Your usage limit is reached.'),
    },
  },
};

export async function startSession(agent, how, variables = {}) {
  const user = scratchUser();
  const store = scratchStore(user.home);
  let steps = [];
  let isAsked = false;
  const provider = await startProvider({
    script({ kind }) {
      if (kind !== 'main') return undefined;
      isAsked = true;
      return steps.length > 1 ? steps.shift() : steps[0];
    },
  });
  onTestFinished(() => provider.close());
  const { env } = agentEnv({ agent, home: user.userHome, cwd: user.cwd, interactive: true, baseUrl: provider.url });
  const argv = AGENTS[agent].start(user.userHome, env);
  const command = shellQuote(...(how === 'recorded' ? [process.execPath, HERDLENS] : []), ...argv);

  async function openWindow() {
    const shell = await openShell({ cwd: user.cwd, env: { ...user.env, ...env, ...variables } });
    await shell.press(command, 'Enter');
    await shell.sees(AGENTS[agent].ready);
    return shell;
  }
  const shell = await openWindow();

  async function promptIn(window, text, ...answers) {
    [steps, isAsked] = [answers, false];
    await window.type(text);
    await vi.waitFor(() => expect(isAsked).toBe(true), { timeout: 30_000 });
  }

  /** Only the command catches up on a plain agent's transcript. */
  async function row() {
    const [agent] = how === 'recorded' ? fleet(store) : (await user.json(['status'])).agents;
    return {
      ...agent,
      why: agent?.activity ?? agent?.signals[0]?.reason ?? '',
      kinds: agent?.signals.map(({ kind }) => kind),
    };
  }

  /** The time that this takes is printed and not judged, since a busy machine stretches it. */
  async function becomes(state, attention, why, more = {}) {
    const expected = { state, attention, why: expect.stringMatching(why), ...more };
    const began = Date.now();
    await vi.waitFor(async () => expect(await row(), await shell.screen()).toMatchObject(expected), {
      timeout: 15_000,
      interval: 100,
    });
    console.info(`${agent}, ${how}: ${state}, ${why} after ${Date.now() - began} ms`);
  }

  /** A dialog ignores keys for a moment after it opens. */
  async function choose(option) {
    await shell.sees(option);
    const pick = async () => {
      const [, digit] = option.exec(await shell.screen()) ?? [];
      if (digit) await shell.press(digit);
      expect(digit).toBeUndefined();
    };
    await vi.waitFor(pick, { timeout: 15_000, interval: 400 });
  }

  return {
    ...shell,
    user,
    provider,
    choose,
    openWindow,
    promptIn,
    prompt: (...args) => promptIn(shell, ...args),
    row,
    becomes,
  };
}

/** Takes one session through every way in which a prompt can go. */
export async function expectEightStates(agent, how) {
  const { stop, options, quota } = AGENTS[agent];
  const { prompt, becomes, choose, press, user } = await startSession(agent, how);
  const lastOutcome = async () => (await user.json(['show', 'last'])).prompts.at(-1).outcome;

  await prompt('Fix the parser', { text: 'Fixed the parser.\n\nIt was an off-by-one.' });
  await becomes('done', 'needs-you', /^says: Fixed the parser\.$/);

  await prompt('Run the slow tests', { shell: 'sleep 25' });
  await becomes('working', 'fine', /\(sleep 25\)/);
  await press(stop);
  await becomes('idle', 'fine', /^interrupted$/);
  expect(await lastOutcome()).toBe('interrupted');

  await prompt('Clean up', { shell: 'rm -rf build' });
  await becomes('blocked', 'needs-you', /^wants: \w+\(rm -rf build\)/);
  await choose(options.no);
  await becomes('idle', 'fine', /^interrupted$/);
  expect(await lastOutcome()).toBe('interrupted');

  // The command runs until the test writes to this pipe.
  const pipe = join(user.root, 'pipe');
  await execa('mkfifo', [pipe]);
  await prompt(
    'Clean up after all',
    { shell: 'rm -rf dist; cat ../pipe' },
    { text: 'Removed it. Rebuild now, or later?' },
  );
  await becomes('blocked', 'needs-you', /^wants: \w+\(rm -rf dist/);
  await choose(options.yes);
  await becomes('working', 'fine', /\(rm -rf dist/);
  expect(await lastOutcome()).toBe('running');
  await writeFile(pipe, 'go');
  await becomes('done', 'needs-you', /^asks: Rebuild now, or later\?$/);

  await prompt('Rebuild it', NO_CREDIT);
  await becomes('idle', 'needs-you', /^An error stopped it: (Your c|C)redit balance is too low/, {
    kinds: expect.arrayContaining(['stopped']),
  });

  await prompt('Try once more', { status: 429, ...quota });
  await becomes('idle', 'needs-you', /quota is used up|limit/, { kinds: expect.arrayContaining(['stopped']) });
}
