// How a session is taken up again, from Herdr or from the dashboard.
import type { Env } from '#server/config/home.ts';
import { shellQuote } from '#server/model/format.ts';
import type { Run } from '#server/model/run.ts';
import { accountFolders, activeFolder } from './accounts.ts';
import type { ConfigFolder } from './agent.ts';
import { carriedFlags } from './carried-flags.ts';
import { agentById } from './registry.ts';

/** What makes an agent use a run's account, where the user's shell would choose another. */
function accountVariables(agent: string, { variable }: ConfigFolder, run: Run, env: Env): Record<string, string> {
  const dir = run.env[variable] ?? accountFolders(agent, env).find(({ account }) => account === run.account)?.dir;
  return dir === undefined || dir === activeFolder(agent, env).dir ? {} : { [variable]: dir };
}

/** An agent as it was running. */
export interface EarlierStart {
  agent: string;
  /** Null if its conversation was empty, which an agent refuses to resume. */
  sessionId: string | null;
  /** Gives the account and the folder. */
  run: Run | undefined;
  /** Undefined if they are not known. */
  args: readonly string[] | undefined;
}

export interface Resume {
  /** For herdlens: the agent, its flags, and last the session. */
  args: string[];
  env?: Record<string, string>;
  flags: string[];
  /** Names the flags that it would start without. One may be a restriction, so the user must agree to that first. */
  without?: string;
}

/** How herdlens goes on with a session, under the same flags. `env` is that of the user's shell. */
export function resumeLaunch({ agent, sessionId, run, args }: EarlierStart, env: Env): Resume | undefined {
  const { sessions, folder, launcher } = agentById(agent) ?? {};
  // The id is typed into a shell and read as an argument: it must be no flag, and hold no key press.
  if (!sessions || !launcher || (sessionId !== null && !/^\w[\w.-]*$/.test(sessionId))) return undefined;
  const { flags, lost } = carriedFlags(sessions.flags, args ?? [], run?.cwd);
  return {
    args: [agent, ...flags, ...(sessionId === null ? [] : [sessions.resume, sessionId])],
    env: run && folder && !folder.belowVariable ? accountVariables(agent, folder, run, env) : undefined,
    flags,
    without: args ? lost.join(', ') || undefined : 'any flags that it had',
  };
}

/** The same as a line for a shell, or null if that session of the run cannot be resumed. */
export function resumeCommand(run: Run, sessionId: string, { HOME, XDG_CONFIG_HOME }: Env): string | null {
  // The session of a replay or a fork goes with its config folder, and a trace's is on somebody else's machine.
  if (run.kind === 'replay' || run.kind === 'fork' || run.kind === 'trace') return null;
  // The account that this process was started under says nothing about the shell that will run the line.
  const launch = resumeLaunch({ agent: run.agent, sessionId, run, args: run.args }, { HOME, XDG_CONFIG_HOME });
  if (!launch) return null;
  const variables = Object.entries(launch.env ?? {}).map(([name, value]) => `${name}=${shellQuote(value)}`);
  return [shellQuote('cd', run.cwd), '&&', ...variables, shellQuote('herdlens', ...launch.args)].join(' ');
}
