// Prepares a throwaway HOME in which a real agent CLI (from test/agents) starts with no login, no
// onboarding and no telemetry, and runs tools without asking, as root too. The keys are fake.
//
//   const { argv, env } = agentEnv({ agent: 'claude', home, prompt: 'Do it', baseUrl: provider.url });
//   spawn(argv[0], argv.slice(1), { env, cwd, stdio: ['ignore', 'pipe', 'pipe'] });
//
// Use `env` as the whole environment, and close stdin: Claude and Codex wait on an open pipe.
// Tools run unsandboxed. Without a base URL the CLI aims at its vendor, so either pass one or
// have a wrapper set it, and prefer a network namespace that has only loopback.

import { chmodSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { shellQuote } from '#server/model/format.ts';

const AGENT_BIN = resolve(import.meta.dirname, '../agents/node_modules/.bin');
/** The Node 24 that .ci/run installs, unless this one is new enough for Pi. */
export const NEW_NODE =
  Number.parseInt(process.versions.node, 10) >= 22
    ? process.execPath
    : resolve(import.meta.dirname, '../../.ci/tools/bin/node');

export const FAKE_KEYS = {
  claude: 'sk-ant-fake-0000000000000000000000',
  codex: 'sk-fake-0000000000000000000000',
  grok: 'xai-fake-0000000000000000000000',
};

function claude({ write, prompt, baseUrl, cwd, interactive, args }) {
  write('.claude.json', {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [FAKE_KEYS.claude.slice(-20)], rejected: [] },
    projects: cwd ? { [cwd]: { hasTrustDialogAccepted: true } } : {},
  });
  // An allow list, because Claude refuses to skip permissions when it runs as root.
  write('.claude/settings.json', { permissions: { allow: ['Bash', 'Read', 'Edit', 'Write', 'Agent', 'Skill'] } });
  return {
    argv: ['claude', '--permission-mode', 'acceptEdits', ...(interactive ? [] : ['-p']), ...prompt, ...args],
    env: {
      ANTHROPIC_API_KEY: FAKE_KEYS.claude,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_TELEMETRY: '1',
      DISABLE_AUTOUPDATER: '1',
      ...(baseUrl && { ANTHROPIC_BASE_URL: baseUrl }),
    },
  };
}

function codex({ write, prompt, baseUrl, cwd, interactive, args }) {
  write('.codex/auth.json', { auth_mode: 'apikey', OPENAI_API_KEY: FAKE_KEYS.codex });
  write('.codex/config.toml', [
    ...(baseUrl ? [`openai_base_url = ${JSON.stringify(`${baseUrl}/v1`)}`] : []),
    'approval_policy = "never"',
    'sandbox_mode = "danger-full-access"',
    'check_for_update_on_startup = false',
    'analytics.enabled = false',
    'feedback.enabled = false',
    'features.plugins = false',
    ...(cwd ? [`projects.${JSON.stringify(cwd)}.trust_level = "trusted"`] : []),
  ]);
  // --no-daemon keeps the TUI from leaving a background server behind.
  return {
    argv: ['codex', ...(interactive ? ['--no-daemon'] : ['exec', '--skip-git-repo-check']), ...args, ...prompt],
    env: {},
  };
}

function opencode({ write, prompt, baseUrl, interactive, args }) {
  write('.config/opencode/opencode.json', { model: 'anthropic/claude-sonnet-4-6' });
  return {
    argv: [
      'opencode',
      ...(interactive ? [...args, ...prompt.map((text) => `--prompt=${text}`)] : ['run', ...args, ...prompt]),
    ],
    env: {
      ANTHROPIC_API_KEY: FAKE_KEYS.claude,
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      // With a plugin, such as Herdr's, it waits for npm.
      npm_config_offline: 'true',
      ...(baseUrl && { ANTHROPIC_BASE_URL: `${baseUrl}/v1` }),
    },
  };
}

function copilot({ write, prompt, baseUrl, cwd, interactive, args }) {
  write('.copilot/config.json', { trustedFolders: cwd ? [cwd] : [] });
  return {
    argv: ['copilot', ...args, ...prompt.flatMap((text) => [interactive ? '-i' : '-p', text])],
    env: {
      COPILOT_ALLOW_ALL: 'true',
      COPILOT_OFFLINE: 'true',
      COPILOT_PROVIDER_TYPE: 'anthropic',
      COPILOT_PROVIDER_API_KEY: FAKE_KEYS.claude,
      COPILOT_MODEL: 'claude-sonnet-4-6',
      ...(baseUrl && { COPILOT_PROVIDER_BASE_URL: baseUrl }),
    },
  };
}

