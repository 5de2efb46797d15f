import { join } from 'node:path';
import type { Env } from '#server/config/home.ts';
import { asObject } from '#server/model/json.ts';
import type { AgentWith, McpInput } from '../agent.ts';
import { HELLO } from '../first-request.ts';
import { hasFlag, subcommandOf, withLastArgument } from '../routing/flags.ts';
import { isRunning, readState } from '../state-files.ts';
import { differences } from './differences.ts';
import { flags } from './flags.ts';
import { remedies } from './remedies.ts';
import { report } from './report.ts';
import { vocabulary } from './vocabulary.ts';
import { wire } from './wire.ts';

/** Codex keeps a twentieth of the model's window back, and compacts at nine tenths of the whole. */
export const USABLE_SHARE = 0.95;

const NO_MODEL =
  `a apply archive cloud completion debug delete doctor exec-server features help login logout mcp migrate-nfs-db
  migrate-rollouts plugin queue remote-control sandbox unarchive update`.split(/\s+/);
export const SWITCHES =
  `--approve-for-me --cloud --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust --full-auto
  --no-alt-screen --no-daemon --oss --search --strict-config --worktree --yolo`.split(/\s+/);

function addMcpServers({ args, servers }: McpInput): { args: string[]; env: Env } {
  const settings = servers.flatMap(([name, { command, args, env = {} }]) =>
    Object.entries({ command, args, env_vars: Object.keys(env) }).map(
      ([key, value]) => `mcp_servers.${name}.${key}=${JSON.stringify(value)}`,
    ),
  );
  // The values may be keys, which must not show in the process list.
  const env = Object.assign({}, ...servers.map(([, server]) => server.env));
  return { env, args: [...settings.flatMap((setting) => ['-c', setting]), ...args] };
}

/** A server that was killed, as at a reboot, leaves its lock files behind, and they lock nothing. */
function lockFile(dir: string, sessionId: string): string | undefined {
  const { pid } = asObject(readState(join(dir, 'app-server-daemon', 'daemon.pid')));
  return isRunning(pid) ? join(dir, 'thread-writer-locks', `${sessionId}.lock`) : undefined;
}

export const codex: AgentWith<'folder' | 'worktreeFlags'> = {
  id: 'codex',
  title: 'Codex',
  program: 'codex',

  route: async (input) => (await import('./launch.ts')).route(input),
  launcher: { label: 'Codex', npmPackage: '@openai/codex', herdrKeys: ['shift+c', 'shift+o'] },
  callsNoModel: (args) =>
    hasFlag(args, '-h', '--help', '-V', '--version') || NO_MODEL.includes(subcommandOf(args, SWITCHES) ?? ''),
  withPrompt: withLastArgument,
  differences,
  readsSystemProxy: true,
  worktreeFlags: ['--worktree'],
  addMcpServers,
  mcpAddCommand: 'codex mcp add',
  variables: { ca: 'CODEX_CA_CERTIFICATE' },
  neverSnapshot: ['**/.codex/auth.json'],

  folder: { name: '.codex', variable: 'CODEX_HOME' },
  sessions: { resume: 'resume', flags, lockFile },
  herdr: {
    reports: 'any-pane',
    hookSetting: {
      file: 'config.toml',
      key: ['features', 'hooks'],
      note: 'At its next start Codex says "Hooks need review". Trust the one that runs herdr-agent-state.sh.',
    },
  },
  quotaHint: 'Codex is told its quota only with a ChatGPT login, as it works on a prompt.',

  traceDialects: { codex: 'responses' },
  firstRequest: {
    args: { headless: ['exec', '--skip-git-repo-check', HELLO], interactive: [HELLO] },
    files: (cwd, key) => ({
      '.codex/auth.json': JSON.stringify({ auth_mode: 'apikey', OPENAI_API_KEY: key }),
      '.codex/config.toml': `check_for_update_on_startup = false\nprojects.${JSON.stringify(cwd)}.trust_level = "trusted"\n`,
    }),
  },
  rerun: async () => (await import('./rerun.ts')).driver,

  dialogs: async () => (await import('./dialogs.ts')).readDialog,
  transcripts: async () => (await import('./transcript.ts')).codex,
  report,
  wire,
  vocabulary,
  remedies,
  context: { usableShare: USABLE_SHARE, compactsAt: (window) => (window / USABLE_SHARE) * 0.9 },
};
