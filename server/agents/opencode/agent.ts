import type { Env } from '#server/config/home.ts';
import { asObject, type JsonObject } from '#server/model/json.ts';
import type { AgentWith, McpInput } from '../agent.ts';
import { HELLO } from '../first-request.ts';
import { hasFlag, subcommandOf, withLastArgument } from '../routing/flags.ts';
import { parseJsoncSettings } from '../routing/settings-file.ts';
import { flags } from './flags.ts';
import { vocabulary } from './vocabulary.ts';
import { wire } from './wire.ts';

/** `attach` only shows what a server does. */
const NO_MODEL =
  `api attach auth completion db debug export import mcp models pair plug plugin providers reload service session stats
  uninstall update upgrade`.split(/\s+/);
const RESERVED_TOKENS = 32_000;
const SWITCHES = `${flags.carried.nothing} ${flags.dropped.nothing}`.split(' ');

export function inlineConfig(env: Env): JsonObject {
  return parseJsoncSettings('OPENCODE_CONFIG_CONTENT', env.OPENCODE_CONFIG_CONTENT ?? '');
}

/** opencode lays this variable over its files. */
export function addingConfig(env: Env, change: (usual: JsonObject) => JsonObject): Env {
  const usual = inlineConfig(env);
  return { OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...usual, ...change(usual) }) };
}

function addMcpServers({ args, env, servers }: McpInput): { args: string[]; env: Env } {
  const added = servers.map(([name, server]) => [
    name,
    { type: 'local', command: [server.command, ...server.args], environment: server.env },
  ]);
  return { args, env: addingConfig(env, ({ mcp }) => ({ mcp: { ...asObject(mcp), ...Object.fromEntries(added) } })) };
}

export function commandOf(args: readonly string[]): string {
  return subcommandOf(args, SWITCHES) ?? '';
}

export function isHeadless(args: readonly string[]): boolean {
  return commandOf(args) === 'run';
}

export const opencode: AgentWith<'folder' | 'sessions'> = {
  id: 'opencode',
  title: 'OpenCode',
  program: 'opencode',

  route: async (input) => (await import('./launch.ts')).route(input),
  launcher: { label: 'OpenCode', npmPackage: 'opencode-ai', herdrKeys: ['shift+o', 'alt+o'] },
  callsNoModel: (args) => hasFlag(args, '-h', '--help', '-v', '--version') || NO_MODEL.includes(commandOf(args)),
  withPrompt: (args, prompt) => (isHeadless(args) ? withLastArgument(args, prompt) : [...args, `--prompt=${prompt}`]),
  differences: [
    {
      text: "Its tools inherit the recorder's base URLs, so the Anthropic and OpenAI calls that they make are recorded too.",
    },
  ],
  addMcpServers,

  folder: { name: '.local/share/opencode', variable: 'XDG_DATA_HOME', belowVariable: 'opencode' },
  sessions: { resume: '--session', idPattern: /^ses_\w+$/, flags, copyFlag: '--fork' },
  herdr: { reports: 'every-session' },
  missedByHerdr: () => ({
    text: "Herdr sees a session's first prompt up to 5 s late. With no network, its integration can hold up OpenCode's start for over a minute.",
  }),

  firstRequest: {
    args: { headless: ['run', HELLO], interactive: ['--prompt', HELLO] },
    env: { OPENCODE_DISABLE_MODELS_FETCH: '1' },
  },
  rerun: async () => (await import('./rerun.ts')).driver,

  transcripts: async () => (await import('./transcript.ts')).opencode,
  wire,
  vocabulary,
  context: { compactsAt: (window) => window - RESERVED_TOKENS, millionSince: 4.06 },
};