function grok({ write, prompt, baseUrl, interactive, args }) {
  write('.grok/config.toml', ['[cli]', 'auto_update = false']);
  return {
    argv: ['grok', '--always-approve', ...args, ...(interactive ? [] : ['-p']), ...prompt],
    env: {
      XAI_API_KEY: FAKE_KEYS.grok,
      GROK_TELEMETRY_ENABLED: '0',
      GROK_DISABLE_AUTOUPDATER: '1',
      ...(baseUrl && { GROK_XAI_API_BASE_URL: `${baseUrl}/v1`, GROK_CLI_CHAT_PROXY_BASE_URL: `${baseUrl}/v1` }),
    },
  };
}

/** Both of Pi's packages name their program `pi`, so the user gets a `pi` of their own. */
function piFrom(node, script) {
  return ({ root, write, prompt, baseUrl, interactive, args }) => {
    write('bin/pi', ['#!/bin/sh', `exec ${shellQuote(node, resolve(AGENT_BIN, '..', script))} "$@"`]);
    chmodSync(join(root, 'bin/pi'), 0o755);
    write('.pi/agent/settings.json', {
      defaultProvider: 'anthropic',
      defaultModel: 'claude-sonnet-4-6',
      compaction: { keepRecentTokens: 1 },
    });
    write('.pi/agent/models.json', { providers: baseUrl ? { anthropic: { baseUrl } } : {} });
    return {
      argv: ['pi', ...args, ...(interactive ? [] : ['-p']), ...prompt],
      env: {
        PATH: [join(root, 'bin'), AGENT_BIN, process.env.PATH].join(delimiter),
        ANTHROPIC_API_KEY: FAKE_KEYS.claude,
        PI_OFFLINE: '1',
      },
    };
  };
}

const pi = piFrom(NEW_NODE, '@earendil-works/pi-coding-agent/dist/bundle/cli.js');
const oldPi = piFrom(process.execPath, '@mariozechner/pi-coding-agent/dist/cli.js');

/** `baseUrl` is that of gemini-provider.ts. */
function gemini({ write, prompt, baseUrl, interactive, args }) {
  write('.gemini/settings.json', {
    security: { auth: { selectedType: 'gemini-api-key' }, folderTrust: { enabled: false } },
    privacy: { usageStatisticsEnabled: false },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    model: { name: 'gemini-2.5-pro' },
  });
  return {
    argv: ['gemini', '--yolo', ...args, ...(interactive ? [] : ['-p']), ...prompt],
    env: {
      GEMINI_API_KEY: 'fake-gemini-key',
      ...(baseUrl && { GOOGLE_GEMINI_BASE_URL: baseUrl }),
    },
  };
}

const SETUPS = { claude, codex, grok, opencode, pi, oldPi, gemini, copilot };

/**
 * @param {object} options
 * @param {keyof typeof SETUPS} options.agent
 * @param {string} options.home  A temporary directory; the agent's config files in it are overwritten.
 * @param {string} [options.prompt]  Required unless interactive.
 * @param {string} [options.baseUrl]  Origin plus any path prefix, without /v1.
 * @param {string[]} [options.args]  More arguments for the CLI.
 * @param {boolean} [options.interactive]  Start the TUI instead of a headless run.
 * @param {string} [options.cwd]  An existing directory to mark as trusted; the TUIs ask otherwise.
 * @returns {{ argv: string[], env: Record<string, string> }}
 */
export function agentEnv({ agent, home, prompt, baseUrl, args = [], interactive = false, cwd }) {
  if (!Object.hasOwn(SETUPS, agent))
    throw new Error(`Unknown agent "${agent}". Known: ${Object.keys(SETUPS).join(', ')}.`);
  if (!home) throw new Error('home must name a temporary directory.');
  if (!prompt && !interactive) throw new Error('A headless run needs a prompt.');
  const root = resolve(home);
  const write = (name, content) => {
    const file = join(root, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${Array.isArray(content) ? content.join('\n') : JSON.stringify(content, null, 2)}\n`);
  };
  mkdirSync(join(root, 'tmp'), { recursive: true });
  const { argv, env } = SETUPS[agent]({
    root,
    write,
    args,
    interactive,
    prompt: prompt ? [prompt] : [],
    baseUrl: baseUrl?.replace(/\/+$/, ''),
    cwd: cwd && realpathSync(cwd),
  });
  const common = {
    PATH: AGENT_BIN + delimiter + process.env.PATH,
    HOME: root,
    TMPDIR: join(root, 'tmp'),
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    TERM: 'xterm-256color',
  };
  return { argv, env: { ...common, ...env } };
}
