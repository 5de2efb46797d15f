// How each agent's session is taken up again.
import type { Run } from '../../server/model/run.ts';
import type { Launch } from './launch.ts';

const AGENTS = new Map([
  ['claude', { resume: '--resume', folder: 'CLAUDE_CONFIG_DIR' }],
  ['codex', { resume: 'resume', folder: 'CODEX_HOME' }],
  ['grok', { resume: '--resume', folder: 'GROK_HOME' }],
]);

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** Whether herdlens can read this agent's transcripts and resume its sessions. */
export function hasSessions(agent: string): boolean {
  return AGENTS.has(agent);
}

/** The recorded launch that goes on with a session, in the account that its last run used. */
export function resumeLaunch(agent: string, sessionId: string, lastRun: Run | undefined): Launch | undefined {
  const known = AGENTS.get(agent);
  // The id is typed into a shell and read as an argument: it must be no flag, and hold no key press.
  if (!known || !/^\w[\w.-]*$/.test(sessionId)) return undefined;
  const folder = lastRun?.env[known.folder];
  return { args: [agent, known.resume, sessionId], env: folder ? { [known.folder]: folder } : {} };
}

/** The session that a command line took up, such as `claude --resume ID`. */
export function resumedSession(agent: string, argv: string[]): string | undefined {
  const at = argv.indexOf(AGENTS.get(agent)?.resume ?? '');
  const id = argv[at + 1] ?? '';
  return at > 0 && UUID.test(id) && !argv.includes('--fork-session') ? id : undefined;
}
