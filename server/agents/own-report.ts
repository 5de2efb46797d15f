// Asks a live agent's own files what it is doing.
import { codeOf } from '#server/model/error.ts';
import type { Progress } from '#server/model/progress.ts';
import { isRerun, type Run } from '#server/model/run.ts';
import { accountFolders, activeFolder } from './accounts.ts';
import { agentById, firstAnswer } from './registry.ts';
import type { LiveSession } from './report.ts';

/** By agent. They are listed once for all the agents that are assessed at one moment. */
const accountDirs = new Map<string, { at: number; dirs: string[] }>();

/** The config folders in which an agent's report may be. */
function foldersOf(agent: string, run: Run | undefined, now: number): string[] {
  if (run?.env.HOME) return [activeFolder(agent, run.env).dir];
  const known = accountDirs.get(agent);
  const dirs = known?.at === now ? known.dirs : accountFolders(agent, process.env).map(({ dir }) => dir);
  accountDirs.set(agent, { at: now, dirs });
  return dirs;
}

export function ownReport(
  agentId: string,
  run: Run | undefined,
  session: Omit<LiveSession, 'dir' | 'startedAt'>,
): Progress | undefined {
  const { pid, sessionId, now } = session;
  const agent = agentById(agentId);
  // A replay or a fork runs in a copy of the config folder.
  if (!agent?.report || (run && isRerun(run)) || (pid === null && sessionId === null)) return undefined;
  const startedAt = run?.startedAt ?? now;
  try {
    return firstAnswer(foldersOf(agent.id, run, now), (dir) => agent.report?.({ ...session, startedAt, dir }));
  } catch (error) {
    // The files are not ours, and one that cannot be read is only a witness less.
    if (codeOf(error)) return undefined;
    throw error;
  }
}
