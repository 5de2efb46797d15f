// Decides whose numbers a pane shows. Where the evidence allows two answers, it shows none.
import { basename } from 'node:path';
import type { PaneLink } from '../../../server/model/pane.ts';
import type { Run } from '../../../server/model/run.ts';
import type { ProcessInfo } from '../protocol.ts';
import { hasSessions } from '../sessions.ts';

export type LiveRun = Pick<Run, 'id' | 'kind' | 'agent' | 'pid' | 'sessionId'> & { socket: string | null };

export interface Evidence {
  agent: string;
  /** The run whose agent is the pane's own. */
  run: LiveRun | undefined;
  /** The session that Herdr reports, unless that was left behind by an earlier agent. */
  reported: string | undefined;
  /** The session that the pane was known to hold before it last began to work. */
  prior: string | undefined;
  /** The unclaimed sessions in its folder that took a turn while it last worked. */
  active: string[];
  /** Whether another pane with no identity of its own runs the same agent in the same folder. */
  hasRival: boolean;
}

function agentAsLeader(
  { foreground_processes, foreground_process_group_id }: ProcessInfo,
  agent: string,
): number | undefined {
  const leader = foreground_processes.find(({ pid }) => pid === foreground_process_group_id);
  const [program = '', script = ''] = leader?.argv ?? [];
  const names = [leader?.name, basename(program), /^(node|bun)$/.test(basename(program)) && basename(script, '.js')];
  return names.includes(agent) ? leader?.pid : undefined;
}

/**
 * The live run whose agent holds a pane. A process id is the proof: the pane id that a launcher sees goes stale on a
 * move, and is inherited by all that the agent starts. `runs` are oldest first, so a nested launch never comes first.
 */
export function runInForeground(runs: LiveRun[], info: ProcessInfo, agent: string | undefined): LiveRun | undefined {
  // An agent that leads the group was started by no launcher, so any run in the group is nested within it.
  const leader = agent === undefined ? undefined : agentAsLeader(info, agent);
  const pids = leader === undefined ? info.foreground_processes.map(({ pid }) => pid) : [leader];
  return runs.find(({ pid }) => pid !== null && pids.includes(pid));
}

function inferSession({ prior, active, hasRival }: Evidence): string | undefined {
  if (prior !== undefined && (active.length === 0 || active.includes(prior))) return prior;
  return active.length === 1 && !hasRival ? active[0] : undefined;
}

function unlinked({ agent, active, hasRival }: Evidence): PaneLink {
  const remedy = `Run \`herdr integration install ${agent}\` and restart the agent, or start it with \`herdlens ${agent}\`.`;
  const because = (doubt: string): PaneLink => ({
    kind: 'none',
    reason: `Herdr reports no session for it, and ${doubt}.`,
    remedy,
  });
  if (hasRival) return because(`another ${agent} pane is in the same folder`);
  return because(
    active.length > 1 ? 'several sessions in its folder could be its own' : 'it has not been seen to take a turn',
  );
}

export function linkOf(evidence: Evidence): PaneLink {
  const { agent, run, reported } = evidence;
  if (run?.kind === 'replay')
    return { kind: 'none', reason: 'It is replaying a recording.', remedy: 'Let the replay end.' };
  if (run) return { kind: 'recorded', runId: run.id };
  if (!hasSessions(agent)) {
    const remedy = 'Start it with `herdlens record`.';
    return { kind: 'none', reason: `It is not being recorded, and herdlens reads no transcripts of ${agent}.`, remedy };
  }
  const sessionId = reported ?? inferSession(evidence);
  return sessionId === undefined
    ? unlinked(evidence)
    : { kind: 'transcript', sessionId, inferred: reported === undefined };
}
