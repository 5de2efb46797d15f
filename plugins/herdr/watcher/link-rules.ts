// Decides which run or session a pane is linked to. If the evidence allows two answers, the pane stays unlinked.

import { isLauncher } from '#server/agents/registry.ts';
import type { PaneLink } from '#server/model/pane.ts';
import type { LiveRun } from '#server/store/runs.ts';
import { hasSessions, reportsOf } from '../sessions.ts';
import { isBusy, type PaneAgent } from './pane-agent.ts';

/** A session that took a turn while the pane last worked, and that no other pane holds. */
export interface ActiveSession {
  id: string;
  /** Another pane, whose own session is not known, was working in its folder at that time too. */
  isContested: boolean;
}

export interface Evidence {
  paneAgent: PaneAgent;
  /** The run whose agent is the pane's own. */
  run: LiveRun | undefined;
  active: ActiveSession[];
}

/** A run that has just resumed a session, or cleared one, has no turn yet that says so. */
function sessionAhead(run: LiveRun, { prior, namedAt }: PaneAgent): string | undefined {
  const isNewer = run.sessionId === null || namedAt > (run.lastTurnAt ?? 0);
  return run.kind === 'launch' && isNewer && prior?.sessionId !== run.sessionId ? prior?.sessionId : undefined;
}

/** A pane keeps its session until it works while only other sessions take a turn. */
function heldSession({
  paneAgent: { agent, prior, session, state, registered },
  active,
}: Evidence): PaneAgent['session'] {
  if (prior) {
    const isAlone = active.length === 0 || active.some(({ id }) => id === prior.sessionId);
    // A turn reaches the transcript only once it is answered, and Herdr would have reported a new session.
    const isAwaited = isBusy(state) && !prior.inferred && reportsOf(agent) === 'every-session';
    if (registered || isAlone || isAwaited) return prior;
  }
  const [only, ...others] = active;
  const fits = only && others.length === 0 && (!only.isContested || only.id === session?.sessionId);
  return fits ? { sessionId: only.id, inferred: true } : undefined;
}

function unlinked({ paneAgent: { agent, workingSince, state }, active }: Evidence): PaneLink {
  const because = (reason: string, remedy: string): PaneLink => ({ kind: 'none', reason, remedy });
  const recorded = isLauncher(agent) ? ` Start it with \`herdlens ${agent}\` to have it linked from the first.` : '';
  if (active.some(({ isContested }) => isContested))
    return because(
      `Another ${agent} pane worked in the same folder at the same time.`,
      `It links at the next prompt that it works on alone.${recorded}`,
    );
  if (active.length > 1)
    return because(
      'Several sessions in its folder took a turn while it worked.',
      `It links at the next prompt during which the others rest.${recorded}`,
    );
  if (workingSince === null) return because('It has not been seen to take a turn.', 'It links at its next prompt.');
  if (isBusy(state)) return because('Its transcript has no answer yet.', 'It links at its first answer.');
  return because(
    'No transcript in its folder took a turn while it worked.',
    `It links at the next prompt that gets an answer.${recorded}`,
  );
}

export function linkOf(evidence: Evidence): PaneLink {
  const { paneAgent, run } = evidence;
  const { agent, awaited } = paneAgent;
  if (run?.kind === 'replay')
    return { kind: 'none', reason: 'It is replaying a recording.', remedy: 'Let the replay end.' };
  if (run) {
    const sessionId = sessionAhead(run, paneAgent);
    return { kind: 'recorded', runId: run.id, ...(sessionId && { sessionId }) };
  }
  if (awaited) return { kind: 'transcript', sessionId: awaited, inferred: false, isResuming: true };
  if (!hasSessions(agent)) {
    const remedy = 'Start it with `herdlens record`.';
    return { kind: 'none', reason: `It is not being recorded, and herdlens reads no transcripts of ${agent}.`, remedy };
  }
  const session = heldSession(evidence);
  return session ? { kind: 'transcript', ...session } : unlinked(evidence);
}
