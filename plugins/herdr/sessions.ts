// How each agent's session is taken up again.
import type { Env } from '../../server/config/home.ts';
import type { Run } from '../../server/model/run.ts';
import {
  accountFolders,
  activeFolder,
  FOLDER_VARIABLES,
  type TranscriptAgent,
} from '../../server/transcripts/accounts.ts';
import type { Launch } from './launch.ts';

const RESUME: Record<TranscriptAgent, string> = { claude: '--resume', codex: 'resume', grok: '--resume' };

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** Whether herdlens can read this agent's transcripts and resume its sessions. */
export function hasSessions(agent: string): agent is TranscriptAgent {
  return Object.hasOwn(RESUME, agent);
}

/** What makes an agent use a run's account, where the user's shell would choose another. */
function accountVariables(agent: TranscriptAgent, run: Run, env: Env): Record<string, string> {
  const variable = FOLDER_VARIABLES[agent];
  const dir = run.env[variable] ?? accountFolders(agent, env).find(({ account }) => account === run.account)?.dir;
  return dir === undefined || dir === activeFolder(agent, env).dir ? {} : { [variable]: dir };
}

/** The recorded launch that goes on with a session. `env` is that of the user's shell. */
export function resumeLaunch(agent: string, sessionId: string, lastRun: Run | undefined, env: Env): Launch | undefined {
  // The id is typed into a shell and read as an argument: it must be no flag, and hold no key press.
  if (!hasSessions(agent) || !/^\w[\w.-]*$/.test(sessionId)) return undefined;
  return { args: [agent, RESUME[agent], sessionId], env: lastRun && accountVariables(agent, lastRun, env) };
}

/** The session that a command line took up, such as `claude --resume ID`. */
export function resumedSession(agent: string, argv: string[]): string | undefined {
  const at = hasSessions(agent) ? argv.indexOf(RESUME[agent]) : -1;
  const id = argv[at + 1] ?? '';
  return at > 0 && UUID.test(id) && !argv.includes('--fork-session') ? id : undefined;
}
