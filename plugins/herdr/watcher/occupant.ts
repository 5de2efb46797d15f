// What the watcher remembers of the agent in one terminal, from one look at Herdr to the next.
import type { Pane, PaneState } from '../../../server/model/pane.ts';
import type { HerdrPane, ProcessInfo } from '../protocol.ts';
import { resumedSession } from '../sessions.ts';

export interface Occupant extends Pick<Pane, 'agent' | 'state' | 'stateSince' | 'workedAt'> {
  processes: ProcessInfo;
  /** When it last began to work. */
  workingSince: number | null;
  /** The session that Herdr reports for the terminal. */
  reported: string | undefined;
  /** The one that it reported for the agent before this one: Herdr does not forget it. */
  leftBehind: string | undefined;
  /** The session that it was linked to at the last look, and as it last began to work. */
  session: string | undefined;
  prior: string | undefined;
}

export function isBusy(state: PaneState): boolean {
  return state === 'working' || state === 'blocked';
}

function arrive(before: Occupant | undefined, agent: string, processes: ProcessInfo, now: number): Occupant {
  const resumed = processes.foreground_processes.map(({ argv }) => resumedSession(agent, argv)).find(Boolean);
  const leftBehind = before?.reported === resumed ? undefined : before?.reported;
  const history = { state: 'unknown', stateSince: now, workedAt: null, workingSince: null } as const;
  return { agent, processes, ...history, reported: undefined, leftBehind, session: resumed, prior: resumed };
}

/** An agent that the watcher before us knew goes on waiting, or working, from when it began. */
function recall(occupant: Occupant, { state, stateSince, workedAt, link }: Pane): Occupant {
  const session = link.kind === 'transcript' ? link.sessionId : occupant.session;
  return {
    ...occupant,
    state,
    stateSince,
    workedAt,
    workingSince: isBusy(state) ? stateSince : null,
    session,
    prior: session,
  };
}

function advance(occupant: Occupant, state: PaneState, now: number): Occupant {
  const was = occupant.state;
  // Looking at a finished agent turns `done` into `idle`, and changes nothing about it.
  if (was === state || (was === 'done' && state === 'idle')) return { ...occupant, state };
  const began = isBusy(state) && !isBusy(was) && { workingSince: now, prior: occupant.session };
  const ended = isBusy(was) && !isBusy(state) && { workedAt: now };
  return { ...occupant, ...began, ...ended, state, stateSince: now };
}

export interface Sighting {
  pane: HerdrPane & { agent: string };
  processes: ProcessInfo;
  /** What an earlier watcher stored about this terminal. */
  stored: Pane | undefined;
}

export function occupantAfter(
  before: Occupant | undefined,
  { pane, processes, stored }: Sighting,
  now: number,
): Occupant {
  const { agent, agent_session, agent_status } = pane;
  const group = processes.foreground_process_group_id;
  const isSame = before?.agent === agent && before.processes.foreground_process_group_id === group;
  const known = isSame ? before : arrive(before, agent, processes, now);
  const occupant = !before && stored?.agent === agent ? recall(known, stored) : known;
  const reported = agent_session?.agent === agent && agent_session.kind === 'id' ? agent_session.value : undefined;
  return { ...advance(occupant, agent_status, now), processes, reported };
}
