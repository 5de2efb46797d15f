// Hears of changes of the agents' states, through one `agent.wait` for each. A hook would start a process for each
// change, and Herdr drops those past the 32nd. For a subscription, Herdr looks the pane up ten times a second.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Herdr } from '../client.ts';
import { AGENT_STATES, type HerdrAgent, type HerdrPane, type Snapshot } from '../protocol.ts';
import type { WakeSignal } from './wake-signal.ts';

/** A refusal, or an answer that holds no change, wakes the watcher, so a lasting one must not spin. */
const RETRY_MS = 500;

interface Followed {
  /** A wait lasts for as long as this stays the same. */
  key: string;
  pane: HerdrPane;
  /** It is in the active tab. */
  isShown: boolean;
  changeCount: number;
}

interface StateFollower {
  /** Herdr answers at once for an agent that has left the state in `snapshot`, so no change falls between two waits. */
  follow(snapshot: Snapshot): void;
  /** The agents that have changed since the last call. */
  takeChanges(): HerdrAgent[];
}

/**
 * The snapshot with a change of state in it, which saves taking another. Undefined if the change may be older than the
 * snapshot, or is more than one of state, or is in the active tab, where it matters whether the user is looking.
 */
export function withChange(snapshot: Snapshot, changed: HerdrAgent): Snapshot | undefined {
  const pane = snapshot.panes.find(({ pane_id }) => pane_id === changed.pane_id);
  const agent = snapshot.agents.find(({ pane_id }) => pane_id === changed.pane_id);
  if (!pane || !agent || pane.tab_id === snapshot.focused_tab_id) return undefined;
  const isNewer = Number(changed.state_change_seq) > Number(agent.state_change_seq);
  if (!isNewer || changed.terminal_id !== pane.terminal_id || changed.agent !== pane.agent) return undefined;

  const { agent_status, agent_session, state_change_seq } = changed;
  return {
    ...snapshot,
    panes: snapshot.panes.with(snapshot.panes.indexOf(pane), {
      ...pane,
      agent_status,
      ...(agent_session && { agent_session }),
    }),
    agents: snapshot.agents.with(snapshot.agents.indexOf(agent), { ...agent, state_change_seq }),
  };
}

function followedIn({ panes, agents, focused_tab_id }: Snapshot): Followed[] {
  return panes
    .filter(({ agent }) => agent !== undefined)
    .map((pane) => {
      const isShown = pane.tab_id === focused_tab_id;
      const changeCount = agents.find(({ pane_id }) => pane_id === pane.pane_id)?.state_change_seq ?? 0;
      return { key: [pane.pane_id, pane.terminal_id, pane.agent_status, isShown].join(), pane, isShown, changeCount };
    });
}

export function followStates(herdr: Herdr, wakeSignal: WakeSignal, signal: AbortSignal): StateFollower {
  const listeners = new Map<string, AbortController>();
  const changes: HerdrAgent[] = [];
  signal.addEventListener('abort', () => stopExcept([]));

  function stopExcept(keys: string[]): void {
    for (const [key, listener] of listeners) {
      if (keys.includes(key)) continue;
      listener.abort();
      listeners.delete(key);
    }
  }

  /** Undefined if Herdr has refused or hung up. */
  async function nextState({ pane, isShown }: Followed, stop: AbortSignal): Promise<HerdrAgent | undefined> {
    const { pane_id, agent_status } = pane;
    // Only a subscription sees `done` become `idle` as the user's terminal gets the focus back.
    if (isShown && agent_status === 'done') {
      await herdr.subscribe([{ type: 'pane.agent_status_changed', pane_id }], wakeSignal.wake, stop);
      return undefined;
    }
    const until = AGENT_STATES.filter((state) => state !== agent_status);
    return herdr.waitForAgent({ target: pane_id, until }, stop).catch(() => undefined);
  }

  async function listen(followed: Followed): Promise<void> {
    const listener = new AbortController();
    listeners.set(followed.key, listener);
    const changed = await nextState(followed, listener.signal);
    const isNews = changed !== undefined && changed.state_change_seq !== followed.changeCount;
    if (!isNews) await sleep(RETRY_MS, undefined, { ref: false });
    if (listener.signal.aborted) return;
    listeners.delete(followed.key);
    if (!isNews) return wakeSignal.wake();
    changes.push(changed);
    wakeSignal.hurry();
  }

  return {
    follow(snapshot) {
      if (signal.aborted) return;
      const wanted = followedIn(snapshot);
      stopExcept(wanted.map(({ key }) => key));
      for (const followed of wanted) if (!listeners.has(followed.key)) void listen(followed);
    },
    takeChanges: () => changes.splice(0),
  };
}
