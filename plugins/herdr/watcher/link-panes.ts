// Turns Herdr's snapshot into `Pane` records, each linked to the run or session that is its own.

import { agentById } from '#server/agents/registry.ts';
import type { Env } from '#server/config/home.ts';
import { oneLine } from '#server/model/format.ts';
import type { Pane, PaneLink } from '#server/model/pane.ts';
import { lastOpenSessions } from '#server/store/open-sessions.ts';
import { livePanes, sessionOfPane } from '#server/store/panes.ts';
import { type LiveRun, liveRuns } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { type Herdr, unlessGone } from '../client.ts';
import { agentProcess, isAtPrompt, runInForeground } from '../foreground.ts';
import type { HerdrPane, ProcessInfo, Snapshot } from '../protocol.ts';
import { hasSessions, reportedSession, sessionRegistry } from '../sessions.ts';
import { activeSessions, type PaneActivity } from './active-sessions.ts';
import { linkOf } from './link-rules.ts';
import { isBusy, type Observation, type PaneAgent, updatePaneAgent } from './pane-agent.ts';

/** An agent that we did not launch can be replaced by another of the same kind with no change in the snapshot. */
const RECHECK_MS = 30_000;

/** `elsewhere` are the panes of the machine's other servers. */
type PaneLinker = (snapshot: Snapshot, elsewhere: Pane[], now: number) => Promise<Pane[]>;

type HerdrAgentPane = Observation['pane'];

/** A pane with its identity, before any session is inferred. */
interface IdentifiedPane extends Pick<Pane, 'cwd' | 'pid'> {
  pane: HerdrAgentPane;
  paneAgent: PaneAgent;
  run: LiveRun | undefined;
}

/** What one pass reads once, for all its panes. */
interface SharedReads {
  runs: LiveRun[];
  /** The runs of agents that Herdr may not know for one, such as a script under `record exec`. */
  undetectedRuns: LiveRun[];
  /** Herdr's count of changes of state, by pane id. */
  changes: Map<string, number | undefined>;
  registry: ReturnType<typeof sessionRegistry>;
  open: ReturnType<typeof lastOpenSessions>;
  now: number;
}

type PaneLocation = Pick<
  Pane,
  'terminalId' | 'paneId' | 'workspaceId' | 'workspace' | 'label' | 'labelSource' | 'focused'
>;

function activityOfIdentified({ paneAgent, run, cwd }: IdentifiedPane): PaneActivity {
  const { agent, state, workedAt, workingSince, session } = paneAgent;
  const held = run ? { session: run.sessionId ?? undefined, workingSince: null } : { session: session?.sessionId };
  return { agent, cwd, state, workedAt, workingSince, ...held };
}

function activityOfStored(store: Store, pane: Pane): PaneActivity {
  const { agent, cwd, state, stateSince, workedAt, link } = pane;
  // The start of finished work is not stored, so it may have been at any time.
  const began = isBusy(state) ? stateSince : workedAt && 0;
  const workingSince = link.kind === 'recorded' ? null : began;
  return { agent, cwd, state, workedAt, workingSince, session: sessionOfPane(store, pane) };
}

/** `others` is the activity of every other agent pane on the machine. */
function linkAmong(store: Store, identified: IdentifiedPane, others: PaneActivity[], now: number): PaneLink {
  const { paneAgent, run } = identified;
  const named = [paneAgent.prior?.sessionId, paneAgent.reported];
  return linkOf({
    paneAgent,
    run,
    active: activeSessions(store, { ...activityOfIdentified(identified), named }, others, now),
  });
}

/**
 * The session that a recorded agent has opened while it rested, as at `/new`, for one that keeps its earlier sessions
 * open. One that it opens while it works is a subagent's.
 */
function sessionBegun(
  open: SharedReads['open'],
  { foreground_processes: processes }: ProcessInfo,
  run: LiveRun,
  known: PaneAgent | undefined,
): string | undefined {
  if (!known || isBusy(known.state)) return undefined;
  const restsSince = Math.max(run.lastTurnAt ?? 0, known.workedAt ?? 0);
  const begun = open.filter(
    ({ pid, openedAt = 0 }) => openedAt > restsSince && processes.some((one) => one.pid === pid),
  );
  return begun.sort((a, b) => Number(b.openedAt) - Number(a.openedAt))[0]?.sessionId;
}

function givenLabel({ agents, tabs }: Snapshot, pane: HerdrAgentPane): Pick<Pane, 'label' | 'labelSource'> | undefined {
  const name = agents.find(({ pane_id }) => pane_id === pane.pane_id)?.name;
  if (name) return { label: oneLine(name), labelSource: 'agent' };
  if (pane.label) return { label: oneLine(pane.label), labelSource: 'pane' };
  const tab = tabs.find(({ tab_id }) => tab_id === pane.tab_id)?.label ?? '';
  // A tab that is only numbered, or named for a kind of agent, does not tell one pane from another.
  const isGeneric = /^\d*$/.test(tab) || tab === pane.agent || agentById(tab) !== undefined;
  return isGeneric ? undefined : { label: oneLine(tab), labelSource: 'tab' };
}

function locationOf(snapshot: Snapshot, pane: HerdrAgentPane): PaneLocation {
  const workspace = oneLine(snapshot.workspaces.find((one) => one.workspace_id === pane.workspace_id)?.label ?? '');
  const label = givenLabel(snapshot, pane) ?? { label: workspace, labelSource: 'workspace' };
  const ids = { terminalId: pane.terminal_id, paneId: pane.pane_id, workspaceId: pane.workspace_id };
  return { ...ids, workspace, ...label, focused: pane.focused };
}

