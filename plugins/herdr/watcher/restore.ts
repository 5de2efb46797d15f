// Brings recorded agents back after a restart. Herdr itself resumes only those that its own integration reported.
import { statSync } from 'node:fs';
import { isLauncher } from '#server/agents/registry.ts';
import type { Pane } from '#server/model/pane.ts';
import { lastPanes, sessionOfPane } from '#server/store/panes.ts';
import { runOfSession } from '#server/store/runs.ts';
import type { Store } from '#server/store/store.ts';
import { valueAt } from '#src/setup/toml/document.ts';
import {
  forgetInterrupted,
  type Interrupted,
  interruptedSessions,
  isShellWaiting,
  keepInterrupted,
  keptSessions,
  launchOf,
  resumeInterrupted,
  resumeOfInterrupted,
} from '../interrupted.ts';
import { showNotice } from '../notice.ts';
import type { Plugin } from '../plugin.ts';
import { isAtLeast, type Snapshot } from '../protocol.ts';
import { herdrConfigText } from '../setup/herdr-config.ts';

/** Sessions are resumed only this soon after a restart. Later, the user may be using the pane's shell. */
const AUTO_RESUME_MS = 60_000;
const OFFERED_MS = 24 * 3_600_000;
/** From this release on, Herdr runs the resume command that we report, and typing one too would open the session twice. */
const TAKES_RESUME_COMMAND = '0.9.2';

interface Restorer {
  /** Keeps the sessions that a restart has ended, and forgets those that are open again. `panes` are those of now. */
  note(snapshot: Snapshot, panes: Pane[], now: number): void;
  resume(snapshot: Snapshot, now: number): Promise<void>;
}

/** The session that a restart has ended in a pane, if there is anything to bring back. */
function endedSession(store: Store, pane: Pane): string | undefined {
  const sessionId = isLauncher(pane.agent) ? sessionOfPane(store, pane) : undefined;
  return sessionId && (launchOf(store, pane) || runOfSession(store, sessionId)) ? sessionId : undefined;
}

/** An agent that we have typed is back only once it is recorded: until then, the stored panes do not have its flags. */
function isBack(store: Store, { sessionId, pane: old, resumedAt }: Interrupted, panes: Pane[]): boolean {
  return panes.some((pane) => {
    const held = sessionOfPane(store, pane);
    if (resumedAt === undefined) return held === sessionId;
    return pane.link.kind === 'recorded' && (held === sessionId || (held !== undefined && pane.paneId === old.paneId));
  });
}

/** The session as it stands now that its pane has this terminal. It is the same object if nothing has changed. */
function updated(session: Interrupted, terminalId: string, now: number): Interrupted {
  const { dueIn, noticedAt } = session;
  if (dueIn === undefined) return session;
  if (dueIn !== terminalId) return { ...session, dueIn: terminalId, noticedAt: now, resumedAt: undefined };
  return now - noticedAt > AUTO_RESUME_MS ? { ...session, dueIn: undefined } : session;
}

/** Whether its pane has come back as it was, and Herdr has no session of its own to resume there. */
function isLeftToUs({ pane: old, sessionId }: Interrupted, { panes, version }: Snapshot): boolean {
  const pane = panes.find(({ pane_id }) => pane_id === old.paneId);
  const isHerdrs = panes.some((one) => one.agent_session && (one === pane || one.agent_session.value === sessionId));
  return pane?.cwd === old.cwd && !isHerdrs && !isAtLeast(version, TAKES_RESUME_COMMAND);
}

export function createRestorer(plugin: Plugin, store: Store): Restorer {
  const { socket } = plugin.herdr;
  let earlier = lastPanes(store, socket);
  let isAnyKept = true;

  function keepEnded(terminals: Map<string, string>, now: number): void {
    for (const pane of earlier) {
      const dueIn = terminals.get(pane.paneId) ?? pane.terminalId;
      const sessionId = dueIn === pane.terminalId ? undefined : endedSession(store, pane);
      if (sessionId === undefined) continue;
      const wasStarting = keptSessions(store, socket).some((one) => one.sessionId === sessionId && one.dueIn);
      if (!wasStarting) keepInterrupted(store, { sessionId, pane, noticedAt: now, dueIn });
      isAnyKept = true;
    }
  }

  function note(snapshot: Snapshot, panes: Pane[], now: number): void {
    const terminals = new Map(snapshot.panes.map(({ pane_id, terminal_id }) => [pane_id, terminal_id]));
    keepEnded(terminals, now);
    earlier = panes;
    if (!isAnyKept) return;

    const kept = keptSessions(store, socket);
    for (const before of kept) {
      const terminalId = terminals.get(before.pane.paneId);
      const session = terminalId && updated(before, terminalId, now);
      if (!session || now - session.noticedAt > OFFERED_MS || isBack(store, session, panes))
        forgetInterrupted(store, before);
      else if (session !== before) keepInterrupted(store, session);
    }
    isAnyKept = kept.length > 0;
  }

  async function resume(snapshot: Snapshot, now: number): Promise<void> {
    if (!isAnyKept) return;
    const startedAt = statSync(socket, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (now - startedAt > AUTO_RESUME_MS) return;
    if (valueAt(herdrConfigText(plugin), ['session', 'resume_agents_on_restore']) === false) return;
    const due = interruptedSessions(store, socket).filter(
      (one) => one.dueIn && !one.resumedAt && launchOf(store, one.pane) && isLeftToUs(one, snapshot),
    );
    const withheld: string[] = [];
    for (const session of due) {
      const { agent, paneId } = session.pane;
      if (!(await isShellWaiting(plugin, paneId))) continue;
      const without = resumeOfInterrupted(store, session, plugin.env)?.without;
      if (without) {
        keepInterrupted(store, { ...session, dueIn: undefined });
        withheld.push(`${agent} in ${paneId} would start without ${without}.`);
      } else await resumeInterrupted(plugin, store, session);
    }
    if (withheld.length > 0)
      await showNotice(plugin, 'Not resumed after the restart', [
        ...withheld,
        'Start it yourself, or run the relaunch action there.',
      ]);
  }

  return { note, resume };
}
