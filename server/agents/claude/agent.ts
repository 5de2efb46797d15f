import { join } from 'node:path';
import { asNumber, asObject, asString } from '#server/model/json.ts';
import type { QuotaWindow } from '#server/model/quota.ts';
import type { AgentWith } from '../agent.ts';
import { HELLO } from '../first-request.ts';
import { hasFlag, withLastArgument } from '../routing/flags.ts';
import { isRunning, readState } from '../state-files.ts';
import { coworkFolders } from './cowork.ts';
import { differences } from './differences.ts';
import { flags } from './flags.ts';
import { remedies } from './remedies.ts';
import { report } from './report.ts';
import { vocabulary } from './vocabulary.ts';
import { wire } from './wire.ts';

const NO_MODEL =
  `accept-program agents attach auth auto-mode daemon doctor gateway import install kill logs mcp plugin plugins purge
  rc remote-control respawn rm setup-token stop ultrareview update upgrade`.split(/\s+/);

/** Tells Claude Code that the base URL leads to Anthropic. It is not documented, so a release may lack it. */
export const ASSUME_FIRST_PARTY = '_CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL';
const QUOTA_MINUTES = { five_hour: 300, seven_day: 10_080 };

/** A background session gets its settings over a socket, so only its daemon's roster shows whose it is. */
function hasBackgroundSession(dir: string, marks: string[]): boolean {
  const roster = asObject(readState(join(dir, 'daemon/roster.json')));
  const isMarked = (worker: unknown): boolean => marks.some((mark) => JSON.stringify(worker).includes(mark));
  return Object.values(asObject(roster.workers)).some(
    (worker) => isMarked(worker) && [asObject(worker).pid, roster.supervisorPid].some(isRunning),
  );
}

function quotaWindows(limits: unknown): QuotaWindow[] {
  return Object.entries(QUOTA_MINUTES).flatMap(([name, minutes]) => {
    const window = asObject(asObject(limits)[name]);
    const [percent, reset] = [asNumber(window.used_percentage), asNumber(window.resets_at)];
    return percent === undefined
      ? []
      : [{ minutes, used: percent / 100, resetsAt: reset === undefined ? null : reset * 1000 }];
  });
}

export const claude: AgentWith<'folder' | 'launcher' | 'statusLine'> = {
  id: 'claude',
  title: 'Claude Code',
  program: 'claude',

  route: async (input) => (await import('./launch.ts')).route(input),
  launcher: { label: 'Claude', npmPackage: '@anthropic-ai/claude-code', herdrKeys: ['a', 'shift+a'] },
  callsNoModel: (args) => hasFlag(args, '-h', '--help', '-v', '--version') || NO_MODEL.includes(args[0] ?? ''),
  withPrompt: withLastArgument,
  differences,
  addMcpServers: ({ args, configFile }) => ({
    // With a space, the flag would take the arguments after it as more files.
    args: args.some((arg) => arg.endsWith(configFile)) ? args : [`--mcp-config=${configFile}`, ...args],
  }),
  mcpAddCommand: 'claude mcp add',
  variables: { shared: [ASSUME_FIRST_PARTY] },
  neverSnapshot: ['**/.claude/worktrees/'],

  folder: { name: '.claude', variable: 'CLAUDE_CONFIG_DIR', sandboxed: coworkFolders },
  sessions: {
    resume: '--resume',
    flags,
    copyFlag: '--fork-session',
    openIn: (dir, pid) => [asObject(readState(join(dir, 'sessions', `${pid}.json`))).sessionId],
  },
  // Its daemon and the spare workers inherit the environment of whichever launch came first.
  backgroundSessions: { sharedProcess: / daemon run | --bg-spare /, hasSession: hasBackgroundSession },
  herdr: { reports: 'every-session' },
  statusLine: {
    settingsFile: 'settings.json',
    read: (input) => ({ windows: quotaWindows(input.rate_limits), transcriptPath: asString(input.transcript_path) }),
  },
  quotaHint: 'On a subscription, launch with `herdlens claude`, or run `herdlens install statusline`.',

  traceName: 'claude-code',
  firstRequest: {
    args: { headless: ['-p', HELLO], interactive: [HELLO] },
    files: (cwd, key) => ({
      '.claude.json': JSON.stringify({
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [key.slice(-20)], rejected: [] },
        projects: { [cwd]: { hasTrustDialogAccepted: true } },
      }),
    }),
  },
  rerun: async () => (await import('./rerun.ts')).driver,

  dialogs: async () => (await import('./dialogs.ts')).readDialog,
  transcripts: async () => (await import('./transcript.ts')).claude,
  report,
  wire,
  vocabulary,
  remedies,
  context: { compactsAt: (window) => window - 33_000, assumedVendor: 'anthropic', defaultLimit: 400_000 },
};