export function createPaneLinker(herdr: Herdr, store: Store, env: Env): PaneLinker {
  const { socket } = herdr;
  const stored = livePanes(store).filter((pane) => pane.socket === socket);
  /** By process: a handoff gives each terminal a new id, and an agent comes back after Ctrl-Z. */
  const paneAgents = new Map<string, PaneAgent>();
  /** By terminal: the session that Herdr shows, and the agent that it first showed it for. */
  const reports = new Map<string, { sessionId: string; key: string }>();
  const processCache = new Map<string, { fingerprint: string; at: number; processes: ProcessInfo }>();

  /** Asks Herdr only when something suggests that the answer has changed. */
  async function processesOf(pane: HerdrPane, runs: LiveRun[], now: number): Promise<ProcessInfo | undefined> {
    const last = processCache.get(pane.terminal_id);
    const own = last && runInForeground(runs, last.processes, pane.agent);
    const fingerprint = [
      pane.agent,
      pane.agent_status,
      pane.agent_session?.value,
      own?.pid ?? runs.map(({ pid }) => pid),
    ].join();
    if (last?.fingerprint === fingerprint && (own || now - last.at < RECHECK_MS)) return last.processes;
    const answer = await unlessGone(herdr.call('pane.process_info', { pane_id: pane.pane_id }));
    if (answer) processCache.set(pane.terminal_id, { fingerprint, at: now, processes: answer.process_info });
    return answer?.process_info;
  }

  /** Herdr forgets a session when it sees its agent exit, which it misses if another like it starts at once. */
  function reportFor(pane: HerdrAgentPane, key: string): string | undefined {
    const [id, sessionId] = [pane.terminal_id, reportedSession(pane)];
    if (sessionId === undefined) return undefined;
    if (reports.get(id)?.sessionId !== sessionId) reports.set(id, { sessionId, key });
    return reports.get(id)?.key === key ? sessionId : undefined;
  }

  async function identify(
    found: HerdrPane,
    { runs, undetectedRuns, changes, registry, open, now }: SharedReads,
  ): Promise<IdentifiedPane[]> {
    const id = found.terminal_id;
    if (!found.agent_session) reports.delete(id);
    if (found.agent === undefined && undetectedRuns.length === 0) {
      processCache.delete(id);
      return [];
    }
    const processes = await processesOf(found, runs, now);
    const agent = processes && (found.agent ?? runInForeground(undetectedRuns, processes, undefined)?.agent);
    if (!processes || agent === undefined) return [];

    const pane = { ...found, agent };
    const run = runInForeground(runs, processes, found.agent);
    const own = processes.foreground_processes.find(({ pid }) => pid === run?.pid) ?? agentProcess(processes, agent);
    const key = `${agent} ${own?.pid ?? id}`;
    const isSame = (earlier: Pane): boolean =>
      earlier.agent === agent &&
      (earlier.pid === undefined
        ? earlier.terminalId === id
        : earlier.pid === own?.pid && earlier.paneId === pane.pane_id);
    // Herdr names an agent for a moment while its shell is in front: as it leaves, and before it is resumed.
    const reported = isAtPrompt(processes) ? undefined : reportFor(pane, key);
    const registered = registry(agent, own?.pid) ?? (run && sessionBegun(open, processes, run, paneAgents.get(key)));
    const observation = {
      pane,
      processes,
      changes: changes.get(pane.pane_id),
      reported,
      registered,
      stored: stored.find(isSame),
    };
    const paneAgent = updatePaneAgent(paneAgents.get(key), observation, now);
    paneAgents.set(key, paneAgent);
    // Not Herdr's `foreground_cwd`, which is that of any MCP server that runs in a folder of its own.
    return [{ pane, paneAgent, run, pid: own?.pid, cwd: own?.cwd ?? run?.cwd ?? pane.cwd ?? null }];
  }

  function forgetClosedPanes({ panes }: Snapshot): void {
    const present = new Set(panes.flatMap(({ terminal_id, pane_id }) => [terminal_id, pane_id]));
    for (const memory of [reports, processCache])
      for (const id of memory.keys()) if (!present.has(id)) memory.delete(id);
    for (const [key, { terminalId, paneId }] of paneAgents)
      if (!present.has(terminalId) && !present.has(paneId)) paneAgents.delete(key);
  }

  return async (snapshot, elsewhere, now) => {
    forgetClosedPanes(snapshot);
    const runs = liveRuns(store);
    const undetectedRuns = runs.filter(
      (run) => run.socket === socket && run.kind !== 'replay' && !hasSessions(run.agent),
    );
    const changes = new Map(snapshot.agents.map(({ pane_id, state_change_seq }) => [pane_id, state_change_seq]));
    const reads = { runs, undetectedRuns, changes, registry: sessionRegistry(env), open: lastOpenSessions(store), now };
    const identified = (await Promise.all(snapshot.panes.map((pane) => identify(pane, reads)))).flat();
    const activityElsewhere = elsewhere.map((pane) => activityOfStored(store, pane));

    return identified.map((one) => {
      const { pane, paneAgent, pid, cwd } = one;
      const others = [...identified.filter((other) => other !== one).map(activityOfIdentified), ...activityElsewhere];
      const link = linkAmong(store, one, others, now);
      paneAgent.session =
        link.kind === 'transcript' ? { sessionId: link.sessionId, inferred: link.inferred } : undefined;
      const { agent, state, stateSince, workedAt } = paneAgent;
      return { socket, ...locationOf(snapshot, pane), agent, pid, cwd, state, stateSince, workedAt, link };
    });
  };
}
