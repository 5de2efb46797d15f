// The watcher's loop: when to look at Herdr, when to read the store, and when to stop.
import { statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Env } from '../../../server/config/home.ts';
import { distFile } from '../../../server/config/install.ts';
import { codeOf } from '../../../server/model/error.ts';
import { settle } from '../../../server/store/settle.ts';
import { dataVersion, type Store } from '../../../server/store/store.ts';
import type { Plugin } from '../plugin.ts';
import { PLUGIN_ID, type Snapshot } from '../protocol.ts';
import { knownPlaces } from '../shell-env.ts';
import type { Bell } from './bell.ts';
import type { Log } from './log.ts';
import { createRefresher } from './refresh.ts';

const STORE_POLL_MS = 125;
/** No event tells of a resize, a new session id, or a pane that has been seen. */
const LOOK_MS = 2000;
/** Nor of the plugin being disabled, removed or updated. */
const CHORES_MS = 10_000;

/** A change of an agent's state is not among them: that has no subscription for all panes, and comes as a hook. */
const EVENTS = [
  'pane.agent_detected',
  'pane.closed',
  'pane.exited',
  'pane.focused',
  'pane.moved',
  'tab.closed',
  'workspace.closed',
];

/** Why a watcher ends. A successor is started from `root`, if Herdr turns out to be there. */
export type Ending = { root: string | undefined };

function builtAt(): number | undefined {
  return statSync(distFile('watcher.js'), { throwIfNoEntry: false })?.mtimeMs;
}

/** Whether the user's rc files, as last read, name other folders than those we started with. */
function hasMoved({ env }: Plugin, places: Env): boolean {
  // A version manager gives every shell a PATH of its own.
  return !isDeepStrictEqual({ ...places, PATH: '' }, { ...knownPlaces(env), PATH: '' });
}

export async function watch(plugin: Plugin, store: Store, bell: Bell, log: Log, signal: AbortSignal): Promise<Ending> {
  const { herdr, env } = plugin;
  const refresher = createRefresher(plugin, store, log);
  const build = builtAt();
  const places = knownPlaces(env) ?? {};
  let isSubscribed = false;
  let snapshot: Snapshot | undefined;
  const last = { lookAt: 0, choresAt: 0, version: 0 };

  function subscribe(): void {
    isSubscribed = true;
    refresher.forgetView();
    void herdr.subscribe(EVENTS, bell.ring, signal).then(() => {
      isSubscribed = false;
      // The server may be a new one, in which the same pane ids mean other panes.
      snapshot = undefined;
    });
  }

  async function chores(seen: Snapshot): Promise<Ending | undefined> {
    const [installed] = (await herdr.call('plugin.list', { plugin_id: PLUGIN_ID })).plugins;
    if (!installed?.enabled) {
      await refresher.withdraw(seen);
      return { root: undefined };
    }
    const isUpdated = installed.plugin_root !== env.HERDR_PLUGIN_ROOT || (builtAt() ?? build) !== build;
    if (isUpdated) return { root: installed.plugin_root };
    settle(store);
    return undefined;
  }

  async function pass(isRung: boolean, now: number): Promise<Ending | undefined> {
    if (isRung && hasMoved(plugin, places)) return { root: env.HERDR_PLUGIN_ROOT };
    const version = dataVersion(store);
    const shouldLook = isRung || now - last.lookAt >= LOOK_MS;
    if (!shouldLook && (version === last.version || !snapshot)) return undefined;
    last.version = version;
    if (shouldLook || !snapshot) {
      last.lookAt = now;
      if (!isSubscribed) subscribe();
      ({ snapshot } = await herdr.call('session.snapshot', {}));
    }
    const seen = snapshot;
    await refresher.refresh(seen, now);
    if (now - last.choresAt < CHORES_MS) return undefined;
    last.choresAt = now;
    return chores(seen);
  }

  while (!signal.aborted) {
    try {
      const ending = await pass(await bell.listen(STORE_POLL_MS), Date.now());
      if (ending) return ending;
    } catch (error) {
      if (codeOf(error) === 'herdr-not-running') return { root: env.HERDR_PLUGIN_ROOT };
      log(error);
    }
  }
  return { root: undefined };
}
