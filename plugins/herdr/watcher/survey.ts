// Turns Herdr's snapshot into `Pane` records, each linked to the run or session that is its own.
import { oneLine } from '../../../server/model/format.ts';
import type { Pane, PaneLink } from '../../../server/model/pane.ts';
import { livePanes } from '../../../server/store/panes.ts';
import type { Store } from '../../../server/store/store.ts';
import { type Herdr, unlessGone } from '../client.ts';
import type { HerdrPane, ProcessInfo, Snapshot } from '../protocol.ts';
import { hasSessions } from '../sessions.ts';
import { type LiveRun, linkOf, runInForeground } from './link.ts';
import { isBusy, type Occupant, occupantAfter, type Sighting } from './occupant.ts';

/** Herdr reads a state from the screen, a moment after the agent's own clock. */
const LAG_MS = 3000;
/** An agent that we did not launch can be replaced by its like with no change that a snapshot shows. */
const RECHECK_MS = 30_000;

/** `elsewhere` are the panes of the machine's other servers. */
type Survey = (snapshot: Snapshot, elsewhere: Pane[], now: number) => Promise<Pane[]>;

type AgentPane = Sighting['pane'];

/** A pane with its identity, before any session is inferred. */
interface Seen {
  pane: AgentPane;
  occupant: Occupant;
  run: LiveRun | undefined;
}

/** What a pane is known to hold, with no inference. */
interface Claim extends Pick<Pane, 'agent' | 'cwd'> {
  /** By a run, or by a session that Herdr reports. */
  isNamed: boolean;
  session: string | undefined;
}

type Place = Pick<Pane, 'terminalId' | 'paneId' | 'workspaceId' | 'workspace' | 'label' | 'cwd' | 'focused'>;

function folderOf(pane: HerdrPane): string | null {
  return pane.foreground_cwd ?? pane.cwd ?? null;
}

function trustedSession({ reported, leftBehind }: Occupant): string | undefined {
  return reported === leftBehind ? undefined : reported;
}

/** Oldest first, and without the totals that make `unendedRuns` slow. */
function liveRuns(store: Store): LiveRun[] {
  return store.all(`SELECT id, kind, agent, pid, session_id AS sessionId, pane ->> 'socket' AS socket FROM runs
    WHERE ended_at IS NULL AND kind NOT IN ('transcript', 'trace') ORDER BY started_at`);
}

function sessionsAtWork(store: Store, { pane, occupant }: Seen, now: number): string[] {
  const { workingSince, workedAt, state } = occupant;
  if (workingSince === null) return [];
  const sql = `SELECT DISTINCT turns.session_id AS id FROM turns INDEXED BY turns_by_start JOIN runs ON runs.id = run_id
    WHERE turns.started_at BETWEEN ? AND ? AND source = 'transcript' AND lane = 'main' AND agent = ? AND cwd = ?`;
  const until = isBusy(state) ? now : (workedAt ?? now);
  return store
    .all<{ id: string }>(sql, workingSince - LAG_MS, until + LAG_MS, pane.agent, folderOf(pane))
    .map(({ id }) => id);
}

function claimOfSeen({ pane, occupant, run }: Seen): Claim {
  const reported = trustedSession(occupant);
  const isNamed = run !== undefined || reported !== undefined;
  return { agent: pane.agent, cwd: folderOf(pane), isNamed, session: run?.sessionId ?? reported };
}

function claimOfStored({ agent, cwd, link }: Pane): Claim {
  const session = link.kind === 'transcript' && !link.inferred ? link.sessionId : undefined;
  return { agent, cwd, isNamed: link.kind === 'recorded' || session !== undefined, session };
}

/** `others` are the claims of every other agent pane on the machine. */
function linkAmong(store: Store, seen: Seen, others: Claim[], now: number): PaneLink {
  const { occupant, run } = seen;
  const { agent, cwd, isNamed } = claimOfSeen(seen);
  const atWork = isNamed ? [] : sessionsAtWork(store, seen, now);
  const active = atWork.filter((session) => !others.some((other) => other.session === session));
  // The new agent went on with the old session after all.
  if (active.some((session) => session === occupant.leftBehind)) occupant.leftBehind = undefined;

  const hasRival = others.some((other) => !other.isNamed && other.agent === agent && other.cwd === cwd);
  return linkOf({ agent, run, reported: trustedSession(occupant), prior: occupant.prior, active, hasRival });
}

