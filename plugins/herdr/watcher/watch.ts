// The watcher's loop: when to look at Herdr, when to read the store, and when to stop.
import { codeOf } from '#server/model/error.ts';
import { recoverRuns } from '#server/store/recover.ts';
import { dataVersion, isDeleted, type Store } from '#server/store/store.ts';
import { unlessGone } from '../client.ts';
import type { Plugin } from '../plugin.ts';
import type { Snapshot } from '../protocol.ts';
import { type WatcherExit, watchInstall } from './install-changes.ts';
import type { Log } from './log.ts';
import { createRefresher } from './refresh.ts';
import { sidebarWidth } from './sidebar-width.ts';
import { followStates, withChange } from './state-events.ts';
import type { WakeSignal } from './wake-signal.ts';

/** How often to poll the store, and to take a snapshot: no event tells of a new session id, or of a pane being seen. */
const PACE = {
  active: { pollMs: 100, snapshotMs: 1000 },
  quiet: { pollMs: 250, snapshotMs: 10_000 },
};
/** How long the pace stays active after any change. */
const ACTIVE_MS = 8000;
/** No event reports a resize or a client that attaches either, or that the plugin was disabled, removed or updated. */
const MEASURE_MS = 2000;
const CHECK_INSTALL_MS = 5000;
const CHECK_STORE_MS = 1000;
const SETTLE_MS = 60_000;

const EVENTS = [
  'pane.agent_detected',
  'pane.closed',
  'pane.exited',
  'pane.focused',
  'pane.moved',
  'tab.closed',
  'tab.renamed',
  'workspace.closed',
  'workspace.renamed',
].map((type) => ({ type }));

/** Gives a function that is true at first, and then at most once in `ms`. */
function every(ms: number): () => boolean {
  let last = -Infinity;
  return () => {
    const isDue = performance.now() - last >= ms;
    if (isDue) last = performance.now();
    return isDue;
  };
}

export async function watch(
  plugin: Plugin,
  store: Store,
  wakeSignal: WakeSignal,
  log: Log,
  signal: AbortSignal,
): Promise<WatcherExit> {
  const { herdr, env } = plugin;
  const refresher = createRefresher(plugin, store, log);
  const install = watchInstall(plugin);
  const states = followStates(herdr, wakeSignal, signal);
  const isDue = {
    measure: every(MEASURE_MS),
    check: every(CHECK_INSTALL_MS),
    recoverRuns: every(SETTLE_MS),
    store: every(CHECK_STORE_MS),
  };
  const last = { passAt: 0, snapshotAt: -Infinity, newsAt: 0, version: 0, width: 0, layout: '' };
  const isActive = (): boolean => performance.now() - last.newsAt < ACTIVE_MS || refresher.isExpecting(Date.now());
  const pace = (): (typeof PACE)['quiet'] => PACE[isActive() ? 'active' : 'quiet'];
  let isSubscribed = false;
  let snapshot: Snapshot | undefined;

  async function takeSnapshot(): Promise<Snapshot> {
    last.snapshotAt = performance.now();
    if (!isSubscribed) {
      isSubscribed = true;
      refresher.forgetView();
      void herdr.subscribe(EVENTS, wakeSignal.wake, signal).then(() => {
        isSubscribed = false;
        // The server may be a new one, in which the same pane ids mean other panes.
        snapshot = undefined;
      });
    }
    ({ snapshot } = await herdr.call('session.snapshot', {}));
    return snapshot;
  }

  /** Gives the sidebar's width. Any change in the layout may have brought a pane before the user's eyes. */
  async function measure(): Promise<number> {
    const layout = (await unlessGone(herdr.call('pane.layout', {})))?.layout;
    if (last.layout && last.layout !== JSON.stringify(layout)) wakeSignal.wake();
    last.layout = JSON.stringify(layout);
    return sidebarWidth(layout, plugin.paths);
  }

  async function pass(isWoken: boolean): Promise<WatcherExit | undefined> {
    if (isWoken && install.hasMoved()) return { root: env.HERDR_PLUGIN_ROOT };
    if ((isWoken || isDue.store()) && isDeleted(store)) return { root: env.HERDR_PLUGIN_ROOT };
    const version = dataVersion(store);
    const changes = states.takeChanges();
    for (const changed of changes) snapshot &&= withChange(snapshot, changed);
    const isNews = isWoken || changes.length > 0 || version !== last.version;
    const { snapshotMs } = changes.length > 0 ? PACE.active : pace();
    const isStale = isWoken || !snapshot || performance.now() - last.snapshotAt >= snapshotMs;
    last.version = version;
    if (isNews) last.newsAt = performance.now();

    // Together, since each call to Herdr can take 100 ms.
    const [seen, width, ending] = await Promise.all([
      isStale || !snapshot ? takeSnapshot() : snapshot,
      isDue.measure() || !last.width ? measure() : last.width,
      isStale && isDue.check() ? install.ending() : undefined,
    ]);
    const isResized = width !== last.width;
    last.width = width;
    if (isStale || changes.length > 0) states.follow(seen);
    if (isNews || isStale || isResized) await refresher.refresh(seen, width, Date.now(), isStale);

    if (isDue.recoverRuns()) recoverRuns(store);
    if (ending && !ending.root) await refresher.withdraw(seen);
    return ending;
  }

  async function loop(): Promise<WatcherExit> {
    while (!signal.aborted) {
      try {
        // From the start of the last pass, so that a turn that ended during a slow one waits no longer.
        const isWoken = await wakeSignal.wait(Math.max(0, last.passAt + pace().pollMs - performance.now()));
        last.passAt = performance.now();
        const ending = await pass(isWoken);
        if (ending) return ending;
      } catch (error) {
        if (codeOf(error) === 'herdr-not-running') return { root: env.HERDR_PLUGIN_ROOT };
        log(error);
      }
    }
    return { root: undefined };
  }

  return loop().finally(refresher.close);
}
