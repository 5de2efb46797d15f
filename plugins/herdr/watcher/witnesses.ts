// Adds to each pane what Herdr's state leaves out: the dialog on its screen, and whether the user has looked at it.

import { isDeepStrictEqual } from 'node:util';
import type { Pane } from '#server/model/pane.ts';
import { lastPanes } from '#server/store/panes.ts';
import type { Store } from '#server/store/store.ts';
import { detachedSize } from '../herdr-settings.ts';
import type { Plugin } from '../plugin.ts';
import { isPopupOpen } from '../popup.ts';
import type { Snapshot } from '../protocol.ts';
import type { PaneStatus } from '../status.ts';
import { type Look, nextLook } from './looks.ts';
import { mayChange, nextScreen, type Screen, unreadScreen } from './screens.ts';

interface Witnessed {
  pane: Pane;
  look: Look;
  screen: Screen;
}

function stateOf({ state, stateSince, isWatched }: Pane): string {
  return [state, stateSince, isWatched].join();
}

interface Witness {
  /**
   * Reads a screen only where Herdr's state is new, since that state may be wrong without it. Give it only a fresh
   * snapshot: an old one does not show that the user is still there.
   */
  observe(panes: Pane[], snapshot: Snapshot | undefined, now: number): Promise<Pane[]>;
  /**
   * Reads the screens of the agents that show a sign of life, such as a turn, and with `isRound` the others that are due.
   * True if `observe` has news from one of them.
   */
  readScreens(agents: PaneStatus[], now: number, isRound: boolean): Promise<boolean>;
  /** Whether some screen may be about to change, with no event to say so. */
  isExpecting(now: number): boolean;
}

/** By process, because a handoff gives each terminal a new id. */
function keyOf({ agent, pid, terminalId }: Pane): string {
  return `${agent} ${pid ?? terminalId}`;
}

/** What an earlier watcher stored, so that a finish that was read stays read, and a dialog is not told of twice. */
function recalled(pane: Pane, now: number): Witnessed {
  const at = Math.max(pane.lookedAt ?? pane.stateSince, pane.isWatched ? pane.stateSince : 0);
  return { pane, look: { isWatched: false, at }, screen: unreadScreen(pane.dialog, now) };
}

export function createWitness(plugin: Plugin, store: Store): Witness {
  const { herdr, paths } = plugin;
  let known = new Map(lastPanes(store, herdr.socket).map((pane) => [keyOf(pane), recalled(pane, Date.now())]));
  let turns = new Map<string, string>();

  function signsOf(pane: Pane): string {
    return `${stateOf(pane)} ${turns.get(keyOf(pane))}`;
  }

  function read(pane: Pane, last: Screen, now: number): Promise<Screen> {
    return nextScreen(herdr, pane, last, signsOf(pane), now);
  }

  async function observe(panes: Pane[], snapshot: Snapshot | undefined, now: number): Promise<Pane[]> {
    const view = snapshot && {
      snapshot,
      detached: detachedSize(paths, snapshot.version),
      hasPopup: isPopupOpen(plugin),
      now,
    };

    async function witness(linked: Pane): Promise<Witnessed> {
      const before = known.get(keyOf(linked));
      const look = view ? nextLook(linked, before, view) : (before?.look ?? { isWatched: false, at: 0 });
      // While the user looks, the time is left as it was: each new one would be a write to the store.
      const lookedAt = look.isWatched ? (before?.pane.lookedAt ?? 0) : look.at;
      const pane = { ...linked, isWatched: look.isWatched, lookedAt };
      const last = before?.screen ?? unreadScreen(undefined, now);
      const isNew = !before || last.readAt === 0 || stateOf(before.pane) !== stateOf(pane);
      const screen = isNew ? await read(pane, last, now) : last;
      return { pane: { ...pane, dialog: screen.dialog, isWeaklyBlocked: screen.isWeaklyBlocked }, look, screen };
    }

    const all = await Promise.all(panes.map(witness));
    known = new Map(all.map((one) => [keyOf(one.pane), one]));
    return all.map(({ pane }) => pane);
  }

  async function readScreens(agents: PaneStatus[], now: number, isRound: boolean): Promise<boolean> {
    turns = new Map(agents.map(({ pane, turns, state }) => [keyOf(pane), `${turns} ${state}`]));
    const all = [...known.values()].filter(({ pane, screen }) => isRound || screen.signs !== signsOf(pane));
    await Promise.all(all.map(async (one) => (one.screen = await read(one.pane, one.screen, now))));
    return all.some(
      ({ pane, screen }) =>
        pane.isWeaklyBlocked !== screen.isWeaklyBlocked || !isDeepStrictEqual(pane.dialog, screen.dialog),
    );
  }

  return {
    observe,
    readScreens,
    isExpecting: (now) => [...known.values()].some(({ screen, look }) => mayChange(screen, look.isWatched, now)),
  };
}