function describe(snapshot: Snapshot, pane: AgentPane): Place {
  const workspace = snapshot.workspaces.find(({ workspace_id }) => workspace_id === pane.workspace_id)?.label ?? '';
  const tab = snapshot.tabs.find(({ tab_id }) => tab_id === pane.tab_id)?.label ?? '';
  // A tab that is only numbered, or named for its agent, does not tell one pane from another.
  const label = pane.label ?? (/^\d*$/.test(tab) || tab === pane.agent ? workspace : tab);
  const ids = { terminalId: pane.terminal_id, paneId: pane.pane_id, workspaceId: pane.workspace_id };
  return { ...ids, workspace: oneLine(workspace), label: oneLine(label), cwd: folderOf(pane), focused: pane.focused };
}

export function createSurvey(herdr: Herdr, store: Store): Survey {
  const { socket } = herdr;
  const stored = livePanes(store).filter((pane) => pane.socket === socket);
  const occupants = new Map<string, Occupant>();
  const asked = new Map<string, { signs: string; at: number; processes: ProcessInfo }>();

  /** Asks Herdr only when something suggests that the answer has changed. */
  async function processesOf(pane: HerdrPane, runs: LiveRun[], now: number): Promise<ProcessInfo | undefined> {
    const last = asked.get(pane.terminal_id);
    const own = last && runInForeground(runs, last.processes, pane.agent);
    const signs = [
      pane.agent,
      pane.agent_status,
      pane.agent_session?.value,
      own?.pid ?? runs.map(({ pid }) => pid),
    ].join();
    if (last?.signs === signs && (own || now - last.at < RECHECK_MS)) return last.processes;
    const answer = await unlessGone(herdr.call('pane.process_info', { pane_id: pane.pane_id }));
    if (answer) asked.set(pane.terminal_id, { signs, at: now, processes: answer.process_info });
    return answer?.process_info;
  }

  /** `strangers` are the runs of agents that Herdr may not know for one, such as a script under `record exec`. */
  async function see(found: HerdrPane, runs: LiveRun[], strangers: LiveRun[], now: number): Promise<Seen[]> {
    const id = found.terminal_id;
    if (found.agent === undefined && strangers.length === 0) {
      asked.delete(id);
      return [];
    }
    const processes = await processesOf(found, runs, now);
    const agent = processes && (found.agent ?? runInForeground(strangers, processes, undefined)?.agent);
    if (!processes || agent === undefined) return [];

    const pane = { ...found, agent };
    const sighting = { pane, processes, stored: stored.find(({ terminalId }) => terminalId === id) };
    const occupant = occupantAfter(occupants.get(id), sighting, now);
    occupants.set(id, occupant);
    return [{ pane, occupant, run: runInForeground(runs, processes, found.agent) }];
  }

  function forgetTheAbsent({ panes }: Snapshot): void {
    const present = new Set(panes.map(({ terminal_id }) => terminal_id));
    for (const memory of [occupants, asked]) for (const id of memory.keys()) if (!present.has(id)) memory.delete(id);
  }

  return async (snapshot, elsewhere, now) => {
    forgetTheAbsent(snapshot);
    const runs = liveRuns(store);
    const strangers = runs.filter((run) => run.socket === socket && run.kind !== 'replay' && !hasSessions(run.agent));
    const seen = (await Promise.all(snapshot.panes.map((pane) => see(pane, runs, strangers, now)))).flat();
    const claims = [...seen.map(claimOfSeen), ...elsewhere.map(claimOfStored)];

    return seen.map((one, index) => {
      const { pane, occupant } = one;
      const link = linkAmong(store, one, claims.toSpliced(index, 1), now);
      occupant.session = link.kind === 'transcript' ? link.sessionId : undefined;
      const { agent, state, stateSince, workedAt } = occupant;
      return { socket, ...describe(snapshot, pane), agent, state, stateSince, workedAt, link };
    });
  };
}
